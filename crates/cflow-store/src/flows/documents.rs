//! JSON documents with revisions.

use cflow_core::{Code, Error, Result, Timestamp};
use serde::de::DeserializeOwned;
use sqlx::SqliteConnection;

use super::{FlowStore, Page};
use crate::database::corrupt;

/// A kind of document. Its name is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// Flow drafts, at their latest revision.
    FlowDrafts,
    /// Capability drafts, at their latest revision.
    CfDrafts,
    /// Published capabilities, each revision for ever.
    Capabilities,
    /// Agents' profiles, each version for ever.
    Profiles,
    /// What was checked or tested; the latest of each flow.
    Snapshots,
    /// Resource profiles.
    Resources,
    /// The workspace's settings.
    Settings,
}

impl Shelf {
    fn name(self) -> &'static str {
        match self {
            Self::FlowDrafts => "flow-draft",
            Self::CfDrafts => "cf-draft",
            Self::Capabilities => "capability",
            Self::Profiles => "profile",
            Self::Snapshots => "snapshot",
            Self::Resources => "resources",
            Self::Settings => "settings",
        }
    }

    /// How many revisions of one id it keeps.
    fn depth(self) -> i64 {
        match self {
            Self::Capabilities | Self::Profiles => u32::MAX.into(),
            Self::Snapshots => 20,
            _ => 1,
        }
    }
}

/// One revision of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    /// Orders a shelf by the time of saving. It is given by the store.
    pub key: i64,
    /// Its id on its shelf.
    pub id: String,
    /// Its revision, from 1.
    pub revision: u32,
    /// Its JSON.
    pub body: String,
    /// When it was saved.
    pub saved_at: Timestamp,
}

type Row = (i64, String, u32, String, i64);

impl Document {
    /// A document to save.
    pub fn new(id: &str, revision: u32, body: &impl serde::Serialize, saved_at: Timestamp) -> Self {
        Self {
            key: 0,
            id: id.into(),
            revision,
            body: serde_json::to_string(body).unwrap_or_default(),
            saved_at,
        }
    }

    fn from_row((key, id, revision, body, saved_at): Row) -> Self {
        Self { key, id, revision, body, saved_at: Timestamp(saved_at) }
    }

    pub(super) async fn find(
        connection: &mut SqliteConnection,
        shelf: Shelf,
        id: &str,
        revision: Option<u32>,
    ) -> sqlx::Result<Option<Self>> {
        let query = "SELECT key, id, revision, body, saved_at FROM documents \
            WHERE shelf = ?1 AND id = ?2 AND (?3 IS NULL OR revision = ?3) ORDER BY revision DESC LIMIT 1";
        let row = sqlx::query_as(query)
            .bind(shelf.name())
            .bind(id)
            .bind(revision)
            .fetch_optional(connection);
        Ok(row.await?.map(Self::from_row))
    }

    async fn insert(
        &self,
        connection: &mut SqliteConnection,
        shelf: Shelf,
        revision: u32,
    ) -> sqlx::Result<()> {
        let query = "INSERT INTO documents (shelf, id, revision, body, saved_at) VALUES (?1, ?2, ?3, ?4, ?5)";
        let insert = sqlx::query(query).bind(shelf.name()).bind(&self.id).bind(revision);
        insert.bind(&self.body).bind(self.saved_at.0).execute(&mut *connection).await?;
        let prune =
            sqlx::query("DELETE FROM documents WHERE shelf = ? AND id = ? AND revision <= ?");
        prune
            .bind(shelf.name())
            .bind(&self.id)
            .bind(i64::from(revision) - shelf.depth())
            .execute(connection)
            .await
            .map(drop)
    }
}

/// The refusal of a change that was based on an older form of the draft `id`.
pub fn changed_since_read(id: &str) -> Error {
    let message = "The draft was changed or deleted after it was read.";
    Error::new(Code::FlowDraftStale, id, message, "Load it again, and redo your change on it.")
}

impl FlowStore {
    /// Reads the JSON of `document`.
    pub fn parse<T: DeserializeOwned>(&self, document: &Document) -> Result<T> {
        serde_json::from_str(&document.body).map_err(|error| {
            corrupt(&self.path, format!("`{}` cannot be read ({error})", document.id))
        })
    }

    /// That revision of `id`, or its latest.
    pub async fn document(
        &self,
        shelf: Shelf,
        id: &str,
        revision: Option<u32>,
    ) -> Result<Option<Document>> {
        let mut connection = self.pool.acquire().await.map_err(self.fault())?;
        Document::find(&mut connection, shelf, id, revision).await.map_err(self.fault())
    }

    /// The documents of a shelf, or only those of `id`, the last saved first.
    pub async fn documents(
        &self,
        shelf: Shelf,
        id: Option<&str>,
        page: Page,
    ) -> Result<Vec<Document>> {
        let query = "SELECT key, id, revision, body, saved_at FROM documents \
            WHERE shelf = ?1 AND (?2 IS NULL OR id = ?2) AND key < ?3 ORDER BY key DESC LIMIT ?4";
        let rows =
            sqlx::query_as(query).bind(shelf.name()).bind(id).bind(page.before).bind(page.limit);
        Ok(rows
            .fetch_all(&self.pool)
            .await
            .map_err(self.fault())?
            .into_iter()
            .map(Document::from_row)
            .collect())
    }

    /// Saves all of `drafts` or none. Each must be new, unchanged, or the revision after the stored one.
    /// `replaced` is a flow draft that must still be stored as it was read.
    pub async fn save_drafts(
        &self,
        drafts: &[(Shelf, Document)],
        replaced: Option<&Document>,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        if let Some(replaced) = replaced {
            let stored = Document::find(&mut transaction, Shelf::FlowDrafts, &replaced.id, None);
            if stored.await.map_err(self.fault())?.as_ref() != Some(replaced) {
                return Err(changed_since_read(&replaced.id));
            }
        }
        for (shelf, draft) in drafts {
            match Document::find(&mut transaction, *shelf, &draft.id, None)
                .await
                .map_err(self.fault())?
            {
                Some(stored) if stored.body == draft.body => {}
                Some(stored) if stored.revision.checked_add(1) != Some(draft.revision) => {
                    let message = format!(
                        "Revision {} cannot follow the saved one, {}.",
                        draft.revision, stored.revision
                    );
                    let next =
                        "Load the saved draft, redo your change on it, and add 1 to its revision.";
                    return Err(Error::new(Code::FlowDraftStale, &draft.id, message, next));
                }
                _ => draft
                    .insert(&mut transaction, *shelf, draft.revision)
                    .await
                    .map_err(self.fault())?,
            }
        }
        transaction.commit().await.map_err(self.fault())
    }

    /// Stores `document` as the next revision of its id, unless the latest is the same. Returns the
    /// revision that now has its body.
    pub async fn put(&self, shelf: Shelf, document: &Document) -> Result<u32> {
        let mut transaction = self.write().await?;
        let put = async {
            let revision = match Document::find(&mut transaction, shelf, &document.id, None).await?
            {
                Some(latest) if latest.body == document.body => return Ok(latest.revision),
                latest => latest.map_or(1, |it| it.revision + 1),
            };
            document.insert(&mut transaction, shelf, revision).await?;
            transaction.commit().await.map(|()| revision)
        };
        put.await.map_err(self.fault())
    }

    /// Removes `id` from a shelf, and returns whether it was there.
    pub async fn remove(&self, shelf: Shelf, id: &str) -> Result<bool> {
        let remove = sqlx::query("DELETE FROM documents WHERE shelf = ? AND id = ?")
            .bind(shelf.name())
            .bind(id);
        Ok(remove.execute(&self.pool).await.map_err(self.fault())?.rows_affected() > 0)
    }

    /// Publishes a capability. A version that is there already must be the same.
    pub async fn publish_capability(&self, capability: &Document) -> Result<()> {
        let mut transaction = self.write().await?;
        self.add_capability(&mut transaction, capability).await?;
        transaction.commit().await.map_err(self.fault())
    }

    pub(super) async fn add_capability(
        &self,
        connection: &mut SqliteConnection,
        new: &Document,
    ) -> Result<()> {
        let shelf = Shelf::Capabilities;
        match Document::find(connection, shelf, &new.id, Some(new.revision))
            .await
            .map_err(self.fault())?
        {
            None => new.insert(connection, shelf, new.revision).await.map_err(self.fault()),
            Some(stored) if stored.body == new.body => Ok(()),
            Some(_) => Err(Error::new(
                Code::CfVersionExists,
                &new.id,
                format!(
                    "Version {}.0.0 is published with other content, and never changes.",
                    new.revision
                ),
                "Raise the capability's `revision`, and the `version` in the steps that call it.",
            )),
        }
    }
}
