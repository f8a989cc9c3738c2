//! A git remote as a place to leave bytes under a ref. A push can demand that the ref still points
//! where it was last seen, so of two who want to move it, one does.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use cflow_core::{Code, Error, Result};
use tempfile::TempDir;

use super::Git;
use super::branch::STAND_IN;
use super::tree::line;
use crate::disk::IoContext;
use crate::process::{Ending, Launch};

/// The one file of a letter's commit.
const FILE: &str = "message";
/// Keeps the history that the last letter brought, so that the next need not bring it again.
const LAST_HISTORY: &str = "refs/cflow/latest";
const LOOK_LIMIT: Duration = Duration::from_secs(10);
const TRANSFER_LIMIT: Duration = Duration::from_secs(600);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// A remote of one repository. It is reached with that repository's settings and credentials.
#[derive(Clone, Debug)]
pub struct Remote {
    git: Git,
    name: String,
    url: String,
}

/// A commit that holds some bytes. It is kept apart, so that the repository gains no object by it.
#[derive(Debug)]
pub struct Letter {
    git: Git,
    commit: String,
    brings_history: bool,
    _objects: TempDir,
}

impl Letter {
    /// The id of its commit.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// What it holds.
    pub fn read(&self) -> Result<Vec<u8>> {
        self.git.read(&["cat-file", "blob", &format!("{}:{FILE}", self.commit)])
    }
}

impl Remote {
    /// The remote called `name` of the repository whose work tree starts at `root`.
    pub fn of(root: &Path, name: &str) -> Result<Self> {
        let git = Git::at(root);
        let url = git.as_ref().and_then(|it| it.read(&["remote", "get-url", "--", name]).ok());
        let (Some(git), Some(url)) = (git, url) else {
            let message = format!("There is no git repository here with a remote `{name}`.");
            let next = "Add one that the workers reach too, with `git remote add`, or name another with `--remote`.";
            return Err(Error::new(Code::BadArgument, root.display(), message, next)
                .with_variant("remote-unknown")
                .with_field("remote", name));
        };
        Ok(Self { git, name: name.into(), url: line(&url) })
    }

    /// The last word of its address, which is the same however two machines spell the rest.
    pub fn repository(&self) -> &str {
        repository_in(&self.url)
    }

    /// Makes a letter of `bytes`. The commit `history` travels with it.
    pub fn write(&self, bytes: &[u8], history: Option<&str>) -> Result<Letter> {
        let (git, objects) = self.apart()?;
        let blob = line(&git.filter(&["hash-object", "-w", "--stdin", "--no-filters"], bytes)?);
        let entry = format!("100644 blob {blob}\t{FILE}\n");
        let tree = line(&git.filter(&["mktree"], entry.as_bytes())?);
        let mut commit = [&STAND_IN[..], &["commit-tree", "--no-gpg-sign", "-m", "cflow"]].concat();
        if let Some(parent) = history {
            commit.extend(["-p", parent]);
        }
        commit.push(&tree);
        let commit = line(&git.read(&commit)?);
        Ok(Letter { git, commit, brings_history: history.is_some(), _objects: objects })
    }

    /// The commit at `reference`, if the remote has that ref.
    pub async fn find(&self, reference: &str) -> Result<Option<String>> {
        let listing = self.talk(&self.git, &["ls-remote"], reference, LOOK_LIMIT).await?;
        let mut refs = listing.lines().filter_map(|line| line.split_once_str("\t"));
        Ok(refs.find(|(_, name)| *name == reference.as_bytes()).map(|(commit, _)| line(commit)))
    }

    /// Points `reference` at `letter`, or with `None` removes it. With `seen`, it does so only if the
    /// ref is still at that commit. Returns whether the ref is now as asked, so it can be repeated.
    pub async fn replace(
        &self,
        reference: &str,
        seen: Option<&str>,
        letter: Option<&Letter>,
    ) -> Result<bool> {
        let force =
            seen.map_or("--force".into(), |it| format!("--force-with-lease={reference}:{it}"));
        let mut push = Vec::new();
        if letter.is_some_and(|it| it.brings_history) {
            // A clone that is behind knows none of the remote's tips, and would send all it has.
            push.extend(["-c", "push.negotiate=true"]);
        }
        push.extend(["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"]);
        push.extend(["--recurse-submodules=no", &force]);
        let wanted = letter.map(Letter::commit);
        let git = letter.map_or(&self.git, |letter| &letter.git);
        let change = format!("{}:{reference}", wanted.unwrap_or_default());
        let Err(error) = self.talk(git, &push, &change, TRANSFER_LIMIT).await else {
            return Ok(true);
        };
        // The push may have been refused, or only its answer lost.
        match self.find(reference).await?.as_deref() {
            now if now == wanted => Ok(true),
            now if seen.is_some() && now != seen => Ok(false),
            _ => Err(error),
        }
    }

    /// Fetches the letter `commit`, which is at `reference`. With `keeps_history`, the repository
    /// gains the commits that travel with it.
    pub async fn fetch(
        &self,
        reference: &str,
        commit: &str,
        keeps_history: bool,
    ) -> Result<Letter> {
        let (apart, objects) = self.apart()?;
        let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
        fetch.push("--recurse-submodules=no");
        if !keeps_history {
            fetch.push("--no-auto-maintenance");
        }
        let git = if keeps_history { self.git.clone() } else { apart };
        self.talk(&git, &fetch, reference, TRANSFER_LIMIT).await?;
        if keeps_history {
            git.set_ref(LAST_HISTORY, Some(&format!("{commit}^")))?;
        }
        Ok(Letter { git, commit: commit.into(), brings_history: false, _objects: objects })
    }

    fn apart(&self) -> Result<(Git, TempDir)> {
        let objects = tempfile::tempdir().at(&std::env::temp_dir())?;
        Ok((self.git.clone().writing_objects_to(objects.path())?, objects))
    }

    /// Runs the git `command` for `refs` of this remote. Unlike git's work on the disk, it may hang,
    /// so it has a time limit, and ends when the future is dropped.
    async fn talk(
        &self,
        git: &Git,
        command: &[&str],
        refs: &str,
        limit: Duration,
    ) -> Result<Vec<u8>> {
        let words = [&["git"], command, &["--", &self.name, refs]].concat();
        let launch = Launch {
            words: words.into_iter().map(OsString::from).collect(),
            git_objects: git.objects.clone(),
            folder: git.root.clone(),
            variables: vec![("GIT_TERMINAL_PROMPT".into(), "0".into())],
            mark: crate::random_digest()?.name(),
            ..Launch::default()
        };
        let next = "See that git can fetch from it, and push refs under `refs/cflow/`, without asking for a password.";
        let failure = |message: &str| {
            Error::new(Code::RemoteUnreachable, &self.name, message, next)
                .with_field("remote", &self.name)
        };
        match launch.run(&[], MAX_OUTPUT_BYTES, tokio::time::sleep(limit)).await {
            Ok(Ending::Exited { status: 0, stdout, .. }) => Ok(stdout),
            Ok(Ending::Exited { stderr, .. }) => {
                let said = Vec::from_iter(stderr.lines().take(3).map(str::trim)).join(" ");
                Err(failure(said.trim())
                    .with_variant("remote-unreachable")
                    .with_field("said", said.trim()))
            }
            Ok(_) => Err(failure(&format!("It did not answer in {limit:?}."))
                .with_variant("remote-silent")
                .with_field("duration", limit.as_millis() as u64)),
            Err(error) => Err(failure(&format!("Git could not be started: {error}."))
                .with_variant("git-not-started")
                .with_field("said", error.to_string())),
        }
    }
}

fn repository_in(url: &str) -> &str {
    let path =
        url.trim_end_matches(['/', '\\']).trim_end_matches(".git").trim_end_matches(['/', '\\']);
    path.rsplit(['/', '\\', ':', '@']).next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_one_name_however_it_is_reached() {
        for url in [
            "https://user:secret@example.com/acme/shop.git",
            "git@example.com:shop.git",
            "ssh://example.com/acme/shop/",
            "/srv/shop/.git",
            r"C:\srv\shop.git",
        ] {
            assert_eq!(repository_in(url), "shop", "{url}");
        }
    }
}
