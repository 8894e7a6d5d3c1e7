"""When frames were displayed on Wayland, against a program that logs the feedback that it gets."""
import time

import pytest

from interactive import DROPPED, compare, explanation, start
from rig import changed_code, every, some

MS = 10 ** 6


def is_right(frame):
    if frame.displayed_ns is None or DROPPED in (frame.displayed_ns, frame.true_displayed_ns):
        return frame.displayed_ns == frame.true_displayed_ns
    return abs(frame.displayed_ns - frame.true_displayed_ns) < MS


def assert_right(frames, count):
    assert len(frames) == count
    assert sum(map(is_right, frames)) >= 0.99 * count
    assert every(is_right(frame) for frame in frames if frame.displayed_ns is not None)


def test_with_vsync_each_frame_has_its_time(manual):
    report, lines = manual.profile(*"interactive wayland window feedback frames=30".split())
    frames = compare(lines, report["path"])
    assert_right(frames, 30)
    assert some(frame for frame in frames if frame.displayed_ns > 0)


@pytest.mark.parametrize("program", [
    "interactive", pytest.param("interactive32", marks=pytest.mark.slow)])
def test_two_windows_without_vsync_have_displayed_and_dropped_frames(manual, program):
    program = start(manual, "wayland window window interval=0 nap=1000 frames=5 wait feedback "
                    "frames=200", program).reach_wait()
    report = manual.profile_rest(program)
    frames = compare(program.lines, report["path"])
    assert_right(frames, 400)
    assert {frame.displayed_ns == DROPPED for frame in frames} == {True, False}


def test_a_late_attach_finds_the_clock_from_its_times(manual):
    """Headless Weston has CLOCK_MONOTONIC_RAW. Where that is only a little behind CLOCK_MONOTONIC,
    its times can fit both, and then no frame may have one."""
    program = start(manual, "wayland window feedback frames=5 wait frames=30").reach_wait()
    report = manual.profile_rest(program)
    frames = compare(program.lines, report["path"])
    apart_ns = abs(time.monotonic_ns() - time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW))
    if 0.4 * MS < apart_ns < 50 * MS and every(frame.displayed_ns is None for frame in frames):
        assert "which clock" in explanation(report["path"], "NO_DISPLAY_TIMES")
    else:
        assert_right(frames, 30)


def test_without_feedback_the_capture_says_so(manual):
    report, lines = manual.profile(*"interactive wayland window frames=5".split())
    assert every(frame.displayed_ns is None for frame in compare(lines, report["path"]))
    assert "nor its driver asks" in explanation(report["path"], "NO_DISPLAY_TIMES")


def test_only_a_profile_probes_the_library(rig):
    program = start(rig, "wayland window interval=0 feedback frames=40 wait").reach_wait()
    assert rig.report(program)["frames"] == 40
    assert "libwayland-client" not in changed_code(program.pid)

    rig.cli("attach", program.pid, "--background")
    assert {"libwayland-client", "libX11"} & changed_code(program.pid) == {"libwayland-client"}
    rig.cli("detach", program.pid)
    assert "libwayland-client" not in changed_code(program.pid)
