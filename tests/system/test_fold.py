"""A capture that reaches its size keeps totals per minute, and its latest detail."""
import csv
import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from rig import api_calls, counts, every, launches, notes, transfers, until

LIMIT = 400 << 10


@pytest.fixture
def small(idle):
    idle.start_daemon(f"[Captures]\nMaxSizePerCapture={LIMIT >> 10}K\n")
    return idle


def draw(rig, program, bursts):
    """The ring holds a burst, so waiting for each loses no frame however slow the recorder is."""
    for _ in range(bursts):
        before = rig.programs()[program.pid]["frames"]
        program.step()
        until(lambda: rig.cli("list") and rig.programs()[program.pid]["frames"] >= before + 10000,
              "the burst")


def minutes(rig, report, kind):
    text = rig.cli("export", report["path"], "--format", "minutes", "--json")
    return [row for row in map(json.loads, text.splitlines()) if row["kind"] == kind]


def test_frames_past_the_size_are_folded_and_still_counted(small):
    program = small.draw("glx", "open frames=40 wait burst=10000 repeat").reach_wait()
    early = small.report(program)
    assert early["detail_from_s"] is None
    assert "[NO_MINUTES]" in small.try_cli("export", "last", "--format", "minutes").stderr
    small.cli("mark", "the start")
    draw(small, program, 5)
    report = small.report(program.finish())
    surface, = report["surfaces"]

    assert (report["frames"], counts(report), report["lost_events"]) == (50040, [("glx", 50040)], 0)
    assert small.json("list")[0]["frames"] == 50040
    assert os.path.getsize(report["path"]) < LIMIT * 1.2
    assert small.codes(program.pid).count("DETAIL_FOLDED") == 1
    assert notes(report).count("DETAIL_FOLDED") == 1
    assert [mark["text"] for mark in report["marks"]] == ["the start"]

    # The detail goes on where the totals end, with the numbers of the whole run.
    folded, frames = minutes(small, report, "frames"), small.frames(report)
    assert sum(row["count"] for row in folded) == surface["folded_frames"] > 30000
    assert [int(row["frame"]) for row in frames] == list(range(surface["folded_frames"], 50040))
    assert every(row["frame_ms"] for row in frames)

    # Every other view says what it covers.
    when = f"after {report['detail_from_s']:.3f} s"
    assert when in small.cli("report", "last")
    assert when in small.cli("report", "last", "--html", "-")
    for command in (("export", "last", "--format", "chrome"), ("hotspots", "last")):
        assert when in small.try_cli(*command).stderr
    assert "was folded" in small.refusal("NO_SUCH_FRAME", "hotspots", "last", "--frame", 20)
    small.cli("hotspots", "last", "--frame", 50039)
    assert "totals per minute" in small.refusal("EMPTY_PART", "report", "last", "--to", 0.001)
    part = small.json("report", "last", "--from", 0.001)
    assert part["frames"] == len(frames) and "DETAIL_FOLDED" in notes(part)
    assert "hot spots of the last" in small.cli("compare", "last", "last")
    run, = small.json("history")
    assert (run["frames"], run["avg_fps"]) == (50040, pytest.approx(surface["avg_fps"], abs=0.1))
    assert 0 < run["detail_s"] < run["duration_s"]
    assert "s only" in small.cli("history")


def test_a_recorder_that_is_killed_leaves_each_frame_in_the_detail_or_in_a_total(small):
    program = small.draw("glx", "open frames=40 wait burst=10000 repeat").reach_wait()
    path = small.report(program)["path"]
    draw(small, program, 2)
    program.step()
    os.kill(small.recorder(), signal.SIGKILL)
    small.await_code(program.pid, "RECORDER_DIED")

    report = small.json("report", path)
    assert 20040 <= report["frames"] <= 30040 and report["surfaces"][0]["folded_frames"]
    with closing(sqlite3.connect(path)) as capture:
        assert capture.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert capture.execute("SELECT (SELECT min(rowid) FROM frames) - 1").fetchone() == (
            report["surfaces"][0]["folded_frames"],)


def test_kernels_transfers_and_calls_keep_their_totals(small):
    report, _ = small.profile("compute-opencl", "open", "fail=3", "write=4096", "spin=5",
                              *["scale=100"] * 60, "read=64")
    assert report["detail_from_s"] and not report["lost_events"]
    assert launches(report) == {"spin": 5, "scale": 6000}
    assert [(kernel["timed_calls"], kernel["timing"]) for kernel in report["kernels"]] == [
        (kernel["calls"], "device") for kernel in report["kernels"]]
    assert transfers(report) == {"to-device": (1, 4096), "from-device": (1, 64)}
    assert api_calls(report)["clEnqueueNDRangeKernel"] == 6008
    assert "CL_INVALID_WORK_GROUP_SIZE" in report["advice"][0]["message"]

    detail = list(csv.DictReader(small.cli("export", "last", "--format", "kernels").splitlines()))
    folded = minutes(small, report, "kernel")
    assert sum(int(row["launches"]) for row in detail) + sum(row["count"] for row in folded) == 6005
    assert sum(kernel["total_ms"] for kernel in report["kernels"]) == pytest.approx(
        sum(float(row["duration_ms"]) for row in detail) + sum(row["total_ms"] for row in folded))
    assert "[DETAIL_FOLDED]" in small.try_cli("trace", "last", "-n", 1).stderr
