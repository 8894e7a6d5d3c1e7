"""What sets a program's pace, and the warnings, as docs/stutters.md states them."""
import pytest

from places import DRIVER, FUTEX, NANOSLEEP, READ
from synthetic import Call, Capture, at, runs

RUNNING = (None, ())
IN_DRIVER = ("other", ("main", DRIVER))
SLEEPING = ("sleep", ("main", "limit_rate", NANOSLEEP))
READING = ("disk", ("main", "stream", READ))
LOCKED = ("futex", ("main", "wait_for_jobs", FUTEX))

# The median of these is 60 frames a second, but most are far from it.
UNSTEADY = [13, 14, 50 / 3, 19.5, 20.5] * 50


def steady(fps):
    return [1000 / fps] * round(4.2 * fps)


def using(capture, cores):
    for second in range(5):
        capture.insert("usage", time_ns=at(1000 * second), cpu_ns=round(cores * second * 1e9))
    return capture


def verdict(report):
    return report["verdict"]["kind"], report["verdict"]["thread"]


@pytest.mark.parametrize("busy, expected", [(0.86, ("cpu", "physics")), (0.84, ("unknown", None))])
def test_a_thread_that_is_busy_85_percent_of_the_time_sets_the_pace(report, busy, expected):
    capture = Capture(steady(47)).add_checkups([RUNNING] * 20, "physics", busy)
    assert verdict(report(capture)) == expected


@pytest.mark.parametrize("checkups, kind", [(8, "cpu"), (7, "unknown")])
def test_a_verdict_takes_eight_checkups(report, checkups, kind):
    capture = Capture(steady(47)).add_checkups([RUNNING] * checkups, busy=1)
    assert verdict(report(capture))[0] == kind


@pytest.mark.parametrize("fps, kind", [
    (30, "cap"), (60, "cap"), (144, "cap"), (240, "cap"), (61, "cpu"), (75, "cpu")])
def test_spinning_at_exactly_a_usual_limit_is_a_cap(report, fps, kind):
    assert verdict(report(Capture(steady(fps)).add_checkups([RUNNING] * 20, busy=1)))[0] == kind


@pytest.mark.parametrize("times, kind", [
    (steady(60), "vsync"), (steady(59.94), "vsync"), (steady(75), "vsync"), (steady(47), "gpu"),
    (UNSTEADY, "gpu")], ids=["60", "59.94", "75", "47", "unsteady"])
def test_waiting_in_the_driver_is_vsync_only_at_a_refresh_rate(report, times, kind):
    assert verdict(report(Capture(times).add_checkups([IN_DRIVER] * 20))) == (kind, None)


@pytest.mark.parametrize("percent, kind", [(71, "vsync"), (69, "gpu")])
def test_vsync_takes_70_percent_of_the_frames_at_the_refresh_rate(report, percent, kind):
    times = ([1000 / 60] * percent + [20] * (100 - percent)) * 3
    assert verdict(report(Capture(times).add_checkups([IN_DRIVER] * 20))) == (kind, None)


def test_a_window_that_presents_at_once_is_never_held_by_vsync(report):
    capture = Capture(steady(60)).add_checkups([IN_DRIVER] * 20)
    capture.insert("surface_states", surface=1, time_ns=at(0), present_mode="immediate")
    assert verdict(report(capture)) == ("gpu", None)


def test_the_busy_threads_of_a_software_driver_stand_for_the_gpu(report):
    capture = Capture(steady(47)).add_checkups([RUNNING] * 20, "llvmpipe-0", busy=0.95)
    assert verdict(report(capture)) == ("gpu", None)


@pytest.mark.parametrize("reads, busy, kind", [(8, 0.1, "io"), (11, 0.95, "io"), (9, 0.95, "cpu")])
def test_a_busy_thread_is_held_by_io_only_if_it_mostly_reads(report, reads, busy, kind):
    found = [READING] * reads + [RUNNING] * (20 - reads)
    assert verdict(report(Capture(steady(47)).add_checkups(found, busy=busy)))[0] == kind


@pytest.mark.parametrize("times, kind", [(steady(47), "cap"), (UNSTEADY, "unknown")],
                         ids=["steady", "unsteady"])
def test_sleeping_is_a_cap_if_the_frames_are_steady(report, times, kind):
    assert verdict(report(Capture(times).add_checkups([SLEEPING] * 20))) == (kind, None)


@pytest.mark.parametrize("cores, kind", [(0.69, "cap"), (0.71, "unknown")])
def test_waiting_for_its_threads_is_a_cap_under_70_percent_of_a_core(report, cores, kind):
    capture = using(Capture(steady(47)).add_checkups([LOCKED] * 20), cores)
    assert verdict(report(capture)) == (kind, None)


def test_checkups_after_the_last_frame_do_not_count(report):
    capture = Capture(steady(47)).add_checkups([SLEEPING] * 20 + [READING] * 60).end(16000)
    assert verdict(report(capture)) == ("cap", None)


def warnings(report):
    return [warning["kind"] for warning in report["warnings"]]


@pytest.mark.parametrize("pressure, kind", [
    ("swapping", "swapping"), ("thermal", "thermal-throttling"), ("quota", "quota-throttling")])
def test_pressure_is_warned_of_with_its_seconds(report, pressure, kind):
    capture = Capture(steady(60))
    for second in 1, 2, 4:
        capture.insert("pressure", time_ns=at(1000 * second), kind=pressure)
    warning, = report(capture)["warnings"]
    assert warning["kind"] == kind and "3 s" in warning["message"]


@pytest.mark.parametrize("module, expected", [
    ("swrast_dri.so", ["software-rendering"]), ("libvulkan_lvp.so", ["software-rendering"]),
    ("radeonsi_dri.so", [])])
def test_a_software_driver_on_a_stack_is_warned_of(report, module, expected):
    capture = Capture(steady(60))
    capture.add_activities("game", 0, runs(10, "main", Call("draw", module, "driver")))
    assert warnings(report(capture)) == expected


@pytest.mark.parametrize("every, is_uneven", [(3, True), (4, True), (10, False)])
def test_frequent_long_frames_are_uneven_pacing_and_no_stutters(report, every, is_uneven):
    found = report(Capture(([10] * (every - 1) + [19]) * (300 // every) + [10]))
    assert warnings(found) == ["uneven-pacing"] * is_uneven
    assert len(found["stutters"]) == (0 if is_uneven else 30)
