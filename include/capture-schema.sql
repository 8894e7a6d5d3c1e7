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
    tid         INTEGER,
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

CREATE TABLE api_functions (
    id        INTEGER PRIMARY KEY,
    calls     INTEGER NOT NULL,
    returns   INTEGER NOT NULL,
    errors    INTEGER NOT NULL,
    total_ns  INTEGER NOT NULL,
    name      TEXT NOT NULL,
    api       TEXT NOT NULL,
    kind      TEXT,
    successor TEXT
) STRICT;

CREATE TABLE calls (
    id        INTEGER PRIMARY KEY,
    function  INTEGER NOT NULL REFERENCES api_functions,
    tid       INTEGER NOT NULL,
    start_ns  INTEGER NOT NULL,
    end_ns    INTEGER,
    queue     INTEGER REFERENCES queues,
    blocking  INTEGER NOT NULL,
    failed    INTEGER NOT NULL,
    result    TEXT,
    arguments TEXT NOT NULL
) STRICT;

CREATE TABLE contexts (
    id           INTEGER PRIMARY KEY,
    buffers      INTEGER NOT NULL,
    buffer_bytes INTEGER NOT NULL,
    api          TEXT NOT NULL
) STRICT;

CREATE TABLE queues (
    id            INTEGER PRIMARY KEY,
    context       INTEGER NOT NULL REFERENCES contexts,
    is_cpu        INTEGER,
    compute_units INTEGER,
    device        TEXT
) STRICT;

CREATE TABLE sources (
    id   INTEGER PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE programs (
    id       INTEGER PRIMARY KEY,
    source   INTEGER REFERENCES sources,
    build_ns INTEGER,
    api      TEXT NOT NULL,
    options  TEXT,
    result   TEXT
) STRICT;

CREATE TABLE kernels (
    id             INTEGER PRIMARY KEY,
    program        INTEGER REFERENCES programs,
    launches       INTEGER NOT NULL,
    group_multiple INTEGER,
    name           TEXT NOT NULL,
    api            TEXT NOT NULL
) STRICT;

CREATE TABLE transfers (
    direction TEXT PRIMARY KEY,
    calls     INTEGER NOT NULL,
    bytes     INTEGER NOT NULL,
    unsized   INTEGER NOT NULL
) STRICT;

CREATE TABLE commands (
    call        INTEGER NOT NULL REFERENCES calls,
    kernel      INTEGER REFERENCES kernels,
    count       INTEGER NOT NULL,
    bytes       INTEGER,
    items       INTEGER,
    group_items INTEGER,
    direction   TEXT,
    global_size TEXT,
    local_size  TEXT,
    groups      TEXT
) STRICT;

CREATE INDEX commands_by_call ON commands (call);

CREATE TABLE timings (
    call     INTEGER PRIMARY KEY REFERENCES calls,
    start_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    timing   TEXT NOT NULL
) STRICT;

CREATE TABLE leaks (
    function INTEGER NOT NULL REFERENCES api_functions,
    count    INTEGER NOT NULL,
    bytes    INTEGER,
    type     TEXT NOT NULL
) STRICT;

CREATE TABLE listings (
    time_ns INTEGER NOT NULL,
    kernel  TEXT NOT NULL,
    line    TEXT NOT NULL
) STRICT;

CREATE TABLE moments (
    time_ns INTEGER NOT NULL,
    text    TEXT NOT NULL
) STRICT;

CREATE TABLE builds (
    file     TEXT PRIMARY KEY,
    role     TEXT NOT NULL,
    version  TEXT,
    build_id TEXT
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

CREATE TABLE minutes (
    kind           TEXT NOT NULL,
    subject        ANY NOT NULL,
    scope          ANY NOT NULL,
    minute         INTEGER NOT NULL,
    count          INTEGER NOT NULL,
    measured       INTEGER,
    total          REAL,
    least          REAL,
    most           REAL,
    last           ANY,
    bytes          REAL,
    measured_bytes REAL,
    bounded        INTEGER,
    PRIMARY KEY (kind, subject, scope, minute)
) STRICT, WITHOUT ROWID;
