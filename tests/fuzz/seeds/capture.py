"""Captures as tables.h describes them, and one file of each format."""
import re
import sqlite3
from contextlib import closing
from itertools import accumulate
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"

INFO = """[info]
id|0123abcd
name|game
via|{via}
start_ns|1000m
end_ns|4000m
evidence_dropped|0
machine.cpus|4
[usage]
1000m|0|4096
2000m|900m|8192
"""

EVIDENCE = """[surface_states]
1|1000m|640|480|fifo
[gaps]
1100m|1110m|lost|3
[pressure]
1500m|thermal
[gpu_readings]
1500m|950|card0|load_permille
[moments]
1200m|boss
[builds]
libGL.so|driver|Mesa 22|ab
[notes]
ITT_PAUSED|paused
[threads]
7|900m|render
8|100m|loader
[functions]
1|main|game|own
2|load|game|own
3|compile|libGL.so|compiler
[stacks]
1||1|10|a.c|1|4096
2|1|2|20|a.c|1|4200
3|2|3
4|1|2|20|a.c|1|4204
[modules]
1|game|elf|0123456789abcdef0123
[frame_values]
1|1032m|1m|9m
1|1048m||8m
[spans]
1|1100m|1300m|boss
[series]
1|running|render|ms
[series_values]
1500m|1|0.5
[minutes]
figure|1|gpu_ms|0|2|2|9m||5m
series|1||0|2||3|1|2
[summary]
frame_rows|45|1
[counters]
0|1|cpu-time
[stalls]
1330m|1400m|7
1570m|1640m|7
[waits]
7|1575m|1635m|1636m|8|2|futex
8|1600m|1610m|1612m||3|disk
[rivals]
1611m|make
"""

ANNOTATIONS = """[surfaces]
1|itt|engine
[runtimes]
itt
jvm|17
[names]
1|engine
2|load
[tasks]
1100m|1200m|7|0|1|2
1120m|1150m|7|1|1|1
1130m|1300m|7||1|2
[gauges]
1100m|1|2|0.5
[thread_names]
7|2
"""

COMPUTE = """[api_functions]
1|12|12|0|12m|clEnqueueNDRangeKernel|opencl|launch
2|12|12|1|90m|clEnqueueReadBuffer|opencl|transfer
3|12|12|0|9m|clFinish|opencl|finish|clFlush
[contexts]
1|2|4096|opencl
[queues]
1|1|0|8|gpu
[sources]
1|kernel void k() {}
[programs]
1|1|50m|opencl|-w|CL_SUCCESS
[kernels]
1|1|12|32|k|opencl
[transfers]
from-device|12|4096|1
[leaks]
1|2|4096|buffer
[listings]
1100m|k|ret
"""


def table(name, rows):
    return f"[{name}]\n" + "".join(row + "\n" for row in rows)


def frames(is_domain):
    """Two stutters and a pause."""
    lengths = [16] * 20 + [80] + [16] * 10 + [80] + [16] * 8 + [1200] + [16] * 4
    return table("frames", (f"1|{end}m|7" + (f"|||{end - length}m" if is_domain else "|900|9")
                            for length, end in zip(lengths, accumulate([1016] + lengths[1:]))))


def samples():
    return (table("samples", (f"{1335 + 8 * i}m|7|{2 + i % 4 // 3}|{i}|0|8m" for i in range(8)))
            + table("checkups", (f"{1000 + 32 * i}m|{1016 + 32 * i}m|7|15m|2" for i in range(9))))


def calls():
    ids = range(1, 37)
    return (table("calls", (f"{i}|{1 + (i - 1) % 3}|7|{1200 + 9 * i}m|{1205 + 9 * i}m|1|{i % 2}|"
                            f"{int(i == 2)}|X|a=1" for i in ids))
            + table("commands", (f"{i}|1|1|0|100|10||100|10" if i % 3 == 1
                                 else f"{i}||1|64|||from-device" for i in ids if i % 3))
            + table("timings", (f"{i}|{1201 + 9 * i}m|{1202 + 9 * i}m|device"
                                for i in ids if i % 3)))


def file(format_number):
    """A small file with the schema of that format's fixture."""
    fixture = FIXTURES / f"format-{format_number}-game.gfxmon"
    db = sqlite3.connect(":memory:")
    db.execute("PRAGMA page_size = 512")
    with closing(sqlite3.connect(f"{fixture.as_uri()}?immutable=1", uri=True)) as model:
        for pragma in ("application_id", "user_version"):
            db.execute(f"PRAGMA {pragma} = {model.execute(f'PRAGMA {pragma}').fetchone()[0]}")
        for sql, in model.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL"):
            db.execute(re.sub(r"\s+", " ", sql))
    db.executescript("""
        INSERT INTO info VALUES ('start_ns', 1);
        INSERT INTO surfaces (id, api) VALUES (1, 'glx');
        INSERT INTO frames (surface, time_ns, tid) VALUES (1, 200000000, 7), (1, 300000000, 7);
        INSERT INTO minutes (kind, subject, scope, minute, count, measured, total, most) VALUES
            ('frames', 1, '', 0, 9, 7, 7e7, 1e7), ('pauses', 1, '', 0, 1, 1, 2e9, 2e9);""")
    return db.serialize()


def seeds():
    window = table("surfaces", ["1|glx"]) + frames(False)
    texts = {
        "watch": INFO.format(via="auto") + window + EVIDENCE + samples(),
        "profile": INFO.format(via="run") + window + EVIDENCE + samples(),
        "annotations": INFO.format(via="run") + ANNOTATIONS + frames(True) + EVIDENCE + samples(),
        "compute": INFO.format(via="run") + COMPUTE + calls(),
        "imported": INFO.format(via="import") + window + table("gaps", ["^61|^62|unlogged|^62"]),
    }
    return {"file-1": file(1), "file-2": file(2),
            **{name: text.encode() for name, text in texts.items()}}
