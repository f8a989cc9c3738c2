CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Plans, sources and large values, each stored once under the digest of its text.
CREATE TABLE blobs (digest TEXT PRIMARY KEY, body TEXT NOT NULL);

-- Drafts, capabilities, profiles, snapshots and settings, as JSON.
CREATE TABLE documents (
    key INTEGER PRIMARY KEY,
    shelf TEXT NOT NULL,
    id TEXT NOT NULL,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    saved_at INTEGER NOT NULL,
    UNIQUE (shelf, id, revision)
);

-- A deleted version keeps its row, so that its number is never used again.
CREATE TABLE flows (
    key INTEGER PRIMARY KEY,
    flow_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    plan_hash TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    plan TEXT NOT NULL,
    source TEXT NOT NULL,
    tested_by TEXT,
    created_at INTEGER NOT NULL,
    is_deleted INTEGER NOT NULL DEFAULT 0,
    UNIQUE (flow_id, number)
);

-- An index of the ledgers. It changes in the same transaction as they do.
CREATE TABLE runs (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    flow_id TEXT NOT NULL,
    flow_version TEXT NOT NULL,
    mode TEXT NOT NULL,
    batch_id TEXT,
    plan_hash TEXT NOT NULL,
    plan TEXT NOT NULL,
    behaviour TEXT NOT NULL,
    status TEXT NOT NULL,
    result TEXT,
    fence INTEGER NOT NULL,
    length INTEGER NOT NULL,
    head TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
);
CREATE INDEX runs_by_flow ON runs (flow_id);
CREATE INDEX runs_by_batch ON runs (batch_id) WHERE batch_id IS NOT NULL;
CREATE INDEX runs_by_behaviour ON runs (behaviour);
CREATE INDEX runs_by_status ON runs (status);

-- `key` is the run's key times 2^32, plus the event's number. An append then writes one page.
CREATE TABLE events (key INTEGER PRIMARY KEY, line TEXT NOT NULL);

-- Decisions that wait for the process that drives their run.
CREATE TABLE requests (key INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL, body TEXT NOT NULL);
