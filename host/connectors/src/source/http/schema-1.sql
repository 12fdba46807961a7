-- The log is a stream of JSON lines. A place in it counts the records and the bytes before it.

-- Its one row says who last opened the log, and where the stream ends.
CREATE TABLE head (
    job TEXT NOT NULL,
    source TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    records INTEGER NOT NULL,
    bytes INTEGER NOT NULL
) STRICT;
INSERT INTO head VALUES ('', '', 0, 0, 0);

-- The part of the stream that is kept, one row per request.
CREATE TABLE requests (
    end_byte INTEGER PRIMARY KEY,
    lines BLOB NOT NULL
) STRICT;

-- The places of the latest checkpoints, oldest first. There is always one.
CREATE TABLE marks (
    number INTEGER PRIMARY KEY,
    records INTEGER NOT NULL,
    bytes INTEGER NOT NULL
) STRICT;
INSERT INTO marks (records, bytes) VALUES (0, 0);

-- Idempotency keys, each with the XXH3-128 hash of its request's lines.
CREATE TABLE keys (
    key TEXT PRIMARY KEY,
    digest BLOB NOT NULL,
    taken_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX keys_by_age ON keys (taken_at);
