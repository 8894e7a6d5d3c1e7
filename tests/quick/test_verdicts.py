"""What sets a program's pace, and the warnings, as docs/pace.md states them."""
import pytest

from paces import add_readings, count_times, drifting, jittery, steady
from places import DRIVER, FUTEX, NANOSLEEP, POLL, READ
from synthetic import Call, Capture, at

RUNNING = (None, ())
IN_DRIVER = ("other", ("main", DRIVER))
SLEEPING = ("sleep", ("main", "limit_rate", NANOSLEEP))
READING = ("disk", ("main", "stream", READ))
LOCKED = ("futex", ("main", "wait_for_jobs", FUTEX))

# The median of these is 60 frames a second, but most are far from it.
UNSTEADY = [13, 14, 50 / 3, 19.5, 20.5] * 50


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
    capture = Capture(steady(47, 1.7)).add_checkups([RUNNING] * checkups, busy=1)
    assert verdict(report(capture))[0] == kind


@pytest.mark.parametrize("fps", [0.5, 8, 144])
def test_a_low_rate_is_not_rounded_away(report, fps):
    capture = Capture(steady(fps, 60)).add_checkups([SLEEPING] * 300)
    assert report(capture)["verdict"]["message"] == f"It is held at {fps} fps by a frame cap."


def shares(report):
    return [(share["kind"], share["percent"]) for share in report["verdict"]["shares"]]


def percent(number):
    return pytest.approx(number, abs=5)


@pytest.mark.parametrize("times, kind", [
    (steady(60), "cap"), (steady(90), "cap"), (steady(37), "cap"), (steady(33.3), "cpu"),
    (drifting(60, 0.003), "cpu"), (drifting(60, 0.05), "cpu")],
    ids=["60", "90", "37", "no whole rate", "nearly exact", "work"])
def test_a_busy_thread_that_keeps_a_whole_rate_to_the_clock_is_a_cap(report, times, kind):
    capture = Capture(times, exact_cpu_times=1).add_checkups([RUNNING] * 20, busy=1)
    assert verdict(report(count_times(capture, running=1)))[0] == kind


@pytest.mark.parametrize("times, kind", [
    (steady(59.94), "vsync"), (steady(45), "vsync"), (jittery(83, 0.6), "vsync"),
    (drifting(60, 0.05), "gpu"), (UNSTEADY, "gpu")],
    ids=["59.94", "45", "jitter that is made up for", "jitter that adds up", "unsteady"])
def test_waiting_in_the_driver_is_vsync_only_in_step_with_a_clock(report, times, kind):
    assert verdict(report(Capture(times).add_checkups([IN_DRIVER] * 20))) == (kind, None)


@pytest.mark.parametrize("times, kind", [
    (steady(90), "vsync"), (steady(45), "vsync"), (drifting(90, 0.05), "vsync"),
    (steady(60), "gpu")], ids=["90", "45", "uneven 90", "60"])
def test_a_measured_refresh_period_decides_on_vsync(report, times, kind):
    capture = Capture(times).add_checkups([IN_DRIVER] * 20)
    add_readings(capture, "refresh_period", [1000 / 90] * 4, "eDP-1")
    assert verdict(report(capture)) == (kind, None)


def test_display_times_show_vsync_where_the_presents_are_uneven(report):
    capture = Capture(drifting(60, 0.05)).add_checkups([IN_DRIVER] * 20).change(
        "INSERT INTO frame_values (surface, time_ns, displayed_ns) SELECT 1, time_ns, "
        f"{at(50)} + rowid * 16666667 - time_ns FROM frames")
    assert verdict(report(capture)) == ("vsync", None)


@pytest.mark.parametrize("gpu_ms, kind", [(16, "gpu"), (9, "vsync")])
def test_even_frames_that_fill_the_gpu_are_not_vsync(report, gpu_ms, kind):
    capture = Capture(steady(60)).add_checkups([IN_DRIVER] * 20).change(
        "INSERT INTO frame_values (surface, time_ns, gpu_ns) "
        f"SELECT 1, time_ns, {gpu_ms}000000 FROM frames")
    assert verdict(report(capture)) == (kind, None)


def test_the_verdict_goes_by_time_and_not_by_frames(report):
    capture = Capture(steady(500, 3) + drifting(33, 0.05, 9), exact_cpu_times=1)
    capture.add_checkups([SLEEPING] * 15 + [RUNNING] * 45)
    found = report(count_times(count_times(capture, running=0.1), running=1, from_ms=3000))
    assert shares(found) == [("cpu", percent(75)), ("cap", percent(25))]
    assert verdict(found) == ("cpu", "game") and found["dips"] == []
    assert found["verdict"]["message"] == (
        "It is CPU-bound for 75% of the run and capped at 500 fps for 25%.")


def test_each_rate_is_judged_by_its_own_checkups(report):
    capture = Capture(steady(60, 7) + drifting(35, 0.05, 3))
    found = report(capture.add_checkups([SLEEPING] * 35 + [IN_DRIVER] * 15))
    assert shares(found) == [("cap", percent(70)), ("gpu", percent(30))]
    assert [share["fps"] for share in found["verdict"]["shares"]] == [pytest.approx(60), None]


def test_a_capped_game_may_wait_for_its_driver_for_longer_than_it_sleeps(report):
    capture = Capture(jittery(60, 5)).add_checkups([SLEEPING, IN_DRIVER, IN_DRIVER] * 7)
    assert shares(report(capture)) == [("cap", 100)]


def test_a_cap_that_changes_has_no_one_rate(report):
    capture = Capture(steady(60, 4) + steady(144, 3)).add_checkups([SLEEPING] * 35)
    assert "held at a changing rate by a frame cap" in report(capture)["verdict"]["message"]


@pytest.mark.parametrize("runnable, others, kind", [
    (0.5, 55, "scheduling"), (0.2, 55, "cpu"), (0.5, 2, "cpu")],
    ids=["starved", "mostly running", "behind its own threads"])
def test_waiting_for_a_cpu_is_not_being_cpu_bound(report, runnable, others, kind):
    capture = Capture(drifting(30, 0.05), exact_cpu_times=1).add_checkups([RUNNING] * 20, busy=1)
    add_readings(capture, "program_cpu", [150] * 5)
    add_readings(capture, "others_cpu", [others] * 5)
    add_readings(capture, "rival_cpu", [others] * 5, "indexer")
    found = report(count_times(capture, 1 - runnable, runnable))
    assert verdict(found) == (kind, "game")
    assert ("while indexer runs" in found["verdict"]["message"]) == (kind == "scheduling")


def test_a_cap_that_is_still_reached_holds_however_busy_the_machine(report):
    capture = Capture(steady(60) + jittery(60, 4), exact_cpu_times=1)
    capture.add_checkups([SLEEPING] * 21 + [RUNNING] * 20)
    count_times(count_times(capture, running=0.7), 0.45, 0.45, from_ms=4200)
    assert shares(report(capture)) == [("cap", 100)]


@pytest.mark.parametrize("found, expected", [
    (LOCKED, ("cpu", "worker")), (SLEEPING, ("cap", None)), (IN_DRIVER, ("gpu", None))])
def test_a_busy_thread_sets_the_pace_only_if_frames_wait_for_it(report, found, expected):
    capture = Capture(drifting(47, 0.05), exact_cpu_times=1).add_checkups([found] * 20, "worker")
    add_readings(capture, "thread_running", [99] * 5, f"{capture.thread('worker')} worker")
    assert verdict(report(count_times(capture, running=0.2))) == expected


def test_a_window_that_presents_at_once_is_never_held_by_vsync(report):
    capture = Capture(steady(60)).add_checkups([IN_DRIVER] * 20)
    capture.insert("surface_states", surface=1, time_ns=at(0), present_mode="immediate")
    assert verdict(report(capture)) == ("gpu", None)


@pytest.mark.parametrize("spin, kind", [
    (("spin", ("main", DRIVER)), "gpu"), (("clock", ("main", "limit_rate")), "cap"),
    ((None, ("main", "simulate")), "cpu")], ids=["driver", "limiter", "work"])
def test_a_thread_that_waits_by_spinning_is_not_cpu_bound(report, spin, kind):
    capture = Capture(drifting(87, 0.05), exact_cpu_times=1)
    capture.add_checkups([spin, (None, ("main", "simulate"))] * 10, busy=1)
    assert verdict(report(count_times(capture, running=1)))[0] == kind


def test_a_window_that_waits_for_the_compositor_itself_is_held_by_vsync(report):
    waiting = "compositor", ("main", Call("SDL_GL_SwapWindow", "libSDL2-2.0.so.0", "system"), POLL)
    capture = Capture(drifting(40, 0.05)).add_checkups([waiting] * 20)
    capture.insert("surface_states", surface=1, time_ns=at(0), present_mode="immediate")
    assert verdict(report(capture)) == ("vsync", None)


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


@pytest.mark.parametrize("every, is_uneven", [(3, True), (4, True), (10, False)])
def test_frequent_long_frames_are_uneven_pacing_and_no_stutters(report, every, is_uneven):
    found = report(Capture(([10] * (every - 1) + [19]) * (300 // every) + [10]))
    assert warnings(found) == ["uneven-pacing"] * is_uneven
    assert len(found["stutters"]) == (0 if is_uneven else 30)
