"""Old captures make room, and their runs stay in the history."""
import os
import time

from rig import until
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


def test_a_capture_past_its_age_goes_and_its_run_stays_without_a_daemon_too(fresh):
    old, young = record(fresh), record(fresh)
    fresh.cli("name", old["id"], "name")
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
    last = record(idle)
    assert ids(idle.json("list")) == [last["id"]]
    for text in ("90", "3 months", "0d", "1,5d", "-1d"):
        idle.daemon_command(f"[Captures]\nMaxAge={text}\n")
        assert "line 2: MaxAge must be" in idle.refusal("BAD_CONFIG", "reload")


def test_a_run_that_ended_with_the_daemon_joins_the_history_with_the_next(rig):
    rig.report(rig.draw("glx", "open frames=30 wait").reach_wait())
    rig.stop_daemon()
    rig.start_daemon("[Detect]\nAuto=no\n")
    record(rig)
    until(lambda: len(remembered(rig)) == 2, "both runs")
