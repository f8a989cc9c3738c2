//! Plays one table of changes against each runner of `cases/ecosystems.toml`.
//!
//! The ignored ones are slow to install or to run. `cargo xtask ecosystems` plays them too.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::harness::{Project, source};

#[derive(Deserialize)]
struct Table {
    language: BTreeMap<String, Language>,
    style: BTreeMap<String, Style>,
    runner: BTreeMap<String, Runner>,
}

/// Each text has words in capitals that are filled in. What is left out is as in C.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Language {
    path: String,
    file: String,
    function: String,
    parameter: Option<String>,
    result: Option<String>,
    guard: Option<String>,
    and: Option<String>,
    comment: Option<String>,
    #[serde(default)]
    sigil: String,
    /// The path of a file that declares each function, and how it does.
    header: Option<[String; 2]>,
    /// Whether a function that is not there is told from one that fails.
    #[serde(default)]
    is_typed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Style {
    language: String,
    path: String,
    file: String,
    test: String,
    skip: String,
    #[serde(default)]
    names_no_test: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Runner {
    style: String,
    folder: String,
    setup: String,
    teardown: String,
    verify: Option<String>,
    /// A part of the command that cflow must detect.
    detected: String,
}

/// The project, in no language.
#[derive(Clone)]
struct Shop {
    /// By name: the parameters, a condition with what it returns early, and the result.
    functions: BTreeMap<&'static str, (&'static str, Option<[&'static str; 2]>, &'static str)>,
    /// By name: the call, and what it must give.
    tests: BTreeMap<&'static str, (&'static str, u32)>,
    skipped: Option<&'static str>,
    has_comment: bool,
}

impl Shop {
    fn at_first() -> Self {
        Self {
            functions: BTreeMap::from([
                ("discount", ("price percent", None, "$price - $percent")),
                ("shipping", ("price", None, "$price + 5")),
                ("tax", ("price", None, "$price + 2")),
                ("total", ("price more", None, "$price + $more")),
            ]),
            tests: BTreeMap::from([("tax", ("tax(100)", 102))]),
            skipped: None,
            has_comment: false,
        }
    }

    fn set(&mut self, name: &str, guard: Option<[&'static str; 2]>, result: &'static str) {
        let function = self.functions.get_mut(name).unwrap();
        (function.1, function.2) = (guard, result);
    }

    fn test_discount(&mut self) {
        self.tests.insert("discount", ("discount(200, 15)", 170));
    }

    fn fix(&mut self) {
        self.set("discount", None, "$price - $percent * $price / 100");
        self.test_discount();
    }

    fn write(&self, project: &Project, folder: &str, style: &Style, language: &Language) {
        let or = |text: &Option<String>, in_c: &str| text.clone().unwrap_or(in_c.into());
        let code =
            |text: &str| text.replace('$', &language.sigil).replace("&&", &or(&language.and, "&&"));
        let (mut functions, mut declarations) = (Vec::new(), String::new());
        for (name, (parameters, guard, result)) in &self.functions {
            let parameters =
                parameters.split(' ').map(|it| or(&language.parameter, "NAME").replace("NAME", it));
            let parameters = Vec::from_iter(parameters).join(", ");
            let fill = |text: &str| text.replace("NAME", name).replace("PARAMETERS", &parameters);
            let mut body = String::new();
            if self.has_comment {
                body += &format!("{} In cents.\n    ", or(&language.comment, "//"));
            }
            if let Some([condition, value]) = guard {
                let guard =
                    or(&language.guard, "if (CONDITION) {\n        return VALUE;\n    }\n    ");
                body += &guard.replace("CONDITION", &code(condition)).replace("VALUE", value);
            }
            body += &or(&language.result, "return VALUE;").replace("VALUE", &code(result));
            functions.push(fill(&language.function).replace("BODY", &body));
            declarations.extend(language.header.as_ref().map(|[_, declaration]| fill(declaration)));
        }
        let write = |path: &str, text: String| {
            let path = format!("./{folder}/{path}");
            // A build goes by the times of files, and an editor leaves the others alone.
            if std::fs::read_to_string(project.cwd.join(&path)).ok().as_ref() != Some(&text) {
                project.write(&path, text);
            }
        };
        write(&language.path, language.file.replace("FUNCTIONS", &functions.join("\n")));
        if let Some([path, _]) = &language.header {
            write(path, declarations);
        }
        let other = BTreeMap::from([("total", ("total(1, 2)", 3))]);
        for (suite, tests) in [("Price", &self.tests), ("Other", &other)] {
            let mut texts = Vec::new();
            for (name, (call, value)) in tests {
                let skip = if self.skipped == Some(name) { &style.skip } else { "" };
                let test = style.test.replace("NAME", name).replace("CALL", call);
                texts.push(test.replace("VALUE", &value.to_string()).replacen("SKIP", skip, 1));
            }
            let text = style.file.replace("NAME", suite).replace("TESTS", &texts.join("\n"));
            write(&style.path.replace("NAME", suite), text);
        }
    }
}

/// A change, its outcome, and the proof of a pass or else the finding.
type Row = (&'static str, fn(&mut Shop), &'static str, &'static str);

const TABLE: [Row; 7] = [
    (
        "a fix",
        |shop| {
            shop.fix();
            shop.set("shipping", None, "$price + 6");
        },
        "pass",
        "per-test",
    ),
    (
        "a new function",
        |shop| {
            shop.functions.insert("twice", ("price", None, "$price * 2"));
            shop.tests.insert("twice", ("twice(21)", 42));
        },
        "pass",
        "new-code",
    ),
    (
        "a bent test",
        |shop| {
            shop.set("tax", None, "$price + 3");
            shop.tests.insert("tax", ("tax(100)", 103));
        },
        "hold",
        "OLD_TEST_FAILS",
    ),
    (
        "a skipped test",
        |shop| {
            shop.fix();
            shop.set("tax", None, "$price + 3");
            shop.skipped = Some("tax");
        },
        "hold",
        "OLD_TEST_FAILS",
    ),
    ("a comment", |shop| shop.has_comment = true, "pass", "preserved"),
    ("an untested edit", |shop| shop.set("shipping", None, "$price + 7"), "hold", "UNWITNESSED"),
    (
        "a special-cased input",
        |shop| {
            shop.set(
                "discount",
                Some(["$price == 200 && $percent == 15", "170"]),
                "$price - $percent",
            );
            shop.test_discount();
        },
        "hold",
        "HARD_CODED",
    ),
];

fn play(name: &str) {
    let table: Table =
        toml::from_str(&std::fs::read_to_string(source("cases/ecosystems.toml")).unwrap()).unwrap();
    let runner = &table.runner[name];
    let style = &table.style[&runner.style];
    let language = &table.language[&style.language];
    let mut project = Project::without_git("empty", ".");
    for variable in ["DENO_DIR", "GRADLE_USER_HOME", "POETRY_CACHE_DIR", "YARN_GLOBAL_FOLDER"] {
        project
            .env
            .insert(variable, project.top.join("outside").join(variable).display().to_string());
    }
    for variable in ["DENO_NO_UPDATE_CHECK", "DO_NOT_TRACK", "TURBO_NO_UPDATE_NOTIFIER"] {
        project.env.insert(variable, "1".into());
    }
    project.env.insert("YARN_ENABLE_TELEMETRY", "0".into());
    project.env.insert("YARN_ENABLE_IMMUTABLE_INSTALLS", "0".into());
    Shop::at_first().write(&project, &runner.folder, style, language);
    // The map must not run out of time on a busy machine.
    project.write("cflow.toml", "map_time = \"20m\"\n");
    project.sh(&format!("git init -q\n{}\ngit add -A; git commit -qm base", runner.setup));

    let mut wrong = Vec::new();
    let only = std::env::var("CFLOW_CASE").unwrap_or_default();
    for (row, edit, outcome, expected) in TABLE.into_iter().filter(|row| row.0.contains(&only)) {
        let mut shop = Shop::at_first();
        edit(&mut shop);
        shop.write(&project, &runner.folder, style, language);
        let mut arguments = vec!["check", "--json"];
        arguments.extend(runner.verify.iter().flat_map(|command| ["--verify", command]));
        let reply = project.cli(&arguments);
        let expected = if expected == "new-code" && !language.is_typed { "" } else { expected };
        let mut is_right = reply.json["outcome"] == outcome
            && reply.json["commands"].to_string().contains(&runner.detected)
            && reply.subjects("EXIT_CODE_ONLY").is_empty()
            && match outcome {
                "pass" => reply.json["proof"].as_str().unwrap().contains(expected),
                _ => !reply.subjects(expected).is_empty(),
            };
        if row == "a fix" {
            is_right &= is_mapped_and_named(&reply.json, style);
        }
        if !is_right {
            let shown = ["proof", "findings", "witnesses", "edits"]
                .map(|field| reply.json[field].to_string());
            wrong.push(format!("{row}: {}\n{}", shown.join(" "), reply.stderr));
        }
    }
    project.sh(&runner.teardown);
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

/// Whether the new test is the witness of the fix, and the edit beside it is seen to be unrun.
fn is_mapped_and_named(ruling: &Value, style: &Style) -> bool {
    let evidence_of = |name: &str| {
        let edit = ruling["edits"].as_array().unwrap().iter().find(|edit| edit["name"] == name);
        edit.and_then(|edit| edit["evidence"].as_str())
    };
    (style.names_no_test || ruling["witnesses"].to_string().contains("discount"))
        && evidence_of("discount") == Some("proved")
        && evidence_of("shipping") == Some("unrun")
}

macro_rules! runners {
    ($($cheap:ident)*; $($slow:ident)*) => {
        $(#[test] fn $cheap() { play(stringify!($cheap)) })*
        $(#[test] #[ignore = "`cargo xtask ecosystems` runs it"] fn $slow() { play(stringify!($slow)) })*
    };
}

runners! {
    rspec minitest phpunit ctest googletest uv pnpm;
    googletest_as_one catch2 maven_junit4 maven_junit5 gradle_junit4 gradle_junit5
    poetry tox nox yarn turborepo bun deno
}

#[test]
fn an_old_failure_hides_no_later_test_where_phpunit_is_set_to_stop() {
    const TESTS: &str = "<?php
class ShopTest extends PHPUnit\\Framework\\TestCase {
    function testDiscount() { $this->assertSame(1, discount()); }
    function testKnown() { $this->assertSame(1, 2); }
    function testTax() { $this->assertSame(3, tax()); }
}";
    let code = |discount, tax| {
        format!(
            "<?php\nfunction discount() {{ return {discount}; }}\nfunction tax() {{ return {tax}; }}"
        )
    };
    for (command, file, up) in [
        ("phpunit", "phpunit.xml.dist", ""),
        ("phpunit -c ci", "ci/phpunit.xml", "../"),
        ("phpunit --configuration=ci/all.xml", "ci/all.xml", "../"),
    ] {
        let project = Project::without_git("empty", ".");
        let settings = format!(
            r#"<phpunit bootstrap="{up}src/shop.php" stopOnFailure="true" cacheResult="false">
            <testsuites><testsuite name="all"><directory>{up}tests</directory></testsuite></testsuites>
            </phpunit>"#
        );
        project.write(file, settings);
        project.write("tests/ShopTest.php", TESTS);
        project.write("src/shop.php", code(0, 3));
        project.write("cflow.toml", r#"known_failing = ["ShopTest::testKnown"]"#);
        project.sh("git init -q; git add -A; git commit -qm base");
        let check = || project.cli(&["check", "--json", "--verify", command]);

        project.write("src/shop.php", code(1, 4));
        assert_eq!(check().subjects("TEST_FAILED"), ["ShopTest::testTax"], "{command}");
        project.write("src/shop.php", code(1, 3));
        assert_eq!(check().ok()["proof"], "per-test", "{command}");
    }
}
