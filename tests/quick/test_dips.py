"""Which seconds are dips, and their causes, as docs/pace.md states them."""
import pytest

from paces import add_readings, count_times, drifting, steady
from places import COMPILER, DRIVER, FUTEX, NANOSLEEP, READ
from synthetic import Capture, at, runs, waits

# The dip of most tests is from 6 s to 10 s, in which 120 frames lose 16.7 ms each.
HALVED = steady(60, 6) + steady(30, 4) + steady(60, 6)
DIP = {"from_ms": 6000, "to_ms": 10000}


def by_second(usual, in_dip):
    return [usual] * 6 + [in_dip] * 4 + [usual] * 6


def halved(running=0.1, runnable=0, usual=0.2, found=None, **info):
    """The thread's times are parts of a frame. `found` is where the dip's checkups find it."""
    capture = Capture(HALVED, exact_cpu_times=1, **{"via": "auto", **info})
    if found:
        asleep = [("sleep", ("main", "limit_rate", NANOSLEEP))] * 30
        capture.add_checkups(asleep + [found] * 19 + asleep)
    capture.thread("game")
    return count_times(count_times(capture, usual), running, runnable, **DIP)


def spans(report):
    return [(round(dip["start_s"], 1), round(dip["duration_s"], 1)) for dip in report["dips"]]


def blame(report):
    dip, = report["dips"]
    return dip["cause"], dip["thread"], dip["function"], dip["rival"]


def test_a_dip_has_its_time_rates_and_loss(report):
    dip, = report(Capture(HALVED))["dips"]
    assert (dip["start_s"], dip["duration_s"], dip["lost_ms"]) == pytest.approx((6, 4, 2000))
    assert (dip["fps"], dip["usual_fps"], dip["cause"]) == pytest.approx((30, 60, "unknown"))


@pytest.mark.parametrize("parts, expected", [
    ([(60, 5), (53, 3), (60, 5)], [(5, 3)]),
    ([(60, 5), (56, 3), (60, 5)], []),
    ([(60, 5), (30, 1), (60, 5)], []),
    ([(900, 5), (500, 3), (900, 5)], []),
    ([(60, 9), (30, 4)], [(9, 4)]),
    ([(60, 5), (30, 2), (60, 3), (20, 2), (60, 5)], [(5, 2), (10, 2)]),
    ([(200, 2), (20, 3), (200, 1)], [(2, 3)]),
    ([(60, 4), (30, 20)], []),
    ([(500, 20), (60, 8)], []),
    ([(500, 10), (60, 15), (500, 10)], []),
    ([(500, 20), (60, 3), (500, 10)], []),
    ([(500, 10), (30, 12)], []),
    ([(500, 20), (60, 6), (30, 3), (60, 6)], [(26, 3)])],
    ids=["a little slower", "shallow", "short", "too fast to see", "at the end", "two",
         "half of the run", "the usual rate", "after a menu", "between menus",
         "briefly between menus", "a slow game after a menu", "within a scene"])
def test_a_dip_is_seconds_clearly_below_the_usual_rate(report, parts, expected):
    assert spans(report(Capture(sum((steady(*part) for part in parts), [])))) == expected


@pytest.mark.parametrize("usual, after", [(60, 20), (60, 0), (500, 20)])
def test_a_longer_or_deeper_slowdown_loses_more(report, usual, after):
    losses = []
    for fps, seconds in (25, 5), (15, 5), (15, 9), (15, 12), (5, 12), (5, 20):
        dip, = report(Capture(steady(usual, 30) + steady(fps, seconds)
                              + steady(usual, after)))["dips"]
        losses.append(dip["lost_ms"])
    assert losses == sorted(losses)


def test_a_game_that_takes_most_of_the_run_after_a_menu_has_the_verdict_and_no_dip(report):
    capture = Capture(steady(500, 3) + drifting(33, 0.05, 9), exact_cpu_times=1)
    capture.add_checkups([("sleep", ("main", NANOSLEEP))] * 15 + [(None, ("main", "play"))] * 45)
    found = report(count_times(count_times(capture, 0.2), 1, from_ms=3000))
    share = found["verdict"]["shares"][0]
    assert (share["kind"], round(share["percent"]), found["dips"]) == ("cpu", 75, [])


@pytest.mark.parametrize("fps, dips", [(48, 0), (40, 1)])
def test_a_rate_that_varies_with_the_scene_must_fall_further(report, fps, dips):
    scenes = sum((steady(each, 1) for each in range(56, 70, 2)), [])
    assert len(report(Capture(scenes + steady(fps, 3) + scenes))["dips"]) == dips


def test_uneven_frames_and_a_freeze_are_no_dip(report):
    found = report(Capture(drifting(60, 0.3, 6) + [3000] + drifting(60, 0.3, 6)))
    assert found["dips"] == [] and found["surfaces"][0]["without_freezes"]["freezes"] == 1


def test_a_gap_ends_a_dip(report):
    capture = Capture(steady(60, 9) + steady(30, 2) + [5000] + steady(30, 2) + steady(60, 9))
    assert spans(report(capture.add_gap(11100, 15900))) == [(9, 2), (16, 2)]


def test_no_time_is_lost_to_both_a_dip_and_a_stutter(report):
    found = report(Capture(steady(200, 3) + [60] * 25 + [300] + [60] * 25 + steady(200, 3)))
    (dip,), (stutter,) = found["dips"], found["stutters"]
    assert stutter["duration_ms"] == 300
    assert dip["lost_ms"] + stutter["lost_ms"] == pytest.approx(50 * 55 + 295, abs=1)


def test_a_starved_thread_names_the_program_whose_use_rose_with_the_dip(report):
    capture = halved(running=0.4, runnable=0.55, usual=0.8)
    add_readings(capture, "rival_cpu", by_second(90, 90), "encoder")
    add_readings(capture, "rival_cpu", [None] * 8 + [90] * 5, "backup")
    add_readings(capture, "rival_cpu", by_second(None, 55), "indexer")
    assert blame(report(capture)) == ("scheduling", "game", None, "indexer")
    assert report(capture)["dips"][0]["message"] == (
        "From 6.0 s it ran at 30 fps instead of 60 for 4.0 s: thread game waited for a CPU for "
        "18.3 ms of each frame instead of 0.0, while indexer ran")


def test_of_two_programs_that_rose_alike_neither_is_named(report):
    capture = halved(running=0.4, runnable=0.55, usual=0.8)
    for name in "encoder", "indexer":
        add_readings(capture, "rival_cpu", by_second(None, 55), name)
    assert blame(report(capture)) == ("scheduling", "game", None, None)


def test_more_work_on_an_equally_busy_machine_is_work(report):
    assert blame(report(count_times(halved(), 0.4, 0.6)))[:2] == ("cpu", "game")


@pytest.mark.parametrize("stack, cause", [
    (("main", "load_level"), "cpu"), (("main", "load_level", DRIVER, COMPILER), "compile")])
def test_stacks_name_the_work_that_grew(report, stack, cause):
    capture = halved(running=1)
    for frame in 361, 362, 363:
        capture.add_stall(frame, runs(33, *stack), unseen_ms=0.2)
    assert blame(report(capture)) == (cause, "game", "load_level", None)


@pytest.mark.parametrize("via, function", [("run", "find_paths"), ("auto", None)])
def test_the_usual_work_is_not_named_for_being_the_largest(report, via, function):
    """Only a profile has samples of the usual frames, and can tell which function is new."""
    capture = halved(running=0.78, usual=0.96, via=via)
    usual, new = runs(16, "main", "simulate"), runs(10, "main", "find_paths")
    for frame in [*range(1, 361), *range(481, 841)] if via == "run" else ():
        capture.add_activities("game", capture.present_ms(frame - 1), usual)
    for frame in range(361, 481):
        capture.add_stall(frame, usual, new, waits(7, "sleep", "main", NANOSLEEP), unseen_ms=0.2)
    assert blame(report(capture)) == ("cpu", "game", function, None)


def test_work_that_just_misses_vsync_is_the_cause(report):
    capture = halved(running=0.54, usual=0.8, found=("other", ("main", DRIVER)))
    assert blame(report(capture)) == ("cpu", "game", None, None)


@pytest.mark.parametrize("found, expected", [
    (("futex", ("main", "wait_for_jobs", FUTEX)), ("cpu", "physics")),
    (("other", ("main", DRIVER)), ("present", "game")),
    (("disk", ("main", "stream", READ)), ("io", "game")),
    (("sleep", ("main", "limit_rate", NANOSLEEP)), ("sleep", "game")),
    (None, ("unknown", "game"))], ids=["thread", "driver", "disk", "sleep", "unseen"])
def test_a_thread_whose_work_grew_is_blamed_only_if_it_is_waited_for(report, found, expected):
    capture = halved(found=found)
    add_readings(capture, "thread_running", by_second(50, 98),
                 f"{capture.thread('physics')} physics")
    assert blame(report(capture))[:2] == expected


@pytest.mark.parametrize("mhz, cause", [(1900, "cpu-clock"), (3700, "cpu")])
def test_a_clock_is_blamed_if_it_fell_far_enough(report, mhz, cause):
    capture = add_readings(halved(running=1, usual=1), "cpu_clock", by_second(4000, mhz))
    assert blame(report(capture))[0] == cause


def with_gpu(capture, **figures):
    for figure, values in figures.items():
        for second, value in enumerate(values, 1):
            capture.insert("gpu_readings", gpu="Test GPU", time_ns=at(1000 * second),
                           figure=figure, value=value)
    return capture


@pytest.mark.parametrize("running, load, mhz, cause", [
    (0.1, 99, 2000, "gpu"), (0.1, 99, 900, "gpu-clock"), (1, 45, 900, "cpu")],
    ids=["more work", "throttled", "idle, and so slower"])
def test_the_gpu_and_its_clock_are_blamed_only_if_it_is_busy(report, running, load, mhz, cause):
    capture = with_gpu(halved(running), load_permille=by_second(800, 10 * load),
                       clock_mhz=by_second(2000, mhz))
    assert blame(report(capture))[0] == cause


@pytest.mark.parametrize("percent, cause", [(45, "memory"), (5, "io")])
def test_memory_pressure_is_blamed_if_it_covers_the_loss(report, percent, cause):
    capture = halved(found=("disk", ("main", "update")))
    add_readings(capture, "memory_pressure", by_second(0, percent))
    assert blame(report(capture))[0] == cause


@pytest.mark.parametrize("column, cause", [("MsGPUBusy", "gpu"), ("Remark", "unknown")])
def test_a_log_has_dips_and_the_causes_that_its_columns_show(gfxmon, column, cause):
    log = gfxmon.directory / f"dip-{cause}.csv"
    log.write_text(f"Application,MsBetweenPresents,{column}\n"
                   + "".join(f"game,{ms:.4f},{ms - 1:.4f}\n" for ms in HALVED))
    found = gfxmon.json("report", gfxmon.json("import", log)["path"])
    assert spans(found) == [(6, 4)] and blame(found) == (cause, None, None, None)


def compiling(*times):
    """Each of these frames that takes over 30 ms compiles a shader."""
    times = [*steady(60, 5), *times, *steady(60, 20)]
    capture = count_times(Capture(times, exact_cpu_times=1, via="auto"), 0.2)
    for frame, ms in enumerate(times, 1):
        if ms > 30:
            capture.count_times(ms - 2, frame=frame)
            capture.add_stall(frame, runs(ms - 12, "main", "draw", DRIVER, COMPILER))
    return capture


@pytest.mark.parametrize("in_a_row", [40, 70])
def test_compiles_that_grow_into_a_dip_have_recurred(gfxmon, save, in_a_row):
    captures = [compiling(*[80, *steady(60, 1)] * 6), *(compiling(*[80] * in_a_row) for _ in "ab")]
    for number, capture in enumerate(captures):
        capture.describe(id=f"0000000{number}", start_unix_ns=(10 ** 9 + number) * 10 ** 9)
    ids = [gfxmon.json("import", save(capture))["id"] for capture in captures]
    gfxmon.cli("history")
    first, second, third = (gfxmon.json("report", each) for each in ids)
    assert blame(second)[0] == "compile" and "recur" not in second["opening"]["ran"]
    assert first["opening"]["advice_code"] == "shaders"
    assert third["opening"]["advice_code"] == "shaders-recur-mesa"
