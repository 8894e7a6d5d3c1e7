"""A report's figures and notes, against the definitions in docs/usage.md."""
import math
import re
import statistics

import pytest
from pytest import approx

from rig import notes
from runs import wandering
from synthetic import Capture, at

MIB = 1 << 20


@pytest.fixture
def surface(report):
    """A function that gives the figures of a window with these frame times."""
    return lambda times: report(Capture(times))["surfaces"][0]


def rate(times):
    return approx(1000 / statistics.fmean(times))


@pytest.mark.parametrize("count", [1, 2, 20, 101, 2500])
def test_percentiles_are_by_nearest_rank(surface, count):
    times = list(wandering(count, count))
    found, ordered = surface(times), sorted(times)
    assert (found["frames"], found["avg_fps"]) == (count + 1, rate(times))
    assert found["frame_ms"] == approx({
        "avg": statistics.fmean(times), "max": ordered[-1],
        **{f"p{n}": ordered[math.ceil(count * n / 100) - 1] for n in (50, 95, 99)}})


@pytest.mark.parametrize("count, mean_of, mangohud", [
    (100, 1, 0), (199, 2, 0), (200, 2, 1), (1001, 11, 9)])
def test_the_low_rounds_its_frames_up_and_mangohuds_is_its_own(surface, count, mean_of, mangohud):
    """MangoHud takes the frame at 0.01 * count - 1 from the slowest, rounded towards zero."""
    slowest = list(range(60, 40, -1))
    found = surface([40] * (count - len(slowest)) + slowest)
    assert found["low_1_percent_fps"] == rate(slowest[:mean_of])
    assert found["p99_fps"] == rate([slowest[mangohud]])


@pytest.mark.parametrize("count, low_1, low_0_1", [
    (99, None, None), (999, [50, 45] + [40] * 8, None), (1000, [50, 45] + [40] * 8, [50]),
    (1001, [50, 45] + [40] * 9, [50, 45])])
def test_the_lows_take_100_and_1000_frames(surface, count, low_1, low_0_1):
    found = surface([40] * (count - 2) + [45, 50])
    assert found["low_1_percent_fps"] == (low_1 and rate(low_1))
    assert found["low_0_1_percent_fps"] == (low_0_1 and rate(low_0_1))


def test_the_histogram_has_eight_bins_of_equal_ratio(surface):
    bins = surface([3] * 60 + [2, 5, 5, 100, 300, 512])["histogram"]
    assert [(each["from_ms"], each["to_ms"]) for each in bins] == [
        approx((2 ** power, 2 ** (power + 1))) for power in range(1, 9)]
    assert [each["frames"] for each in bins] == [61, 2, 0, 0, 0, 1, 0, 2]


class TestFreezes:
    TIMES = [10] * 100 + [1500] + [10] * 99 + [20]

    def test_the_figures_count_a_freeze_and_those_without_it_follow(self, surface):
        found = surface(self.TIMES)
        assert found["low_1_percent_fps"] == rate([1500, 20, 10])
        assert found["without_freezes"] == {
            "freezes": 1, "seconds": 1.5, "avg_fps": rate([10] * 199 + [20]),
            "low_1_percent_fps": rate([20, 10]), "p99_fps": 100, "low_0_1_percent_fps": None}

    def test_the_text_and_the_page_have_the_figures_without_it(self, gfxmon, save):
        path = save(Capture(self.TIMES))
        assert re.search(r"Without 1 freeze of 1.5 s.*99.5 fps.*66.7 fps",
                         gfxmon.cli("report", path))
        assert re.search(r"Without 1 freeze of 1.5 s.*<b>99.5<",
                         gfxmon.cli("report", path, "--html", "-"), re.DOTALL)

    @pytest.mark.parametrize("ms, freezes", [(999, None), (1000, 1)])
    def test_a_freeze_takes_a_second(self, surface, ms, freezes):
        found = surface([10] * 100 + [ms] + [10] * 100)["without_freezes"]
        assert (found and found["freezes"]) == freezes

    def test_a_surface_whose_median_frame_takes_a_second_has_none(self, surface):
        assert surface([1000] * 20 + [1400])["without_freezes"] is None

    def test_what_version_0_1_folded_as_pauses_counts_as_freezes(self, report):
        capture = Capture([10] * 200, detail_ns=1).change("PRAGMA user_version = 1")
        for kind, count, measured, total_s, most_s, last in (
                ("frames", 102, 99, 0.99, 0.01, at(-10)), ("pauses", 2, 2, 5, 3, None)):
            capture.insert("minutes", kind=kind, subject=1, scope="", minute=0, count=count,
                           measured=measured, total=total_s * 1e9, most=most_s * 1e9, last=last)
        found, = report(capture)["surfaces"]
        assert (found["avg_fps"], found["frame_ms"]["max"]) == (rate([10] * 300 + [2000, 3000]),
                                                                3000)
        assert [found["without_freezes"][key] for key in ("freezes", "seconds", "avg_fps")] == [
            2, 5, 100]


def test_the_surface_with_most_frames_is_first(report):
    found = report(Capture([20] * 50).add_window([5] * 200))
    assert [(each["id"], each["frames"], each["avg_fps"]) for each in found["surfaces"]] == [
        (2, 201, 200), (1, 51, 50)]


def test_a_surface_has_its_latest_size_and_mode(report):
    capture = Capture([10] * 10)
    for ms, width, mode in (50, 1280, "mailbox"), (0, 640, "fifo"):
        capture.insert("surface_states", surface=1, time_ns=at(ms), width=width, height=720,
                       present_mode=mode)
    found, = report(capture)["surfaces"]
    assert (found["width"], found["height"], found["present_mode"]) == (1280, 720, "mailbox")


def test_presents_that_were_stored_out_of_order_are_sorted(report):
    capture = Capture([10, 20, 30]).change("UPDATE frames SET rowid = 9 WHERE rowid = 2")
    times = report(capture)["surfaces"][0]["frame_ms"]
    assert (times["p50"], times["max"]) == (20, 30)


def test_cpu_and_memory_come_from_the_samples_of_usage(report):
    capture = Capture([10] * 200)
    for second, cpu_s, rss_bytes in (0, 5, 100 * MIB), (1, 6, 300 * MIB), (2, 8, None):
        capture.insert("usage", time_ns=at(1000 * second), cpu_ns=cpu_s * 10 ** 9,
                       rss_bytes=rss_bytes)
    found = report(capture)
    assert (found["cpu_percent"], found["peak_memory_mb"]) == (150, 300)


def test_lost_events_add_up(report):
    found = report(Capture([10] * 50).add_gap(101, 109, "lost", 7).add_gap(301, 309, "lost", 5))
    assert (found["lost_events"], notes(found)) == (12, ["EVENTS_LOST"])


@pytest.mark.parametrize("times, info, codes", [
    ([10] * 50, {}, []),
    (None, {}, ["NO_FRAMES"]),
    ([], {}, ["NO_FRAME_TIMES"]),
    ([10] * 50, {"started_late": 1}, ["STARTED_LATE"]),
    ([10] * 50, {"started_late": 1, "via": "attach"}, []),
    ([10] * 50, {"counted_before": 300}, ["DESKTOP_PROGRAM"]),
    ([10] * 50, {"end_ns": None, "end_code": None}, ["RECORDER_DIED"]),
    ([10] * 50, {"end_code": "DISK_LIMIT"}, ["DISK_LIMIT"]),
    ([10] * 50, {"evidence_dropped": 3}, ["STACKS_LOST"]),
    ([10] * 50, {"evidence_dropped": None}, ["STACKS_LOST"]),
], ids=lambda value: str(value) if isinstance(value, dict) else "")
def test_a_note_says_what_a_capture_lacks(report, times, info, codes):
    assert notes(report(Capture(times, **info))) == codes


def test_a_capture_that_was_to_have_no_stacks_has_lost_none(report):
    capture = Capture([4] * 50, evidence_dropped=None)
    capture.insert("notes", code="FRAMES_ONLY", message="")
    assert notes(report(capture)) == ["FRAMES_ONLY"]
