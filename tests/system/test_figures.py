"""Which frames of real programs count in the figures. quick/test_pauses.py has the rules."""
import re
import shutil
import statistics
import subprocess

import pytest

from engine import counted_frames
from rig import until

pytestmark = pytest.mark.alone


def pauses(report):
    return [(pause["kind"], pause["frame"], pause["frames"]) for pause in report["pauses"]]


def rate(times):
    return pytest.approx(1000 / statistics.fmean(times))


def assert_one_rule(rig, report):
    """The metrics and the history count the frames that the report does."""
    times = [float(row["frame_ms"]) for row in counted_frames(rig, report)]
    samples = {sample["name"]: sample["value"] for family in rig.json("metrics")
               for sample in family["samples"]}
    assert report["surfaces"][0]["avg_fps"] == rate(times)
    assert samples["gfxmon_frame_time_seconds_count"] == len(times)
    assert samples["gfxmon_frame_time_seconds_sum"] == pytest.approx(sum(times) / 1000)
    assert rig.json("history")[0]["avg_fps"] == rate(times)


def test_a_real_start_up_freeze_and_wait_for_input_are_told_apart(rig):
    program = rig.draw("glx", "open wait play=3 burn=700 play=96 plant=input stall=600 every=1 "
                              "play=1 plant= play=60 nap=1200 play=40").reach_wait()
    rig.cli("list")  # A capture whose probes came late has no start-up.
    report = rig.report(program.resume().finish())
    assert [(kind, frame) for kind, frame, _ in pauses(report)] == [("startup", 1), ("idle", 99)]
    assert 160 in [each["frame"] for each in report["stutters"]]
    assert report["surfaces"][0]["without_freezes"]["freezes"] == 1
    assert "s: the program was idle, waiting for input" in rig.cli("report", report["path"])
    assert_one_rule(rig, report)


@pytest.mark.parametrize("env", [{"SLEEP": "1"}, {}], ids=["sleeping", "spinning"])
def test_a_window_that_the_driver_holds_to_one_frame_a_second_is_hidden(rig, env):
    """No compositor here hides a window, so a library with a driver's name does the waiting."""
    driver = shutil.copy(rig.bin / "libplugin.so", rig.directory / "libnvidia-glcore.so.1")
    report = rig.report(rig.draw(
        "egl", f"open blind dlopen={driver} code={driver} play=100 period=0 work=0 plant=plugin "
               "stall=1000 every=1 play=5 plant= period=4000 play=100", env=env).finish())
    assert [kind for kind, *_ in pauses(report) if kind != "startup"] == ["idle"]
    assert "the program was idle, as its window was hidden" in rig.cli("report", report["path"])
    assert_one_rule(rig, report)


@pytest.mark.slow
def test_openarenas_timedemo_has_the_rate_that_it_prints_itself(rig):
    """It times its first frame too, so a short run compiles that frame's shaders beforehand."""
    settings = {"timedemo": 1, "nextdemo": "quit", "net_enabled": 0, "cl_motd": 0, "s_initsound": 0,
                "com_hunkMegs": 256, "r_fullscreen": 0, "r_mode": -1, "r_customwidth": 160,
                "r_customheight": 120, "r_vertexlight": 1, "r_picmip": 2}
    options = [word for setting in settings.items() for word in ("+set", *setting)]

    def start():
        return rig.start(
            "/usr/games/openarena", *options, "+demo", "demo088-test1", stderr=subprocess.STDOUT,
            env={"MESA_SHADER_CACHE_DISABLE": "false", "SDL_AUDIODRIVER": "dummy"})

    rehearsal = start()
    until(lambda: rig.programs().get(rehearsal.pid, {}).get("frames", 0) > 400, "the first scene")
    rehearsal.terminate()
    rehearsal.communicate()

    game = start()
    frames, seconds = re.search(rb"(\d+) frames ([\d.]+) seconds", game.communicate()[0]).groups()
    report = rig.report(game)
    assert report["surfaces"][0]["avg_fps"] == pytest.approx(int(frames) / float(seconds), rel=0.01)
    assert ([kind for kind, *_ in pauses(report)], report["hang"]) == (["startup"], None)
