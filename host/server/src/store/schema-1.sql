-- Times are milliseconds since the Unix epoch. A column called `record` holds JSON.

-- One row: where the data folder was at the last start. Addresses in records may lead into it.
CREATE TABLE folder (path TEXT NOT NULL) STRICT;

-- A deleted version keeps its row, so that its number never stands for other bytes.
CREATE TABLE operators (
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    deleted INTEGER NOT NULL DEFAULT 0,
    record TEXT NOT NULL,
    PRIMARY KEY (name, version)
) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,
    -- Of all its checkpoints, as the history keeps only the latest.
    completed INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    restored INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE revisions (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (job, number)
) STRICT;

-- Ids start again in a new checkpoint location, so `sequence` gives the order.
CREATE TABLE checkpoints (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    id INTEGER NOT NULL,
    status TEXT NOT NULL,
    changed_at INTEGER NOT NULL,
    duration_ms REAL NOT NULL,
    state_bytes INTEGER NOT NULL,
    uploaded_bytes INTEGER NOT NULL,
    in_flight_bytes INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
CREATE INDEX checkpoints_by_id ON checkpoints (job, id);
CREATE INDEX checkpoints_in_order ON checkpoints (
    job, sequence, status, duration_ms, state_bytes, uploaded_bytes, in_flight_bytes
);

CREATE TABLE restores (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    record TEXT NOT NULL
) STRICT;
CREATE INDEX restores_in_order ON restores (job, id);

CREATE TABLE savepoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    record TEXT NOT NULL
) STRICT;
CREATE INDEX savepoints_in_order ON savepoints (job, id);

CREATE TABLE logs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    at INTEGER NOT NULL,
    -- From 0 for debug to 3 for error.
    level INTEGER NOT NULL,
    -- Null for the host's own lines.
    node TEXT,
    message TEXT NOT NULL
) STRICT;
CREATE INDEX logs_in_order ON logs (job, id, level, node);
