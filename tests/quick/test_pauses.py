"""Which frames count, and which are stutters or pauses, as docs/stutters.md states it."""
import statistics

import pytest

from places import DRIVER, POLL, WAYLAND, X_INPUT
from synthetic import UNSEEN_MS, Capture, waits

# The frame times of a game that shows a logo, loads with a progress bar, and then compiles shaders.
LOADING = [2073, 17, 1, 4, 171, 281] + [3] * 5 + [14] * 9 + [
    43, 7, 60, 38, 220, 150, 445, 100, 23, 286, 76, 106, 273, 45, 258, 88, 57, 733, 2937]

# On a busy machine, the progress bar is slow enough to look like slow play for a while.
CROWDED_LOADING = [
    3040, 44, 4, 4, 688, 696, 55, 30, 30, 80, 70, 109, 173, 204, 72, 56, 76, 11, 8, 9, 87, 13, 246,
    69, 224, 257, 633, 130, 33, 552, 242, 225, 319, 143, 689, 257, 147, 531, 2103]

# A loading screen may be capped, and draw evenly between its steps.
CAPPED_LOADING = [14, 423, 2, 111] + [50] * 20 + [396, 36, 319, 900, 700]

PLAY = [16] * 120
HITCHING = ([16] * 5 + [46]) * 80


def pauses(report):
    return [(pause["kind"], pause["frame"], pause["frames"]) for pause in report["pauses"]]


def average(report):
    return report["surfaces"][0]["avg_fps"]


def rate(times):
    return pytest.approx(1000 / statistics.fmean(times))


@pytest.mark.parametrize("times, stutters", [
    pytest.param([4] * 50 + [9] + [4] * 50 + [8.9] + [4] * 50, [51], id="5 ms more"),
    pytest.param([20] * 50 + [30] + [20] * 50 + [29.9] + [20] * 50, [51], id="1.5 times"),
    pytest.param([4] * 50 + [30, 40, 30] + [4] * 50, [51, 52, 53], id="three in a row"),
    pytest.param([4] * 50 + [250] * 4 + [4] * 50, [51, 52, 53, 54], id="long ones in a row"),
    pytest.param([4] * 50 + [20] * 60 + [4] * 50, range(51, 111), id="60 in a row"),
    pytest.param([4] * 50 + [20] * 61 + [4] * 50, [], id="61 in a row"),
    pytest.param([4] * 100 + [30] * 100, [], id="a slower pace"),
    pytest.param([0.3, 16.3] * 50 + [50] + [0.3, 16.3] * 50, [101], id="frame generation"),
    pytest.param(([20] + [0.3] * 5) * 20 + [50] + ([0.3] * 5 + [20]) * 20, [121],
                 id="six frames for each that is drawn"),
    pytest.param([8, 8, 8, 48] * 50 + [8] * 10, range(8, 201, 4), id="every fourth frame"),
    pytest.param([8, 8, 48] * 50 + [8] * 10, range(6, 151, 3), id="every third frame"),
    pytest.param(([0.5] * 9 + [20]) * 20 + [0.5] * 20, range(10, 201, 10),
                 id="every tenth frame of a fast program"),
    pytest.param([4, 4, 4, 15] + [4] * 50, [], id="before the sixth present"),
    pytest.param([4, 4, 4, 4, 15] + [4] * 50, [5], id="the sixth present"),
    pytest.param([4] * 50 + [999] + [4] * 50 + [1000] + [4] * 50, [51, 102], id="a freeze"),
    pytest.param([4] * 200 + [1200] * 70 + [4] * 200, range(201, 271), id="freezes in a row"),
    pytest.param([1500] * 20, [], id="a program that is always slow"),
])
def test_a_stutter_stands_out_from_the_frames_around_it(report, times, stutters):
    found = report(Capture(times))
    assert ([each["frame"] for each in found["stutters"]], pauses(found)) == (list(stutters), [])
    assert [each["kind"] for each in found["warnings"]] == ["uneven-pacing"] * (0.3 in times)


def test_a_stutter_loses_its_time_above_80_percent_of_its_neighbours(report):
    around = [10, 11, 12, 13, 14] * 12
    stutter, = report(Capture(around + [50] + around))["stutters"]
    assert (stutter["duration_ms"], stutter["lost_ms"]) == (50, 50 - 13)


def test_a_frame_across_a_gap_has_no_time_and_is_no_stutter(report):
    found = report(Capture(PLAY + [5000] + PLAY).add_gap(sum(PLAY) + 100, sum(PLAY) + 200))
    assert (found["frames"], found["stutters"], average(found)) == (242, [], rate(PLAY))
    assert found["gaps"] == [
        {"kind": "stopped", "start_s": 2.02, "duration_ms": 100, "lost_events": None}]


@pytest.mark.parametrize("times", [
    pytest.param([1000 / 60] * 120 + [100] * 50 + [1000 / 60] * 120, id="a slow scene"),
    pytest.param(PLAY + [500] * 40 + PLAY, id="a very slow scene"),
    pytest.param([500] * 8 + PLAY, id="slow play at the start"),
    pytest.param(PLAY + [60000] + PLAY, id="a minute"),
    pytest.param(PLAY + [1000] * 10 + PLAY, id="seconds in a row"),
    pytest.param(([16] * 4 + [300]) * 50 + [16] * 12, id="every fifth"),
    pytest.param([10] * 24 + [200, 10, 10, 500] + PLAY, id="early hitches"),
    pytest.param([10] * 24 + [200, 10, 10, 5000] + PLAY, id="an early freeze"),
    pytest.param(HITCHING + PLAY, id="hitches from the start"),
])
def test_no_frame_is_left_out_for_its_duration(report, times):
    found = report(Capture(times))
    assert (pauses(found), average(found)) == ([], rate(times))


@pytest.mark.parametrize("loading, play", [
    pytest.param([300, 80], [4] * 50, id="two long frames"),
    pytest.param(LOADING, PLAY + LOADING + PLAY, id="and later loading"),
    pytest.param(CROWDED_LOADING, [70] * 100, id="on a busy machine"),
    pytest.param(CAPPED_LOADING, [50] * 100, id="under a frame cap"),
    pytest.param([3000], HITCHING, id="before play with hitches"),
])
def test_the_start_up_is_left_out(report, loading, play):
    found = report(Capture(loading + play))
    assert (pauses(found), average(found)) == ([("startup", 1, len(loading))], rate(play))
    assert min((each["frame"] for each in found["stutters"]), default=9999) > len(loading)


def test_the_text_says_how_long_the_start_up_took(gfxmon, save):
    assert "for 8.633 s: the program was starting up" in gfxmon.cli(
        "report", save(Capture(LOADING + PLAY)))


def test_a_program_that_was_drawing_already_has_no_start_up(report):
    found = report(Capture(LOADING + PLAY, via="attach", started_late=1))
    assert (pauses(found), average(found)) == ([], rate(LOADING + PLAY))


def test_loading_that_takes_over_a_minute_is_no_start_up(report):
    assert pauses(report(Capture([61000, 300] + PLAY))) == []


def test_a_part_that_begins_in_the_start_up_leaves_the_rest_of_it_out(report):
    found = report(Capture(LOADING + PLAY), "--from", 2.5)
    assert ([kind for kind, *_ in pauses(found)], average(found)) == (["startup"], rate(PLAY))


def seen_waiting(long_frames, seen, *calls):
    """Play with these frames in the middle. Those that were seen waited in these calls."""
    capture = Capture(PLAY + long_frames + PLAY)
    for number in seen:
        ms = min(long_frames[number], 2000) - UNSEEN_MS
        capture.add_stall(len(PLAY) + 1 + number, waits(ms, "poll", *calls, POLL))
    return capture


@pytest.mark.parametrize("long_frames, seen, calls, idle", [
    pytest.param([30000], [0], [X_INPUT], 1, id="input"),
    pytest.param([30000], [0], ["await_server"], 0, id="the program's own wait"),
    pytest.param([30000], [0], [DRIVER], 0, id="the driver"),
    pytest.param([30000], [0], [DRIVER, X_INPUT], 0, id="the driver's wait for an event"),
    pytest.param([30000], [0], [DRIVER, WAYLAND], 1, id="a compositor"),
    pytest.param([45], [0], [DRIVER, WAYLAND], 0, id="a compositor for a moment"),
    pytest.param([1001] * 70, range(12), [DRIVER], 70, id="hidden"),
    pytest.param([1001] * 5 + [1040, 962] + [1001] * 5 + [400], [0], [DRIVER], 13,
                 id="hidden, unevenly, and shown again"),
    pytest.param([1001] * 10, [4], [DRIVER], 10, id="hidden, and seen late"),
    pytest.param([1001] * 10, [0], ["await_server"], 0, id="seconds outside the driver"),
    pytest.param([1001], [0], [DRIVER], 0, id="one second in the driver"),
    pytest.param([1100] * 10, range(10), [DRIVER], 0, id="over a second each"),
    pytest.param([500] * 10, range(10), [DRIVER], 0, id="half a second each"),
])
def test_only_evidence_makes_a_frame_idle(report, long_frames, seen, calls, idle):
    found = report(seen_waiting(long_frames, seen, *calls))
    assert pauses(found) == [("idle", 121, idle)] * bool(idle)
    assert average(found) == rate(PLAY + long_frames[idle:] + PLAY)


@pytest.mark.parametrize("frame_ms, cpu_ms, is_idle", [
    (30000, 999, True), (30000, 1000, False), (600, 299, True), (600, 300, False)])
def test_input_that_sets_off_long_work_is_no_pause(report, frame_ms, cpu_ms, is_idle):
    capture = seen_waiting([frame_ms], [0], X_INPUT).count_times(cpu_ms, frame=121)
    assert pauses(report(capture)) == [("idle", 121, 1)] * is_idle


@pytest.mark.parametrize("input_ms, is_idle", [(51, True), (49, False)])
def test_an_idle_frame_waits_for_input_for_half_of_what_was_seen(report, input_ms, is_idle):
    capture = Capture(PLAY + [109] + PLAY).add_stall(
        121, waits(input_ms, "poll", X_INPUT), waits(100 - input_ms, "sleep", "back_off"))
    assert pauses(report(capture)) == [("idle", 121, 1)] * is_idle
