-- A session is read from its last checkpoint on, which needs its records in their order.
CREATE INDEX records_in_order ON records (stream, seq);
