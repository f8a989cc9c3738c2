//! What the user typed into OpenCode, from its own database. The file is only read.

use std::path::Path;
use std::time::Duration;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};

const TYPED: &str = "SELECT part.data ->> 'text' FROM message JOIN part ON part.message_id = message.id \
    WHERE message.data ->> 'role' = 'user' AND part.data ->> 'type' = 'text' \
    AND part.data ->> 'synthetic' IS NOT 1 AND part.data ->> 'text' IS NOT NULL AND message.session_id";
/// A session with a parent is a subagent's, whose prompts another agent wrote.
const SESSIONS_IN_TREE: &str = "SELECT id FROM session WHERE parent_id IS NULL \
    AND (directory = ?1 OR substr(directory, 1, length(?1) + 1) IN (?1 || '/', ?1 || '\\'))";
const NEWEST: &str = "ORDER BY message.time_created DESC LIMIT 20";

/// The last twenty prompts of OpenCode's session `session`, or if it has none, of its sessions in
/// the tree at `root`. An error is the reason, in words.
pub async fn opencode_prompts(
    path: &Path,
    session: &str,
    root: &str,
) -> Result<Vec<String>, String> {
    let read = async {
        let options = SqliteConnectOptions::new().filename(path).read_only(true);
        let mut connection = options.busy_timeout(Duration::from_secs(2)).connect().await?;
        let mut prompts = Vec::new();
        for (sessions, key) in [("?1", session), (SESSIONS_IN_TREE, root)] {
            if prompts.is_empty() {
                let query = sqlx::AssertSqlSafe(format!("{TYPED} IN ({sessions}) {NEWEST}"));
                prompts = sqlx::query_scalar(query).bind(key).fetch_all(&mut connection).await?;
            }
        }
        connection.close().await.map(|()| prompts)
    };
    read.await.map_err(|error: sqlx::Error| error.to_string())
}
