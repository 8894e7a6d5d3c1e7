"""Parts of a capture, and marks, names and pins."""
import csv

import pytest

from engine import planted
from rig import api_calls, launches, notes, transfers, until

HOSTILE = "=1+1 <b>\x1b[2J\n'); --"
SHOWN = "=1+1 <b>\\x1b[2J\\n'); --"


def test_a_part_has_its_own_figures_and_keeps_the_frames_numbers(gfxmon, runs):
    path = runs.add([10] * 200 + [20] * 50 + [100] + [20] * 45 + [5] * 200)
    report = gfxmon.json("report", path, "--from", 2, "--to", 4)
    assert (report["from_s"], report["duration_s"]) == (2, 2)
    assert report["surfaces"][0]["frame_ms"]["p50"] == 20
    assert [(each["frame"], each["start_s"]) for each in report["stutters"]] == [(251, 3)]
    assert gfxmon.json("report", path, "--from", 4)["surfaces"][0]["avg_fps"] == 200

    whole = gfxmon.cli("export", path, "--format", "frames").splitlines()
    part = gfxmon.cli("export", path, "--format", "frames", "--from", 2, "--to", 4).splitlines()
    assert part[2:] == whole[202:298]
    for options in (["--from", 6], ["--from", 3, "--to", 2]):
        result = gfxmon.try_cli("report", path, *options)
        assert result.returncode and not result.stdout


@pytest.mark.alone
def test_a_stutter_in_a_part_has_the_cause_that_it_has_in_the_whole(rig):
    program = rig.draw("egl", "open plant=cpu,sleep stall=50 every=60 play=300").finish()
    whole = rig.report(program)
    expected = [each for each in whole["stutters"] if each["frame"] in planted(program)][-2:]
    part = rig.json("report", whole["id"], "--from", expected[0]["start_s"] - 0.2)

    def told(stutters):
        return [[each[key] for key in ("frame", "start_s", "cause", "function")]
                for each in stutters if each["frame"] in planted(program)]

    assert told(part["stutters"]) == told(expected) and len(expected) == 2


def test_a_part_of_a_compute_run_has_its_calls_alone(manual):
    whole, _ = manual.profile("compute-opencl", *"open scale=3 write=64 scale=5 close".split())
    write, = manual.trace(whole, "--transfers")
    moment = write["time_s"] - 1e-6
    before = manual.json("report", whole["id"], "--to", moment)
    after = manual.json("report", whole["id"], "--from", moment)
    assert (launches(before), launches(after)) == ({"scale": 3}, {"scale": 5})
    assert (transfers(before), transfers(after)) == ({}, {"to-device": (1, 64)})
    assert "clBuildProgram" not in api_calls(after)
    text = manual.cli("export", whole["id"], "--format", "kernels", "--from", moment)
    assert len(list(csv.DictReader(text.splitlines()))) == 5


def test_auto_detects_compute_totals_are_not_cut_and_say_so(rig):
    program = rig.start("compute-opencl", *"open wait scale=3 wait".split()).reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    program.step()
    whole = until(lambda: rig.reports(program.pid), "the capture")[0]
    part = rig.json("report", whole["id"], "--from", 0.001)
    assert launches(part) == launches(whole) and "TOTALS_NOT_CUT" in notes(part)


def test_a_mark_goes_into_each_of_ones_own_running_captures(rig):
    mine = [rig.draw(api, "open frames=30 wait frames=30").reach_wait() for api in ("glx", "egl")]
    other = rig.draw("glx", "open frames=30 wait", user="nobody").reach_wait()
    assert rig.json("mark", HOSTILE) == {"captures": 2}
    for program in mine:
        report = rig.report(program.resume().finish())
        mark, = report["marks"]
        assert mark["text"] == SHOWN and f"s: {SHOWN}\n" in rig.cli("report", report["id"])
        parts = [rig.json("report", report["id"], option, mark["time_s"])
                 for option in ("--from", "--to")]
        assert [part["frames"] for part in parts] == [30, 30]
    assert rig.report(other, user="nobody")["marks"] == []
    rig.refusal("NOTHING_TO_MARK", "mark", "too late")


def test_a_mark_reaches_a_run_without_a_daemon(fresh):
    run = fresh.start("gfxmon", "run", "draw-glx", "open", "frames=3", "wait").reach_wait()
    until(lambda: fresh.json("list"), "the capture")
    assert fresh.json("mark", "here") == {"captures": 1}
    run.resume().finish()
    assert [mark["text"] for mark in fresh.json("report", "last")["marks"]] == ["here"]


@pytest.mark.parametrize("words", [["mark", ""], ["mark", "x" * 201], ["name", "last", "a/b"],
                                   ["name", "last", "last"], ["name", "last", "x" * 201]])
def test_text_that_cannot_be_a_mark_or_name_is_wrong_usage(gfxmon, words):
    assert gfxmon.try_cli(*words).returncode == 2


def test_a_name_stands_for_its_capture_and_goes_with_it(gfxmon, runs):
    first, second = runs.keep([10] * 5), runs.keep([10] * 5)
    gfxmon.cli("name", first, HOSTILE)
    gfxmon.cli("pin", HOSTILE, second)
    gfxmon.cli("unpin", second)
    assert [(each["label"], each["pinned"]) for each in gfxmon.json("list")] == [
        (SHOWN, True), (None, False)]
    assert SHOWN in gfxmon.cli("list") and SHOWN in gfxmon.cli("report", HOSTILE)

    gfxmon.cli("name", second, "after")
    gfxmon.cli("name", "after", "")
    gfxmon.refusal("NO_SUCH_CAPTURE", "report", "after")
    gfxmon.cli("rm", "--force", HOSTILE)
    assert not list(gfxmon.home().rglob(f"{first}*"))
