"""Which frames count in the figures, and the figures without freezes."""
import re
import shutil
import statistics
import subprocess

import pytest

from engine import counted_frames
from rig import change, until

# The frame times of a game that shows a logo, loads with a progress bar, and then compiles shaders.
LOADING = [2073, 17, 1, 4, 171, 281] + [3] * 5 + [14] * 9 + [
    43, 7, 60, 38, 220, 150, 445, 100, 23, 286, 76, 106, 273, 45, 258, 88, 57, 733, 2937]
PLAY = [16] * 120
INPUT = ("XNextEvent", "libX11.so.6", "display")
DRIVER = ("swap", "libGLX_mesa.so.0", "driver")
WAYLAND = ("wl_display_dispatch_queue", "libwayland-client.so.0", "display")
OWN = ("await_server", "game", "own")


def waiting(frames, *calls):
    """A script that has these frames wait, for at most 2 s, in these calls from the outermost."""
    script = "".join(f"INSERT INTO functions VALUES ({number}, '{name}', '{module}', '{role}');"
                     f"INSERT INTO stacks VALUES ({number}, nullif({number - 1}, 0), {number}, "
                     "NULL, NULL);" for number, (name, module, role) in enumerate(calls, 1))
    return script + f"""
        INSERT INTO stalls SELECT a.time_ns + 9000000, min(b.time_ns, a.time_ns + 2000000000), 1
            FROM frames a JOIN frames b ON b.rowid = a.rowid + 1
            WHERE a.rowid IN ({", ".join(map(str, frames))});
        INSERT INTO waits SELECT 1, start_ns, end_ns, end_ns, NULL, {len(calls)}, 'poll'
            FROM stalls;"""


def pauses(report):
    return [(pause["kind"], pause["frame"], pause["frames"]) for pause in report["pauses"]]


def rate(times):
    return pytest.approx(1000 / statistics.fmean(times))


def test_no_frame_is_left_out_for_its_duration(manual, runs):
    for times in ([1000 / 60] * 120 + [100] * 50 + [1000 / 60] * 120,
                  PLAY + [500] * 40 + PLAY, [500] * 8 + PLAY, PLAY + [60000] + PLAY,
                  PLAY + [1000] * 10 + PLAY, ([16] * 4 + [300]) * 50 + [16] * 12):
        report = manual.json("report", runs.add(times))
        assert (pauses(report), report["surfaces"][0]["avg_fps"]) == ([], rate(times))


def test_the_start_up_is_left_out_and_later_loading_is_not(manual, runs):
    report = manual.json("report", runs.add(LOADING + PLAY + LOADING + PLAY))
    assert pauses(report) == [("startup", 1, len(LOADING))]
    assert report["surfaces"][0]["avg_fps"] == rate(PLAY + LOADING + PLAY)
    assert "for 8.633 s: the program was starting up" in manual.cli("report", report["path"])

    # On a busy machine, the progress bar is slow enough to look like slow play for a while.
    crowded = [3040, 44, 4, 4, 688, 696, 55, 30, 30, 80, 70, 109, 173, 204, 72, 56, 76, 11, 8, 9,
               87, 13, 246, 69, 224, 257, 633, 130, 33, 552, 242, 225, 319, 143, 689, 257, 147,
               531, 2103]
    assert pauses(manual.json("report", runs.add(crowded + [70] * 100))) == [
        ("startup", 1, len(crowded))]

    # A loading screen may be capped, and draw evenly between its steps.
    capped = [14, 423, 2, 111] + [50] * 20 + [396, 36, 319, 900, 700]
    assert pauses(manual.json("report", runs.add(capped + [50] * 100))) == [
        ("startup", 1, len(capped))]

    late = runs.add(LOADING + PLAY, via="attach", started_late=1)
    assert pauses(manual.json("report", late)) == []


def test_early_hitches_are_play_however_long_or_frequent(manual, runs):
    for early in ([10] * 24 + [200, 10, 10, 500], [10] * 24 + [200, 10, 10, 5000],
                  ([16] * 5 + [46]) * 80):
        report = manual.json("report", runs.add(early + PLAY))
        assert (pauses(report), report["surfaces"][0]["avg_fps"]) == ([], rate(early + PLAY))

    hitching = ([16] * 5 + [46]) * 80
    assert pauses(manual.json("report", runs.add([3000] + hitching))) == [("startup", 1, 1)]


def test_a_part_that_begins_in_the_start_up_leaves_the_rest_of_it_out(manual, runs):
    report = manual.json("report", runs.add(LOADING + PLAY), "--from", 2.5)
    assert report["surfaces"][0]["avg_fps"] == rate(PLAY)
    assert [kind for kind, *_ in pauses(report)] == ["startup"]


def test_a_longer_freeze_gives_a_worse_low_and_the_figures_without_it_follow(manual, runs):
    short, long = (manual.json("report", runs.add([10] * 100 + [ms] + [10] * 99 + [20]))
                   for ms in (300, 1500))
    assert short["surfaces"][0]["low_1_percent_fps"] == rate([300, 20, 10])
    assert short["surfaces"][0]["without_freezes"] is None

    surface, = long["surfaces"]
    assert surface["low_1_percent_fps"] == rate([1500, 20, 10])
    assert surface["without_freezes"] == {
        "freezes": 1, "seconds": 1.5, "avg_fps": rate([10] * 199 + [20]),
        "low_1_percent_fps": rate([20, 10]), "p99_fps": 100, "low_0_1_percent_fps": None}
    assert long["stutters"][0]["duration_ms"] == 1500
    assert re.search(r"0.1% low .*\n  Without 1 freeze of 1.5 s: average 99.5 fps, "
                     r"1% low 66.7 fps\n", manual.cli("report", long["path"]))
    assert re.search(r"Without 1 freeze of 1.5 s.*Average without freezes</dt><dd><b>99.5<",
                     manual.cli("report", long["path"], "--html", "-"), re.DOTALL)


def test_lows_round_their_frames_up_and_mangohuds_is_its_own(manual, runs):
    """MangoHud takes the frame at 0.01 * count - 1 from the slowest, rounded towards zero."""
    slowest = list(range(60, 40, -1))
    for count, mean_of, mangohud in ((100, 1, 0), (199, 2, 0), (200, 2, 1), (1001, 11, 9)):
        times = [40] * (count - len(slowest)) + slowest
        surface, = manual.json("report", runs.add(times))["surfaces"]
        assert surface["low_1_percent_fps"] == rate(slowest[:mean_of])
        assert surface["p99_fps"] == rate([slowest[mangohud]])
    assert surface["low_0_1_percent_fps"] == rate(slowest[:2])


def test_only_evidence_makes_a_frame_idle(manual, runs):
    busy = "UPDATE frames SET cpu_us = 9000000 WHERE rowid = 122;"
    for long_frames, script, idle in (
            ([30000], waiting([121], INPUT), 1),
            ([30000], waiting([121], INPUT) + busy, 0),
            ([30000], waiting([121], OWN), 0),
            ([30000], waiting([121], DRIVER), 0),
            ([30000], waiting([121], DRIVER, INPUT), 0),
            ([30000], waiting([121], DRIVER, WAYLAND), 1),
            ([45], waiting([121], DRIVER, WAYLAND), 0),
            ([1001] * 70, waiting(range(121, 133), DRIVER), 70),
            ([1001] * 5 + [1040, 962] + [1001] * 5 + [400], waiting([121], DRIVER), 13),
            ([1001] * 10, waiting([125], DRIVER), 10),
            ([1001] * 10, waiting([121], OWN), 0),
            ([1001], waiting([121], DRIVER), 0),
            ([1100] * 10, waiting(range(121, 131), DRIVER), 0),
            ([500] * 10, waiting(range(121, 131), DRIVER), 0)):
        report = manual.json("report", runs.add(PLAY + long_frames + PLAY, script))
        assert pauses(report) == [("idle", 121, idle)] * bool(idle), (long_frames, script)
        assert report["surfaces"][0]["avg_fps"] == rate(PLAY + long_frames[idle:] + PLAY)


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
    report = rig.report(rig.draw("glx", "open play=3 burn=700 play=96 plant=input stall=600 "
                                        "every=1 play=1 plant= play=60 nap=1200 play=40").finish())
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


def test_what_version_0_1_folded_as_pauses_counts_as_freezes(manual, runs):
    path = runs.add([10] * 200, detail_ns=1)
    change(path, "INSERT INTO minutes (kind, subject, scope, minute, count, measured, total, most, "
                 "last) VALUES ('frames', 1, '', 0, 102, 99, 99e7, 1e7, (SELECT min(time_ns) - "
                 "10000000 FROM frames)), ('pauses', 1, '', 0, 2, 2, 5e9, 3e9, NULL)")
    surface, = manual.json("report", path)["surfaces"]
    assert surface["avg_fps"] == rate([10] * 300 + [2000, 3000])
    assert surface["frame_ms"]["max"] == 3000
    assert [surface["without_freezes"][key] for key in ("freezes", "seconds", "avg_fps")] == [
        2, 5, 100]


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
