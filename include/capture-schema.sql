-- The tables of a capture. docs/capture-format.md says what each column means.
CREATE TABLE info (
    key   TEXT PRIMARY KEY,
    value ANY
) STRICT, WITHOUT ROWID;

CREATE TABLE surfaces (
    id  INTEGER PRIMARY KEY,
    api TEXT NOT NULL
) STRICT;

CREATE TABLE surface_states (
    surface      INTEGER NOT NULL REFERENCES surfaces,
    time_ns      INTEGER NOT NULL,
    width        INTEGER,
    height       INTEGER,
    present_mode TEXT
) STRICT;

CREATE TABLE frames (
    surface INTEGER NOT NULL REFERENCES surfaces,
    time_ns INTEGER NOT NULL,
    tid     INTEGER NOT NULL
) STRICT;

CREATE TABLE gaps (
    start_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    lost     INTEGER
) STRICT;

CREATE TABLE usage (
    time_ns   INTEGER NOT NULL,
    cpu_ns    INTEGER NOT NULL,
    rss_bytes INTEGER
) STRICT;
