"""A new daemon goes on with the programs that the last one was recording."""
import json
import sqlite3
import time
from contextlib import closing

import pytest

from rig import PATIENCE, change, changed_code, notes, until

AUTO_OFF = "[Detect]\nAuto=no\n"


def end_daemon(rig, how):
    if how == "kill":
        until(lambda: json.loads((rig.state / "watches").read_text()), "the list of captures")
        rig.daemon.kill()
    elif how == "bus":
        rig.bus.terminate()
        rig.bus.wait()
        rig.start_bus()
    else:
        rig.daemon.terminate()
    rig.daemon.wait(PATIENCE)


@pytest.mark.parametrize("how, api, attached", [
    ("stop", "glx", False), ("kill", "vulkan", False), ("bus", "egl", False),
    ("stop", "vulkan", True), ("kill", "glx", True)])
def test_the_next_capture_begins_with_the_gap(idle, how, api, attached):
    config = AUTO_OFF if attached else ""
    idle.start_daemon(config)
    program = idle.draw(api, "open wait frames=40 wait times frames=7 wait frames=35",
                        user="nobody").reach_wait()
    if attached:
        idle.cli("attach", program.pid, "--background", user="nobody")
    idle.cli("list", user="nobody")
    first = idle.report(program.step(), user="nobody")

    end_daemon(idle, how)
    until(lambda: idle.json("report", first["path"])["state"] == "finished", "the recorder")
    missed = [int(line) for line in program.step().lines]
    idle.start_daemon(config)
    idle.cli("list", user="nobody")

    first, second = idle.reports(program.resume().finish().pid, user="nobody")
    assert [(each["frames"], each["via"]) for each in (first, second)] == [
        (40, "attach" if attached else "auto"), (35, "attach" if attached else "auto")]
    assert first["id"] in next(note["message"] for note in second["notes"]
                               if note["code"] == "RESUMED")
    gap, = second["gaps"]
    assert gap["kind"] == "unwatched" and gap["duration_ms"] * 1e6 > missed[-1] - missed[0]
    assert "RESUMED" in idle.codes(program.pid, user="nobody")


def test_a_run_goes_on_as_an_attach(manual):
    run = manual.start("gfxmon", "run", "draw-glx", "open", "frames=5", "wait", "frames=8")
    run.reach_wait()
    manual.cli("list")
    end_daemon(manual, "stop")
    manual.start_daemon(AUTO_OFF)
    manual.cli("list")
    run.resume().finish()
    assert [(each["via"], each["frames"]) for each in manual.json("list")] == [
        ("run", 5), ("attach", 8)]


def test_what_has_been_detached_run_out_or_replaced_is_left_alone(manual):
    detached, timed = (manual.draw("glx", "open wait").reach_wait() for _ in range(2))
    replaced = manual.draw("glx", f"open wait exec {manual.bin}/draw-egl open wait").reach_wait()
    for program in (detached, replaced):
        manual.cli("attach", program.pid, "--background")
    manual.cli("detach", detached.pid)
    manual.cli("attach", timed.pid, "--background", "--duration", 1)
    end_daemon(manual, "stop")
    replaced.step()
    time.sleep(1)

    manual.start_daemon(AUTO_OFF)
    assert len(manual.json("list")) == 3
    assert not any(changed_code(program.pid) for program in (detached, timed, replaced))
    assert [manual.programs()[program.pid]["code"] for program in (detached, timed)] == [
        "DETACHED", "TIME_UP"]


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_auto_detect_keeps_out_of_what_was_detached(rig, how):
    program = rig.draw("glx", "open frames=30 wait frames=30 wait").reach_wait()
    rig.cli("detach", program.pid)
    for _ in range(2):
        until(lambda: "DETACHED" in (rig.state / "watches").read_text(), "the list")
        end_daemon(rig, how)
        rig.start_daemon()
    assert rig.programs()[program.step().pid]["code"] == "DETACHED"
    assert not changed_code(program.pid) and len(rig.json("list")) == 1
    rig.cli("attach", program.pid, "--background")


def test_a_capture_that_a_restart_cuts_short_is_kept_for_the_next_to_continue(rig):
    program = rig.draw("glx", "open frames=5 wait frames=40").reach_wait()
    rig.cli("list")
    end_daemon(rig, "stop")
    rig.start_daemon()
    rig.cli("list")
    first, second = rig.reports(program.resume().finish().pid)
    assert (first["frames"], [gap["kind"] for gap in second["gaps"]]) == (5, ["unwatched"])


def test_a_resumed_captures_minutes_count_from_the_start_of_its_gap(rig):
    program = rig.draw("glx", "open frames=40 wait burst=20000").reach_wait()
    first = rig.report(program)
    end_daemon(rig, "stop")
    change(first["path"], "UPDATE frames SET time_ns = time_ns - 65000000000; DELETE FROM usage")
    rig.start_daemon("[Captures]\nMaxSizePerCapture=300K\n")
    rig.cli("list")
    path, = {each["path"] for each in rig.reports(program.resume().finish().pid)} - {first["path"]}
    with closing(sqlite3.connect(path)) as second:
        minute, = second.execute("SELECT min(minute) FROM minutes WHERE kind = 'frames'").fetchone()
    assert minute >= 1


def test_a_duration_outlasts_the_restart(manual):
    program = manual.draw("glx", "open wait").reach_wait()
    manual.cli("attach", program.pid, "--background", "--duration", 3600)
    end_daemon(manual, "stop")
    before, = json.loads((manual.state / "watches").read_text())
    manual.start_daemon(AUTO_OFF)
    manual.cli("list")
    end_daemon(manual, "stop")
    after, = json.loads((manual.state / "watches").read_text())
    assert after["capture"] != before["capture"]
    assert after["until_us"] == pytest.approx(before["until_us"], abs=PATIENCE * 1e6)


@pytest.mark.parametrize("spoil", [lambda text: text[:-9], lambda text: "",
                                   lambda text: text.replace('"boot":"', '"boot":"0'),
                                   lambda text: text.replace('"inode":', '"inode":1')])
def test_a_list_that_is_damaged_or_of_other_processes_starts_nothing(manual, spoil):
    program = manual.draw("glx", "open wait frames=3").reach_wait()
    manual.cli("attach", program.pid, "--background")
    end_daemon(manual, "stop")
    checkpoint = manual.state / "watches"
    checkpoint.write_text(spoil(checkpoint.read_text()))

    manual.start_daemon(AUTO_OFF)
    manual.cli("attach", program.pid, "--background")
    assert "RESUMED" not in notes(manual.reports(program.resume().finish().pid)[-1])
