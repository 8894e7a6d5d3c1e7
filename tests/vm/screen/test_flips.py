"""The screen's refresh period and updates, under weston and Xorg, and without logind."""
# in-guest: --virgl
import signal
import subprocess

import pytest

from displays import start_weston, start_xorg
from flips import FLIPS_OFF_MAX, Trace, await_note, await_readings, is_counting, miscounts, readings
from rig import every, until

SOFTWARE = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "softpipe"}


@pytest.fixture
def trace():
    return Trace()


def finish(rig, program, **options):
    program.terminate()
    program.wait()
    print(rig.cli("report", rig.report(program, **options)["path"], **options).split("Surface")[0])
    return rig.report(program, **options)


@pytest.mark.parametrize("command", ["weston-simple-egl", "glxgears"])
def test_weston_flips_for_a_wayland_and_an_xwayland_program(rig, trace, command):
    start_weston(rig, "--xwayland")
    program = rig.start(command, env={"DISPLAY": ":0"})
    await_readings(rig, program, 6)
    report = finish(rig, program)

    screen, = report["screens"]
    assert (screen["name"], screen["variable_refresh"]) == ("Virtual-1", False)
    assert screen["refresh_ms"] == pytest.approx(trace.period_ms(), abs=0.001)
    assert report["no_screen_updates"] is None
    errors = miscounts(rig, program, trace.sent_ns())
    assert every(abs(error) <= FLIPS_OFF_MAX for error in errors), errors


def test_xorg_flips_for_a_program_that_fills_the_screen(rig, trace):
    start_xorg(rig)
    program = rig.start("glxgears", "-fullscreen")
    await_readings(rig, program, 6)

    screen, = finish(rig, program)["screens"]
    assert screen["refresh_ms"] == pytest.approx(trace.period_ms(), abs=0.001)

    # A flip that is asked for at the end of one second is done in the next.
    errors = miscounts(rig, program, trace.times_ns("page_flip"))
    assert every(abs(error) <= FLIPS_OFF_MAX + 1 for error in errors), errors


def test_a_window_that_xorg_copies_has_a_refresh_period_but_no_updates(rig, trace):
    start_xorg(rig)
    program = rig.start("glxgears")
    await_readings(rig, program, 3, "refresh_period")
    report = finish(rig, program)

    assert trace.sent_ns() and not trace.times_ns("page_flip")
    screen, = report["screens"]
    assert screen["refresh_ms"] == pytest.approx(trace.period_ms(), abs=0.001)
    assert screen["updates_per_s"] is None
    assert "flipped no screen" in report["no_screen_updates"]["message"]


def test_a_program_on_xvfb_gets_nothing_of_the_real_screen(rig):
    start_weston(rig)
    shown = rig.start("weston-simple-egl")
    await_readings(rig, shown, 1)

    rig.start_display("64x64x24")
    hidden = rig.start("glxgears", env=SOFTWARE, stderr=subprocess.DEVNULL)
    await_note(rig, hidden, "flipped no screen")
    await_readings(rig, shown, len(readings(rig, shown)) + 3)
    assert finish(rig, hidden)["screens"] == []


def test_without_logind_another_users_server_tells_nothing(rig):
    start_weston(rig)
    program = rig.start("weston-simple-egl", user="games", env=SOFTWARE, stderr=subprocess.DEVNULL)
    await_note(rig, program, "runs as another user")
    assert finish(rig, program, user="games")["screens"] == []


def test_counting_stops_while_the_program_does_not_draw(rig, trace):
    start_weston(rig, shell="desktop")
    rig.start("weston-simple-shm")
    program = rig.start("weston-simple-egl")
    await_readings(rig, program, 1)
    assert is_counting()

    program.send_signal(signal.SIGSTOP)
    until(lambda: not is_counting(), "the end of the counting")
    before = readings(rig, program)
    flips = trace.sent_ns()
    assert flips[-1] - before[-1][0] > 3e9

    program.send_signal(signal.SIGCONT)
    await_readings(rig, program, len(before) + 1)
    assert readings(rig, program)[len(before)][0] > flips[-1]
