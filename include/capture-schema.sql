-- The tables of a capture. docs/capture-format.md says what each column means.
CREATE TABLE info (
    key   TEXT PRIMARY KEY,
    value ANY
) STRICT, WITHOUT ROWID;

CREATE TABLE surfaces (
    id     INTEGER PRIMARY KEY,
    api    TEXT NOT NULL,
    domain TEXT
) STRICT;

CREATE TABLE surface_states (
    surface      INTEGER NOT NULL REFERENCES surfaces,
    time_ns      INTEGER NOT NULL,
    width        INTEGER,
    height       INTEGER,
    present_mode TEXT
) STRICT;

CREATE TABLE frames (
    surface     INTEGER NOT NULL REFERENCES surfaces,
    time_ns     INTEGER NOT NULL,
    tid         INTEGER NOT NULL,
    cpu_us      INTEGER,
    runnable_us INTEGER,
    start_ns    INTEGER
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

CREATE TABLE pressure (
    time_ns INTEGER NOT NULL,
    kind    TEXT NOT NULL
) STRICT;

CREATE TABLE gpu_readings (
    time_ns INTEGER NOT NULL,
    value   INTEGER NOT NULL,
    gpu     TEXT NOT NULL,
    figure  TEXT NOT NULL
) STRICT;

CREATE TABLE names (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL
) STRICT;

CREATE TABLE tasks (
    start_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    tid      INTEGER NOT NULL,
    depth    INTEGER,
    domain   INTEGER REFERENCES names,
    name     INTEGER REFERENCES names
) STRICT;

CREATE TABLE gauges (
    time_ns INTEGER NOT NULL,
    domain  INTEGER REFERENCES names,
    name    INTEGER REFERENCES names,
    value   REAL NOT NULL
) STRICT;

CREATE TABLE thread_names (
    tid  INTEGER PRIMARY KEY,
    name INTEGER NOT NULL REFERENCES names
) STRICT;

CREATE TABLE runtimes (
    api     TEXT PRIMARY KEY,
    version TEXT
) STRICT;

CREATE TABLE notes (
    code    TEXT PRIMARY KEY,
    message TEXT NOT NULL
) STRICT;

CREATE TABLE threads (
    tid    INTEGER PRIMARY KEY,
    cpu_ns INTEGER NOT NULL,
    name   TEXT NOT NULL
) STRICT;

CREATE TABLE functions (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL,
    module TEXT,
    role   TEXT NOT NULL
) STRICT;

CREATE TABLE stacks (
    id       INTEGER PRIMARY KEY,
    caller   INTEGER REFERENCES stacks,
    function INTEGER NOT NULL REFERENCES functions,
    line     INTEGER,
    file     TEXT
) STRICT;

CREATE TABLE counters (
    id        INTEGER PRIMARY KEY,
    available INTEGER NOT NULL,
    name      TEXT NOT NULL
) STRICT;

CREATE TABLE samples (
    time_ns INTEGER NOT NULL,
    tid     INTEGER NOT NULL,
    stack   INTEGER NOT NULL REFERENCES stacks,
    reading INTEGER NOT NULL,
    counter INTEGER NOT NULL REFERENCES counters,
    count   INTEGER
) STRICT;

CREATE TABLE stalls (
    start_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    tid      INTEGER NOT NULL
) STRICT;

CREATE TABLE waits (
    tid      INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    woken_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    waker    INTEGER,
    stack    INTEGER REFERENCES stacks,
    kind     TEXT
) STRICT;

CREATE TABLE rivals (
    time_ns INTEGER NOT NULL,
    name    TEXT
) STRICT;

CREATE TABLE checkups (
    start_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    busiest  INTEGER,
    busy_ns  INTEGER NOT NULL,
    stack    INTEGER REFERENCES stacks,
    kind     TEXT
) STRICT;
