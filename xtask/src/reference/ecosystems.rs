//! The table of what each ecosystem gets.

use serde::Deserialize;

use crate::generate::NOTICE;

#[derive(Deserialize)]
pub(crate) struct Ecosystem {
    name: String,
    runners: Vec<Runner>,
    is_parsed: bool,
    has_map: bool,
    has_gaming_rules: bool,
    manifests: Vec<String>,
}

#[derive(Deserialize)]
struct Runner {
    name: String,
    leaves_out: Option<String>,
    is_tried: bool,
}

const HEAD: &str = "
# What each language gets

Any project with a test command can be judged. These get more. [Languages and test runners](../guides/languages.md) has the details.

| Language | Results test by test from | A [narrowed](../internals/proof-runs.md#narrowing) run leaves out | [Roles](../concepts/proof.md#edits-and-their-roles) of edits, and [gutting](../internals/proof-runs.md#gutting) | [The map](../concepts/edits.md) | [Gamed tests](../concepts/gaming.md) | Files compared entry by entry |
|---|---|---|---|---|---|---|
";

pub(crate) fn page(ecosystems: &[Ecosystem]) -> String {
    let mut page = format!("{NOTICE}{HEAD}");
    for it in ecosystems {
        let lines =
            |text: fn(&Runner) -> String| Vec::from_iter(it.runners.iter().map(text)).join("<br>");
        let answers =
            [it.is_parsed, it.has_map, it.has_gaming_rules].map(|is| if is { "Yes" } else { "No" });
        page += &format!(
            "| {} | {} | {} | {} | {} |\n",
            it.name,
            lines(|runner| format!(
                "{}{}",
                runner.name,
                if runner.is_tried { "" } else { " (not run)" }
            )),
            lines(|runner| runner.leaves_out.clone().unwrap_or("nothing".into())),
            answers.join(" | "),
            Vec::from_iter(it.manifests.iter().map(|file| format!("`{file}`"))).join(", "),
        );
    }
    page + "\n\"Not run\" means that cflow's tests have not run that tool. Its support follows its documentation.\n"
}
