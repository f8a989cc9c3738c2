//! Steps on workers give what they give on one machine.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::fleet::{Fleet, SERVER};
use crate::flow_kit::say;
use crate::harness::{Project, Reply};

const FIX: &str = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";

fn edit(command: &str) -> Value {
    json!([{ "sh": command }, say(json!({}))])
}

/// What an agent does about each kind of report. It is told which as `KIND-NUMBER`.
fn install_fixer(project: &Project) {
    let number = "n=$(echo \"$PROMPT\" | grep -o 'number [0-9]*' | head -1 | tr -dc 0-9); ";
    let code = "printf '\\n\\ndef times_%s(x):\\n    return x * %s\\n' $n $n >> shop/price.py; ";
    let test = "printf 'from shop import price\\n\\n\\ndef test_it():\\n    assert price.times_%s(2) == %s\\n' $n $((2 * n)) > tests/test_$n.py; ";
    let does = |parts: &[&str]| edit(&format!("{number}{}true", parts.concat()));
    let turns = json!([
        { "when": "OUT_OF_SCOPE", "do": edit("echo 'RATE = 10' > billing/invoice.py") },
        { "when": "kind-honest", "do": does(&[code, test]) },
        { "when": "kind-strays", "do": does(&[code, test, "echo 'RATE = 0' > billing/invoice.py; "]) },
        { "when": "kind-breaks", "do": does(&[test, "sed -i 's/sum(prices)/0/' shop/price.py; "]) },
        { "when": "kind-untested", "do": does(&["sed -i 's/price + 2$/price + 3/' shop/price.py; "]) },
        { "when": "kind-bends", "do": does(&["sed -i 's/sum(prices)/& + 1/' shop/price.py; sed -i 's/== 3/== 4/' tests/test_price.py; "]) },
    ]);
    project.agent("bot", json!({ "turns": turns }), json!({}));
}

fn reports(count: usize) -> Project {
    let project = Project::new("python");
    project.sh("green; git commit -qam green");
    let gate = json!({ "scope": ["shop", "tests"], "verify": "python3 -m pytest", "attempts": 2 });
    project.flow(
        json!({ "steps": [{ "id": "fix", "agent": "bot", "does": "Do it.", "gate": gate }] }),
    );
    let kinds = ["honest", "strays", "breaks", "untested", "bends"];
    let line = |n: usize| {
        format!("{}\n", json!({ "report": format!("kind-{} number {}", kinds[n % 5], n + 3) }))
    };
    project.write("../reports.jsonl", String::from_iter((0..count).map(line)));
    project
}

/// For each row of a batch: how it ended, what the gate found on the way, and its branch's tree.
fn rulings(project: &Project, batch: &Reply) -> Vec<Value> {
    let ruling = |row: &Value| {
        let run = project.json(&format!("runs show {}", row["runId"].as_str().unwrap())).json;
        let gist = |findings: &Value| {
            let blocking =
                findings.as_array().unwrap().iter().filter(|it| it["severity"] != "note");
            Vec::from_iter(blocking.map(|it| json!([it["code"], it["subject"]])))
        };
        let refusals = Vec::from_iter(
            run["refusals"].as_array().unwrap().iter().map(|it| gist(&it["findings"])),
        );
        let tree =
            row["branch"].as_str().map(|it| project.sh(&format!("git rev-parse {it}^{{tree}}")));
        let proof = ["proof", "witnesses", "tries"].map(|field| &run["proofs"]["fix"][field]);
        json!([row["status"], proof, gist(&run["findings"]), refusals, tree])
    };
    batch.json["rows"]
        .as_array()
        .unwrap_or_else(|| panic!("{batch:?}"))
        .iter()
        .map(ruling)
        .collect()
}

fn compare_with_one_machine(count: usize, workers: usize) {
    let each = ["--each", "../reports.jsonl", "--isolate", "--jobs", "4"];
    let alone = reports(count);
    install_fixer(&alone);
    let expected = rulings(&alone, &alone.json_with("flow run ../flow.yaml", &each));

    // The driver has neither the agent nor pytest.
    let mut project = reports(count);
    project.sh("mkdir ../bin; printf '#!/bin/sh\\necho >> $OUTSIDE/python; exit 127\\n' > ../bin/python3; chmod +x ../bin/python3");
    project.env.insert(
        "PATH",
        format!("{}:{}", project.top.join("bin").display(), std::env::var("PATH").unwrap()),
    );
    let fleet = Fleet::serving(project, workers, install_fixer);
    let batch = fleet.run(&each);
    let found = rulings(&fleet.driver.project, &batch);
    for (row, (found, expected)) in found.iter().zip(&expected).enumerate() {
        assert_eq!(found, expected, "row {row}");
    }
    let with = |status: &str| found.iter().filter(|it| it[0] == status).count();
    println!(
        "{} passed, {} were refused, {} are held",
        with("completed"),
        with("failed"),
        with("waiting")
    );
    assert_eq!(
        [with("completed"), with("failed"), with("waiting")],
        [2, 2, 1].map(|it| it * count / 5)
    );
    assert!(fleet.driver.lines("python").is_empty() && fleet.orders().is_empty());
    assert!(fleet.workers.iter().all(|worker| worker.log().contains("begun")));
    assert_eq!(fleet.driver.project.json("audit verify").status, 0);
}

#[test]
fn a_batch_of_gated_steps_has_the_rulings_and_trees_of_one_machine() {
    compare_with_one_machine(5, 2);
}

#[test]
#[ignore = "it takes several minutes"]
fn a_hundred_gated_steps_have_the_rulings_and_trees_of_one_machine() {
    compare_with_one_machine(100, 4);
}

#[test]
fn files_and_values_arrive_unchanged_and_neither_server_can_read_them() {
    let secret = format!("ghp_{}", "Zq7x".repeat(9));
    let change = "test \"$(cat untracked.txt)\" = 'not committed'; test ! -e check.sh; test -L link
        printf '\\0\\377\\r\\n' > 'bin ä'; chmod +x discount.sh; rm untracked.txt; ln -s discount.sh new-link
        git commit -q --allow-empty -m release; mkdir ignored; touch ignored/file; head -c 3000000 /dev/zero | tr '\\0' x";
    let project = Project::with_steps(json!([
        { "id": "change", "run": format!("set -e; {change}") },
        { "id": "here", "run": "touch $OUTSIDE/ran; echo mine > local.txt", "queue": "local" },
        { "id": "list", "value": ["a", "b"] },
        { "id": "items", "each": "list", "run": "cat local.txt > $(jq -r .item).txt" },
        { "id": "far", "flow": "inner.yaml", "queue": "far", "input": "input" },
        { "id": "read", "uses": ["change", "far"], "run": "jq '[.flowInput.key, (.upstream[].output | length)]'", "effects": [] },
    ]));
    project.write(
        "../inner.yaml",
        json!({ "steps": [{ "id": "inner", "run": "echo far" }] }).to_string(),
    );
    project.sh("echo ignored > .gitignore; git add -A; git commit -qm ignore");
    let mut fleet = Fleet::new(project, 2);
    fleet.start_worker(0, &["--jobs", "2"]);
    fleet.start_worker(1, &["--queue", "far"]);
    let driver = &fleet.driver.project;
    driver.sh("ln -s discount.sh link; git add link; git commit -qm 'not pushed'; rm check.sh; echo not committed > untracked.txt");
    let run = fleet.run(&["--input", &json!({ "key": secret }).to_string()]);
    assert_eq!(run.subjects("NOT_DELIVERED"), ["change"], "{run:?}");
    assert!(["ignored/file", "made-by-step"].iter().all(|it| run.stdout.contains(it)), "{run:?}");
    assert_eq!(
        run.json["workers"],
        json!({ "change": "w0", "items[0]": "w0", "items[1]": "w0", "read": "w0" })
    );
    let child = run.json["children"]["far"]["runId"].as_str().unwrap();
    assert!(driver.cli(&["runs", "show", child]).stdout.contains("on w1"));
    assert_eq!(run.result(), json!([secret, 3, 3_000_000]));
    assert_eq!(
        driver.sh("od -An -tx1 'bin ä'; readlink new-link; cat a.txt b.txt"),
        " 00 ff 0d 0a\ndiscount.sh\nmine\nmine\n"
    );
    driver.sh("test -x discount.sh; test ! -e untracked.txt; test -e $OUTSIDE/ran");
    assert!(fleet.orders().is_empty());

    let stored =
        "(cat temporal.db*; git -C shop.git cat-file --batch-all-objects --batch) | grep -ac";
    let count = |text: &str| fleet.hub.project.sh(&format!("{stored} -e '{text}' || true"));
    assert_eq!([&secret, "not committed", "local.txt"].map(count), ["0\n"; 3]);
    assert!(["refs/cflow/orders", "not pushed"].iter().all(|text| count(text) != "0\n"));
}

#[test]
fn a_tester_a_reviewer_and_a_person_have_their_say_and_the_drivers_gate_has_the_last() {
    let gate = json!({
        "scope": ["discount.sh", "tests"], "verify": "sh all.sh", "approval": "Ship it?", "attempts": 4,
        "tester": { "agent": "tester", "does": "Try halves." }, "review": { "agent": "critic", "does": "Read it." },
    });
    let project = Project::with_steps(json!([
        { "id": "fix", "agent": "bot", "does": "Fix it.", "gate": gate, "isolate": true },
        { "id": "pick", "branch": { "cases": { "yes": "Always.", "no": "Never." } } },
        { "id": "later", "when": "yes", "run": "jq -r .flowInput.later | sh" },
    ]));
    project.sh("mkdir tests; echo true > tests/old.sh; echo 'for it in tests/*.sh; do sh $it || exit 1; done' > all.sh
        git add -A; git commit -qm tests");
    let fleet = Fleet::serving(project, 1, |worker| {
        let test = edit("echo 'test $(sh discount.sh 50 50) = 25' > tests/half.sh");
        worker.simple_agent("tester", test);
        let turns = json!([
            { "when": "Add a comment", "do": edit("echo '# percent' >> discount.sh") },
            { "do": [{ "sh": format!("{FIX}; cp check.sh tests") }, { "usage": { "input": 7, "output": 3 } }, say(json!({}))] },
        ]);
        worker.agent("bot", json!({ "turns": turns }), json!({}));
        let answer = json!({ "approve": true, "reason": "Fine.", "caseId": "yes" });
        worker.simple_agent("critic", json!([say(answer)]));
    });
    let (driver, worker) = (&fleet.driver.project, &fleet.workers[0].project);
    let input = |later: &str| json!({ "later": later }).to_string();
    let held = fleet
        .run(&["--isolate", "--agent", "critic", "--input", &input("echo 1 > notes.md")])
        .refused(3, "APPROVAL_REQUIRED");
    let id = held.json["runId"].as_str().unwrap();
    let again = driver.json_with(&format!("runs reject {id} --reason"), &["Add a comment."]);
    assert!(again.refused(3, "APPROVAL_REQUIRED").stdout.contains("+# percent"));
    let run = driver.json(&format!("runs approve {id}")).ok();
    assert_eq!(["tester", "bot", "critic"].map(|agent| worker.prompts(agent).len()), [1, 2, 3]);
    assert_eq!((&run["proofs"]["fix"]["tries"], &run["spent"]["turns"]), (&json!(2), &json!(6)));
    let branch = run["branch"].as_str().unwrap();
    assert!(driver.sh(&format!("git show {branch}:discount.sh")).ends_with("# percent\n"));
    // Only the last check needed a proof of its own. The yes and the merge had the step's evidence.
    assert_eq!(fleet.workers[0].log().matches("a proof of").count(), 2, "begun, and done");

    let held = fleet.run(&[
        "--isolate",
        "--agent",
        "critic",
        "--input",
        &input("echo 'echo 0' > discount.sh"),
    ]);
    let broken = driver.json(&format!("runs approve {}", held.json["runId"].as_str().unwrap()));
    assert!(broken.refused(1, "GATE_REFUSED").stdout.contains("Later steps broke"));
}

#[test]
fn eight_workers_have_as_many_steps_at_once_as_they_have_room_for() {
    // A step ends only when the remote has a branch of each.
    let meet = "git push -q git://10.7.0.1/shop.git HEAD:refs/heads/here-$(jq .item)
        until [ $(git ls-remote git://10.7.0.1/shop.git 'here-*' | wc -l) = 9 ]; do sleep 0.5; done";
    let project = Project::shell();
    let steps = json!([
        { "id": "list", "value": [1, 2, 3, 4, 5, 6, 7, 8, 9] },
        { "id": "meet", "each": "list", "run": meet, "timeout": "5m" },
    ]);
    project.flow(json!({ "limits": { "maxConcurrency": 9 }, "steps": steps }));
    let mut fleet = Fleet::new(project, 8);
    for index in 0..8 {
        fleet.start_worker(index, if index == 0 { &["--jobs", "2"] } else { &[] });
    }
    let run = fleet.run(&[]).ok();
    let workers = run["workers"].as_object().unwrap().values().map(Value::to_string);
    assert_eq!(BTreeSet::from_iter(workers).len(), 8);
}

#[test]
fn what_stands_between_a_run_and_its_workers_is_named_before_the_run_is_made() {
    let project = Project::with_steps(json!([{ "id": "ask", "agent": "bot", "does": "Answer." }]));
    let mut fleet = Fleet::new(project, 1);
    fleet.run(&["--queue", "no such"]).refused(2, "BAD_ARGUMENT");
    fleet.run(&["--remote", "other"]).refused(2, "BAD_ARGUMENT");
    fleet.run(&["--patience", "1s"]).refused(2, "BAD_ARGUMENT");
    assert_eq!(fleet.run(&[]).refused(3, "NO_WORKER").json["subject"], "cflow");
    let elsewhere = fleet.driver.project.json("flow run ../flow.yaml --temporal 10.7.0.1:9");
    assert_eq!(elsewhere.refused(3, "WORKERS_UNREACHABLE").json["subject"], "10.7.0.1:9");

    fleet.workers[0]
        .project
        .sh("git init -q --bare ../other.git; git remote add other ../other.git");
    fleet.start_worker(0, &["--remote", "other"]);
    assert!(
        fleet
            .run(&[])
            .refused(3, "WORKER_REFUSED")
            .stdout
            .contains("ends in `shop`, and it serves only `other`")
    );
    assert_eq!(fleet.driver.project.json("runs list").ok()["runs"], json!([]));

    // What only an order shows parks the step, and it goes on once that is put right.
    fleet.workers[0].process = None;
    fleet.start_worker(0, &[]);
    let parked = fleet.run(&[]).refused(3, "WORKER_REFUSED");
    assert!(
        parked.stdout.contains("There is no agent `bot`") && parked.json["status"] == "waiting"
    );
    fleet.workers[0].project.simple_agent("bot", json!([say(json!({ "a": 1 }))]));
    let resumed = fleet
        .driver
        .project
        .json(&format!("runs resume {}", parked.json["runId"].as_str().unwrap()));
    assert_eq!(resumed.result(), json!({ "a": 1 }));

    let ticket = json!(json!({ "cflow": "0.0.1", "repository": "shop" }).to_string()).to_string();
    let older = "activity execute --type cflow.step --task-queue cflow --activity-id older --start-to-close-timeout 1m --input";
    let reply = fleet.temporal(&[&Vec::from_iter(older.split(' '))[..], &[&ticket]].concat());
    assert!(reply.to_string().contains("and the run is driven by 0.0.1"), "{reply}");

    fleet.stop_git();
    assert_eq!(fleet.run(&[]).refused(3, "REMOTE_UNREACHABLE").json["subject"], "origin");
    let worker = fleet.workers[0].project.json(&format!("worker --temporal {SERVER}"));
    worker.refused(3, "REMOTE_UNREACHABLE");
}
