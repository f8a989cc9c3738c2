-- The run that a run is a step of, and that step.
ALTER TABLE runs ADD COLUMN parent_id TEXT;
ALTER TABLE runs ADD COLUMN parent_step TEXT;
CREATE INDEX runs_by_parent ON runs (parent_id, status);

-- The run or batch that was started for each key of a flow. A row outlives what it names.
CREATE TABLE once_keys (
    flow_id TEXT NOT NULL,
    name TEXT NOT NULL,
    started TEXT NOT NULL,
    PRIMARY KEY (flow_id, name)
) WITHOUT ROWID;
