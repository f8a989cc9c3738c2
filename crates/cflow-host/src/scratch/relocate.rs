//! Points the mentions of the live tree's path in a text at the scratch tree.

use std::path::Path;

use bstr::ByteSlice;

/// What stands before a path in a command, a variable or a settings file.
const OPENERS: &[u8] = b" \t\r\n\"'`=:,;([{!>|&";
/// What stands after a folder's name there.
const CLOSERS: &[u8] = b" \t\r\n\"'`=:,;)]}<>|&/\\";
/// A URL whose path is a file's has no host, as in `file:///app` and `sqlite:////app/db`.
const HOSTLESS_URLS: [&str; 2] = ["://", ":///"];

/// `text` with each mention of the tree at `from` pointed at `to`. The gate's `home` stays where it
/// is, even if it lies in that tree.
pub(crate) fn between_trees(text: &[u8], from: &Path, to: &Path, home: &Path) -> Vec<u8> {
    let [live, own, home] = [from, to, home].map(|it| it.as_os_str().as_encoded_bytes());
    // `/app/login` is a route of the program, unless the project at `/app` has a `login`.
    let is_short = from.parent().is_some_and(|parent| parent.parent().is_none());
    let has = |name: &[u8]| from.join(name.to_path_lossy()).symlink_metadata().is_ok();
    let mut text = text.to_vec();
    for spell in spellings(std::env::consts::OS) {
        let [live, own, home] = [live, own, home].map(spell);
        text = relocate(&text, &live, &own, |mention| {
            let is_in_home = home.len() > live.len() && mention.starts_with(&home);
            !is_in_home && (!is_short || next_name(&mention[live.len()..]).is_none_or(has))
        });
    }
    text
}

type Spelling = fn(&[u8]) -> Vec<u8>;

/// The ways in which tools on `system` write a full path.
fn spellings(system: &str) -> Vec<Spelling> {
    match system {
        // `/var` and `/tmp` are links into `/private`.
        "macos" => {
            vec![<[u8]>::to_vec, |path| path.strip_prefix(b"/private").unwrap_or(path).to_vec()]
        }
        "windows" => vec![
            <[u8]>::to_vec,
            |path| path.replace("\\", "/"),
            |path| path.replace("\\", "\\\\"),
            |path| {
                [&path[..path.len().min(1)].to_ascii_lowercase(), &path[path.len().min(1)..]]
                    .concat()
            },
        ],
        _ => vec![<[u8]>::to_vec],
    }
}

/// `text` with each whole mention of the folder `live` replaced by `own`. `is_meant` gets the text
/// from a mention on, and may say that it is something else.
fn relocate(text: &[u8], live: &[u8], own: &[u8], is_meant: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let mut moved = Vec::new();
    let mut done = 0;
    for at in text.find_iter(live) {
        let (before, end) = (&text[..at], at + live.len());
        // A compiler's option is joined to its path, as in `-I/app/include`.
        let before_option = match before {
            [rest @ .., b'-', letter] if letter.is_ascii_uppercase() => rest,
            _ => before,
        };
        let starts_a_path = before_option.last().is_none_or(|byte| OPENERS.contains(byte))
            || HOSTLESS_URLS.iter().any(|start| before.ends_with(start.as_bytes()));
        let ends_a_name = text.get(end).is_none_or(|byte| CLOSERS.contains(byte));
        if starts_a_path && ends_a_name && is_meant(&text[at..]) {
            moved.extend_from_slice(&text[done..at]);
            moved.extend_from_slice(own);
            done = end;
        }
    }
    moved.extend_from_slice(&text[done..]);
    moved
}

/// The name that follows a folder's path, if `rest` goes on with one.
fn next_name(rest: &[u8]) -> Option<&[u8]> {
    let name = rest.strip_prefix(b"/")?.split(|byte| CLOSERS.contains(byte)).next()?;
    Some(name).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_relocated_however_short_its_path() {
        for (text, expected) in [
            ("/app", "/own"),
            ("/app/src:/app/lib", "/own/src:/own/lib"),
            ("#!/app/.venv/bin/python", "#!/own/.venv/bin/python"),
            (r#"{"url": "file:///app"}"#, r#"{"url": "file:///own"}"#),
            ("DB=sqlite:////app/db", "DB=sqlite:////own/db"),
            ("cd '/app' && pytest --rootdir=/app", "cd '/own' && pytest --rootdir=/own"),
            ("-I/app/include -B/app my-B/app", "-I/own/include -B/own my-B/app"),
            ("postgres://app:pw@db", "postgres://app:pw@db"),
            ("http://app:8000/app", "http://app:8000/app"),
            (
                "~/app $(pwd)/app ${HOME}/app @/app ../app",
                "~/app $(pwd)/app ${HOME}/app @/app ../app",
            ),
            ("<app></app>", "<app></app>"),
            ("/apple /app.js /app-1 /app@2", "/apple /app.js /app-1 /app@2"),
        ] {
            let moved = relocate(text.as_bytes(), b"/app", b"/own", |_| true);
            assert_eq!(moved.as_bstr(), expected);
        }
    }

    #[test]
    fn each_spelling_of_a_path_on_macos_and_windows_is_relocated_in_kind() {
        for (system, live, own, text, expected) in [
            (
                "macos",
                "/private/var/a",
                "/private/var/b",
                "/private/var/a/x /var/a/y",
                "/private/var/b/x /var/b/y",
            ),
            (
                "windows",
                r"C:\a",
                r"D:\b",
                r#"C:\a\x c:\a "C:\\a\\y" file:///C:/a/z C:\ab"#,
                r#"D:\b\x d:\b "D:\\b\\y" file:///D:/b/z C:\ab"#,
            ),
        ] {
            let mut text = text.as_bytes().to_vec();
            for spell in spellings(system) {
                text = relocate(&text, &spell(live.as_bytes()), &spell(own.as_bytes()), |_| true);
            }
            assert_eq!(text.as_bstr(), expected);
        }
    }

    #[test]
    fn the_name_after_a_folder_is_read_to_its_end() {
        let names = ["/src/a.py", "/login'", "/", ":x"].map(|rest| next_name(rest.as_bytes()));
        assert_eq!(names, [Some(&b"src"[..]), Some(b"login"), None, None]);
    }
}
