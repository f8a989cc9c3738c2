//! The caches of package managers and compilers, which a confined command may write.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::expand_path;

/// A program, where its data may be with the first choice first, and the caches in there. The rest
/// stays read-only, since it holds programs and settings that run outside any sandbox.
const CACHES: [(&str, &[&str], &[&str]); 12] = [
    ("cargo", &["$CARGO_HOME", "~/.cargo"], &["registry", "git"]),
    ("cargo", &["$CARGO_TARGET_DIR"], &[""]),
    ("npm", &["$npm_config_cache", "$NPM_CONFIG_CACHE", "~/.npm"], &[""]),
    ("pnpm", &["$PNPM_HOME", "$XDG_DATA_HOME/pnpm", "~/.local/share/pnpm"], &["store"]),
    ("yarn", &["$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn", "~/.cache/yarn"], &[""]),
    ("deno", &["$DENO_DIR", "$XDG_CACHE_HOME/deno", "~/.cache/deno"], &[""]),
    ("pip", &["$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip", "~/.cache/pip"], &[""]),
    ("uv", &["$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "~/.cache/uv"], &[""]),
    ("go", &["$GOCACHE", "$XDG_CACHE_HOME/go-build", "~/.cache/go-build"], &[""]),
    ("go", &["$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"], &[""]),
    ("mvn", &["~/.m2"], &["repository"]),
    (
        "java",
        &["$GRADLE_USER_HOME", "~/.gradle"],
        &["caches", "daemon", "native", "wrapper", ".tmp"],
    ),
];
/// Cargo's locks, and its record of what was used when.
const CARGO_FILES: [&str; 3] = [".package-cache", ".package-cache-mutate", ".global-cache"];

/// Those of the programs that are installed. Landlock can only name what exists, so they are made.
pub(super) fn writable() -> &'static [PathBuf] {
    static FOUND: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let mut found = Vec::new();
        for (program, homes, caches) in CACHES {
            let Some(home) = homes.iter().find_map(|home| expand_path(home)) else { continue };
            // Java says nothing of Gradle, which most projects bring along themselves.
            let is_used = which::which(program).is_ok() && (program != "java" || home.exists());
            if !is_used {
                continue;
            }
            for cache in caches.iter().map(|name| home.join(name)) {
                let _ = std::fs::create_dir_all(&cache);
                found.push(cache);
            }
            if caches.contains(&"registry") {
                for file in CARGO_FILES.map(|name| home.join(name)) {
                    let _ = std::fs::File::options().create(true).append(true).open(&file);
                    found.push(file);
                }
            }
        }
        found
    });
    &FOUND
}
