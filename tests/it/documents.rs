//! Reading documents, from the command line and in flows. The documents are generated.

use cflow::extract::{Extractor, Options};
use serde_json::{Value, json};

use crate::flow_kit::say;
use crate::harness::{Project, binary, source};

fn with_documents() -> Project {
    let project = Project::shell();
    project.sh(&format!("python3 '{}'", source("drivers/documents.py").display()));
    project
}

/// Each block as its place, kind and text.
fn blocks(document: &Value) -> Vec<String> {
    let units: Vec<_> = document["text"].as_str().unwrap().encode_utf16().collect();
    let describe = |block: &Value| {
        let [start, end] = ["start", "end"].map(|it| block[it].as_u64().unwrap() as usize);
        let place: String = ["page", "slide", "sheet"]
            .iter()
            .filter_map(|it| Some(format!("{} ", block.get(it)?)))
            .collect();
        format!(
            "{place}{}: {}",
            block["kind"].as_str().unwrap(),
            String::from_utf16(&units[start..end]).unwrap()
        )
    };
    document["blocks"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn office_files_and_pdfs_give_their_text_with_its_places() {
    let read = with_documents().json("extract good good/*.pdf").ok();
    let expected: [&[_]; 4] = [
        &[
            "paragraph: Box",
            "paragraph: 😀 R&D 合同",
            "table: Wide\t\tThird",
            "footnote: Footnote",
            "header: Header",
        ],
        &["1 paragraph: Shown first", "1 notes: Speak up", "2 paragraph: Shown last"],
        &["\"账目\" heading: 账目", "\"账目\" table: 2024-01-01\t\t0.3"],
        &["1 paragraph: First page", "3 paragraph: Third page"],
    ];
    assert_eq!(Vec::from_iter(read["documents"].as_array().unwrap().iter().map(blocks)), expected);
    let cells = &read["documents"][0]["blocks"][2]["rows"][0];
    assert_eq!([&cells[0]["colSpan"], &cells[1]["column"]], [2, 3]);
    assert!(read["documents"][3]["warnings"][0].as_str().unwrap().starts_with("1 of 3 pages"));
}

#[test]
fn each_bad_file_gets_its_own_code_and_spoils_no_other() {
    let project = with_documents();
    project.sh("ln -s ../good/report.pdf bad/link.pdf; ln -s good linked; mkfifo bad/pipe.txt; echo secret > ../outside/secret.txt");
    let read = project
        .json("extract bad good/report.pdf linked/report.pdf ../outside/secret.txt absent/*.pdf");
    let outcome = |it: &Value| {
        format!(
            "{} {}",
            it["path"].as_str().unwrap().trim_start_matches("bad/"),
            it["error"]["code"].as_str().unwrap_or("read")
        )
    };
    let expected = "bomb.docx DOCUMENT_LIMIT, cut.docx PARSE_FAILED, cut.json PARSE_FAILED, cut.pdf PARSE_FAILED, \
        deck.docx FORMAT_MISMATCH, empty.txt NO_TEXT_LAYER, huge.txt FILE_TOO_LARGE, laughs.docx DOCUMENT_LIMIT, \
        laughs.xml DOCUMENT_LIMIT, link.pdf NOT_REGULAR_FILE, locked.pdf ENCRYPTED, locked.xlsx ENCRYPTED, \
        noise.csv FORMAT_MISMATCH, photo.jpg UNSUPPORTED_FORMAT, pipe.txt NOT_REGULAR_FILE, report.txt FORMAT_MISMATCH, \
        scan.pdf NO_TEXT_LAYER, good/report.pdf read, linked/report.pdf NOT_REGULAR_FILE, \
        ../outside/secret.txt PATH_OUTSIDE_WORKSPACE, absent/*.pdf ENOENT";
    assert_eq!(
        Vec::from_iter(read.json["documents"].as_array().unwrap().iter().map(outcome)).join(", "),
        expected
    );
    assert!(read.status == 0 && read.stderr.contains("read 1 of 21"));
    project.json("extract good bad/scan.pdf --all").refused(1, "SOME_FILES_FAILED");
    project.json("extract bad/scan.pdf").refused(1, "ALL_FILES_FAILED");
    project.sh("mkdir many; for it in $(seq 101); do echo x > many/$it.txt; done");
    project.json("extract many").refused(1, "DOCUMENT_LIMIT");
}

#[test]
fn a_flow_reads_a_folder_says_what_it_missed_and_has_an_agent_summarise_it() {
    let project = Project::with_steps(json!([
        { "id": "read", "extract": { "from": "input.folder", "max_chars": 12 } },
        { "id": "sum", "agent": "bot", "does": "Summarise the documents." },
    ]));
    project.write("docs/a.txt", "Rent is due monthly.");
    project.write("docs/b.pdf", "not a PDF");
    project.agent("bot", json!({ "turns": [{ "when": "\"Rent is due \"", "do": [say(json!({ "summary": "Pay." }))] }] }), json!({}));
    let run = project.json(r#"flow run ../flow.yaml --input {"folder":"docs"}"#);
    assert!(run.subjects("PARTIAL_EXTRACTION") == ["read"] && run.stdout.contains("read 1 of 2"));
    assert_eq!(run.result()["summary"], "Pay.");
    assert_eq!(project.events("tool.file.failed")[0]["error"]["code"], "FORMAT_MISMATCH");
    project.flow(json!({ "steps": [{ "id": "list", "run": "ls docs/*" }, { "id": "read", "extract": { "from": "list", "all": true } }] }));
    project.run_flow().refused(1, "SOME_FILES_FAILED");
}

#[tokio::test]
async fn an_embedder_names_the_worker_and_one_that_dies_costs_only_its_file() {
    let (project, paths) = (Project::shell(), ["a.txt".to_owned()]);
    project.write("a.txt", "text");
    project.sh("printf '#!/bin/sh\nkill -SEGV $$' > dies; chmod +x dies");
    for (worker, code) in
        [(binary("cflow-mcp"), None), (project.cwd.join("dies"), Some(cflow::Code::WorkerExit))]
    {
        let read = Extractor::with_worker(worker)
            .read(&project.cwd, &paths, &Options::default())
            .await
            .unwrap();
        assert_eq!(read.documents[0].error.as_ref().map(|it| it.code), code);
    }
}

#[test]
fn bold_that_is_faked_by_overprinting_reads_once_and_real_repeats_stay() {
    let read = with_documents().json("extract faked").ok();
    assert_eq!(
        blocks(&read["documents"][0]),
        ["1 paragraph: Total 2020 due", "2 paragraph: bye bye 2020 1010 0101"]
    );
}

#[test]
fn no_number_changes_or_goes_missing_in_silence() {
    let read = with_documents().json("extract values").ok();
    assert_eq!(blocks(&read["documents"][0])[0], "paragraph: 10^6μg (1)/(2)");
    assert!(read["documents"][1]["warnings"][0].as_str().unwrap().starts_with("1 formula"));
}
