"""Crashes, hangs and blanks between windows, as docs/stutters.md states them."""
import signal

import pytest
from pytest import approx

from engine import chain
from places import DRIVER, FUTEX, NANOSLEEP, POLL, WAYLAND, X_INPUT
from synthetic import Capture, at, runs, waits, waits_for

PLAY = [10] * 200
PLAY_MS = sum(PLAY)
CRASH, TERMINATED, EXITED = {"exit_signal": 11}, {"exit_signal": 15}, {"exit_status": 0}

WORKING = runs(900, "main", "rebuild_navmesh")
SLEEPING = waits(900, "sleep", "main", "await_server", NANOSLEEP)
POLLING = waits(900, "poll", "main", "event_loop", POLL)


def silent(seconds, *activities, times=PLAY, **info):
    """A program that ends so long after its last frame, and was seen to do this meanwhile."""
    capture = Capture(times, **info).end(sum(times) + 1000 * seconds)
    return capture.add_stall(len(times) + 1, *activities) if activities else capture


@pytest.mark.parametrize("name, crashed", [
    ("SIGSEGV", True), ("SIGABRT", True), ("SIGKILL", True), ("SIGINT", False), ("SIGTERM", False),
    ("SIGHUP", False)])
def test_any_signal_is_a_crash_but_those_that_ask_to_end(report, name, crashed):
    number = signal.Signals[name].value
    found = report(Capture(PLAY, exit_signal=number))
    assert (found["exit"], found["crashed"]) == ({"status": None, "signal": number}, crashed)


def test_a_failing_status_is_no_crash(report):
    found = report(Capture(PLAY, exit_status=7))
    assert (found["exit"], found["crashed"]) == ({"status": 7, "signal": None}, False)


def test_a_program_that_outlives_its_capture_has_no_exit(report):
    found = report(Capture(PLAY, end_code="DETACHED", exit_ns=None, exit_status=None))
    assert found["exit"] == {"status": None, "signal": None}


@pytest.mark.parametrize("ending, seconds, hung", [
    (CRASH, 0.99, False), (CRASH, 1, True), (TERMINATED, 1, True), ({"exit_signal": 9}, 1, True),
    (EXITED, 9.99, False), (EXITED, 10, True), ({"exit_status": 1}, 5, False)], ids=str)
def test_a_hang_takes_1_s_before_a_signal_and_10_s_before_an_exit(report, ending, seconds, hung):
    found = report(silent(seconds, WORKING, **ending))
    assert (bool(found["hang"]), found["after_last_frame_s"]) == (hung, approx(seconds))


@pytest.mark.parametrize("seconds, hung", [(1.9, False), (2.1, True)])
def test_a_hang_takes_four_of_the_usual_frames(report, seconds, hung):
    assert bool(report(silent(seconds, times=[500] * 20, **CRASH))["hang"]) == hung


def test_a_hang_has_a_cause_like_a_stutter(report):
    deadlock = waits_for("loader", ("main", "wait_for_assets", FUTEX), SLEEPING)
    hang = report(silent(3, deadlock, **CRASH))["hang"]
    assert chain(hang) == [("lock", "wait_for_assets"), ("sleep", "await_server")]
    assert [hang[key] for key in ("frame", "start_s", "duration_ms", "seen_ms")] == [
        201, 2, 3000, 900]


@pytest.mark.parametrize("activity, ending, hung", [
    pytest.param(waits(900, "poll", "main", X_INPUT, POLL), CRASH, False, id="input"),
    pytest.param(waits(900, "poll", "main", DRIVER, WAYLAND, POLL), CRASH, False, id="compositor"),
    pytest.param(POLLING, TERMINATED, False, id="an event loop"),
    pytest.param(POLLING, CRASH, True, id="an event loop and a crash"),
    pytest.param(waits(900, "poll", "main", DRIVER, POLL), TERMINATED, True, id="the driver"),
    pytest.param(SLEEPING, TERMINATED, True, id="a sleep"),
])
def test_where_the_program_waited_decides(report, activity, ending, hung):
    assert bool(report(silent(30, activity, **ending))["hang"]) == hung


@pytest.mark.parametrize("ending, hung", [(EXITED, False), (TERMINATED, True)], ids=str)
def test_without_evidence_it_takes_a_signal(report, ending, hung):
    assert bool(report(silent(30, **ending))["hang"]) == hung


@pytest.mark.parametrize("activity, hung", [(SLEEPING, False), (WORKING, True)],
                         ids=["sleeping", "working"])
def test_a_desktop_program_hangs_only_if_it_keeps_running(report, activity, hung):
    assert bool(report(silent(30, activity, counted_before=300, **TERMINATED))["hang"]) == hung


@pytest.mark.parametrize("silences, hung", [(2, True), (3, False)])
def test_three_earlier_silences_in_the_same_place_are_a_habit(report, silences, hung):
    capture = silent(30, SLEEPING, times=([10] * 99 + [1500]) * silences + PLAY, **TERMINATED)
    for number in range(1, silences + 1):
        capture.add_stall(100 * number, SLEEPING)
    assert bool(report(capture)["hang"]) == hung


@pytest.mark.parametrize("closed_s, hung", [(9.9, False), (10.1, True), (-1, True)])
def test_a_program_that_closes_its_window_within_ten_seconds_has_not_hung(report, closed_s, hung):
    capture = silent(60, WORKING, closed_ns=at(PLAY_MS + 1000 * closed_s), **CRASH)
    assert bool(report(capture)["hang"]) == hung


@pytest.mark.parametrize("gap_ms, expected_ms", [(25000, 5000), (29500, None)])
def test_gaps_are_taken_off_a_hang(report, gap_ms, expected_ms):
    hang = report(silent(30, **CRASH).add_gap(PLAY_MS + 100, PLAY_MS + 100 + gap_ms))["hang"]
    assert (hang and hang["duration_ms"]) == expected_ms


def test_a_stop_that_has_not_ended_is_no_hang(report):
    assert report(silent(30, stopped_ns=at(PLAY_MS + 100), exit_signal=9))["hang"] is None


def test_the_time_of_a_core_dump_is_no_hang(report):
    assert report(silent(30, **CRASH).describe(exit_ns=at(PLAY_MS + 100)))["hang"] is None


def test_a_part_that_ends_early_has_no_hang(report):
    assert report(silent(30, **CRASH), "--to", 20)["hang"] is None


@pytest.mark.parametrize("second_from_ms, gap, blank_s", [
    (3500, None, 1.5), (1000, None, 0), (5000, (2100, 4100), 1)],
    ids=["one after the other", "side by side", "with a gap"])
def test_the_time_between_two_windows_is_no_frame_of_either(report, second_from_ms, gap, blank_s):
    capture = Capture(PLAY).add_window(PLAY, second_from_ms)
    found = report(capture.add_gap(*gap) if gap else capture)
    assert (found["between_windows_s"], found["stutters"]) == (blank_s, [])
    assert [surface["frame_ms"]["max"] for surface in found["surfaces"]] == [10, 10]
