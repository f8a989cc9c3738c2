//! Paths whose change can leak a credential or alter what is deployed.

use cflow_core::RepoPath;

const NAMES: &[&str] = &[
    ".git-credentials",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    "credentials",
    "credentials.json",
    "docker-compose.yaml",
    "docker-compose.yml",
    "dockerfile",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "makefile",
    "package-lock.json",
    "package.json",
    "pnpm-lock.yaml",
    "poetry.lock",
    "requirements.txt",
    "secrets.json",
    "secrets.yaml",
    "secrets.yml",
    "settings.json",
    "settings.local.json",
    "yarn.lock",
];
const FOLDERS: &[&str] = &[
    ".aws",
    ".github",
    ".gitlab",
    ".ssh",
    "certs",
    "deploy",
    "deployment",
    "k8s",
    "kube",
    "migrations",
    "secrets",
    "terraform",
];
const EXTENSIONS: &[&str] = &["env", "jks", "key", "keystore", "p12", "pem", "pfx", "tfvars"];

/// Whether `path` is on the built-in list, by its own name or a folder's.
pub fn is_sensitive(path: &RepoPath) -> bool {
    let name = path.file_name().to_lowercase();
    NAMES.contains(&&*name)
        || name.starts_with(".env.")
        || EXTENSIONS.contains(&&*path.extension())
        || path
            .names()
            .any(|name| FOLDERS.iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes())))
}
