-- All that an append does to a ledger and its index, as one statement: an insert into `appends`.
-- Both are temporary, so they belong to the connection and are no part of the stored format.
CREATE TEMP VIEW appends (run, fence, first_key, lines, length, head, at, status, result, answered)
AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL;

CREATE TEMP TRIGGER append INSTEAD OF INSERT ON appends BEGIN
    UPDATE runs SET length = NEW.length, head = NEW.head, updated_at = NEW.at
        WHERE key = NEW.run AND fence = NEW.fence;
    SELECT RAISE(ABORT, 'the lease is lost') WHERE changes() = 0;
    INSERT INTO events SELECT NEW.first_key + key, value FROM json_each(NEW.lines);
    -- Apart from the first update, so that the index of statuses is written only when it changes.
    UPDATE runs SET status = NEW.status, result = NEW.result
        WHERE key = NEW.run AND status != NEW.status;
    DELETE FROM requests
        WHERE NEW.answered != '[]' AND key IN (SELECT value FROM json_each(NEW.answered));
END;
