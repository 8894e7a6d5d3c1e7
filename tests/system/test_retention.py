"""Old captures make room, and their runs stay in the history."""
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from rig import every, notes, until, with_mounts
from runs import remembered

DAY_S = 86400


def record(rig, steps="frames=5"):
    return rig.json("run", "draw-glx", "open", *steps.split())


def age(capture, days):
    os.utime(capture["path"], (time.time() - days * DAY_S,) * 2)


def ids(captures):
    return [capture["id"] for capture in captures]


def test_the_oldest_captures_make_room_but_for_pinned_and_running_ones(idle):
    idle.start_daemon("[Captures]\nMaxSizePerUser=4M\n")
    running = idle.report(idle.draw("glx", "open frames=30 wait").reach_wait())
    pinned, oldest, older, newest = (record(idle) for _ in range(4))
    idle.cli("pin", pinned["id"])
    for days, capture in enumerate((newest, older, oldest, pinned, running), 1):
        age(capture, days)
    until(lambda: len(idle.json("history")) == 4, "the history")
    for days, capture in ((3, oldest), (2, older)):
        os.truncate(capture["path"], 4 << 20)
        age(capture, days)

    last = record(idle)
    assert ids(idle.json("list")) == ids((running, pinned, newest, last))
    assert "2 of them" in idle.await_code(last["pid"], "CAPTURES_DELETED")["message"]
    assert ids(idle.json("history")) == ids((pinned, oldest, older, newest, last))


def test_nothing_is_deleted_for_room_that_cannot_be_made(idle):
    idle.start_daemon("[Captures]\nMaxSizePerUser=4M\n")
    small, large = record(idle), record(idle)
    idle.cli("pin", large["id"])
    os.truncate(large["path"], 4 << 20)
    assert notes(record(idle)) == ["DISK_LIMIT"] and os.path.exists(small["path"])


def test_a_named_capture_is_spared_until_its_name_is_taken_away(idle):
    idle.start_daemon("[Captures]\nMaxSizePerUser=4M\n")
    named, large = record(idle), record(idle)
    idle.cli("name", named["id"], "baseline")
    age(named, 91)
    os.truncate(large["path"], 4 << 20)
    second = record(idle)
    assert ids(idle.json("list")) == ids((named, second))

    idle.cli("name", "baseline", "")
    third = record(idle)
    assert ids(idle.json("list")) == ids((second, third))


@pytest.mark.parametrize("words", [["pin"], ["name", "short"]])
def test_auto_detect_keeps_a_short_capture_that_is_pinned_or_named(rig, words):
    program = rig.draw("glx", "open frames=10 wait").reach_wait()
    rig.cli(words[0], rig.report(program)["id"], *words[1:])
    assert rig.report(program.finish())["frames"] == 10


def test_a_capture_past_its_age_goes_and_its_run_stays_without_a_daemon_too(fresh):
    old, young = record(fresh), record(fresh)
    fresh.cli("import", old["path"])
    age(old, 91)
    age(young, 89)
    last = record(fresh)
    assert not list(fresh.home().rglob(f"{old['id']}*"))
    assert [(run["id"], run["frames"], run["has_capture"]) for run in fresh.json("history")] == [
        (old["id"], 5, False), (young["id"], 5, True), (last["id"], 5, True)]


def test_the_age_is_the_administrators_to_choose(idle):
    idle.start_daemon("[Captures]\nMaxAge=never\n")
    first = record(idle)
    age(first, 9000)
    second = record(idle)
    age(second, 3)
    assert len(idle.json("list")) == 2

    idle.daemon_command("[Captures]\nMaxAge = 2 days\n")
    idle.cli("reload")
    idle.cli("pin", first["id"])
    age(first, 9000)
    last = record(idle)
    assert ids(idle.json("list")) == ids((first, last))
    for text in ("90", "3 months", "0d", "1,5d", "-1d"):
        idle.daemon_command(f"[Captures]\nMaxAge={text}\n")
        assert "line 2: MaxAge must be" in idle.refusal("BAD_CONFIG", "reload")


def test_a_run_that_ended_with_the_daemon_joins_the_history_with_the_next(rig):
    rig.report(rig.draw("glx", "open frames=30 wait").reach_wait())
    rig.stop_daemon()
    rig.start_daemon("[Detect]\nAuto=no\n")
    record(rig)
    until(lambda: len(remembered(rig)) == 2, "both runs")


def test_what_a_full_disk_has_cut_short_is_whole_up_to_its_last_commit(idle):
    captures = idle.state / "captures"
    captures.mkdir()
    idle.start_daemon(prefix=with_mounts(f"mount -t tmpfs -o size=600k,mode=711 none {captures}"))
    inside = Path(f"/proc/{idle.daemon.pid}/root{captures}/0")
    program = idle.draw("glx", "open times frames=40 wait burst=25000 wait").reach_wait()
    idle.cli("list")
    times = [int(line) for line in program.lines]
    first, = inside.glob("*.gfxmon")
    program.step()
    idle.await_code(program.pid, "CAPTURE_UNWRITABLE")
    program.finish()

    # By now another recorder may have tried to begin a second capture.
    for file in inside.glob(f"{first.name}*"):
        shutil.copy(file, idle.directory)
    path = idle.directory / first.name
    report = idle.json("report", path)
    frames = idle.frames(report)
    assert 40 <= len(frames) == report["frames"] < 25040 and not report["gaps"]
    assert every(before <= int(row["time_ns"]) <= after
                 for before, row, after in zip(times, frames, times[1:]))
    with closing(sqlite3.connect(path)) as capture:
        assert capture.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
