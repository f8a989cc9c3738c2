-- The columns beside `line` only index it; verification checks that they agree with it.
CREATE TABLE records (
    seq    INTEGER PRIMARY KEY,
    at     INTEGER NOT NULL,
    stream TEXT NOT NULL,
    kind   TEXT NOT NULL,
    line   TEXT NOT NULL
) STRICT;
CREATE INDEX records_by_stream ON records (stream, kind);
CREATE INDEX records_by_time ON records (at);

-- Bulky content, which records name by digest. It can be pruned without breaking the chain.
CREATE TABLE payloads (
    digest TEXT PRIMARY KEY,
    at     INTEGER NOT NULL,
    body   TEXT NOT NULL
) STRICT;

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
