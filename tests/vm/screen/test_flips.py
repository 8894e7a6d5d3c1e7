"""The screen's refresh period and updates under weston, without logind."""
# in-guest: --device bochs-display,xres=640,yres=480,refresh_rate=100000
import signal

import pytest

from displays import start_weston
from flips import FLIPS_OFF_MAX, Trace, await_note, await_readings, is_counting, miscounts, readings
from rig import every, until


@pytest.mark.parametrize("command", ["weston-simple-egl", "glxgears -geometry 64x64"])
def test_weston_flips_for_a_wayland_and_an_xwayland_program(rig, command):
    trace = Trace()
    start_weston(rig, "--xwayland", shell="desktop")
    program = rig.start(*command.split())
    await_readings(rig, program, 6)
    report = rig.report(program)

    screen, = report["screens"]
    assert (screen["name"], screen["variable_refresh"]) == ("Virtual-1", False)
    assert screen["refresh_ms"] == pytest.approx(trace.period_ms(), abs=0.001)
    assert report["no_screen_updates"] is None
    errors = miscounts(rig, program, trace.sent_ns)
    assert every(abs(error) <= FLIPS_OFF_MAX for error in errors), errors


def test_each_card_has_its_own_screen(rig):
    start_weston(rig, "--drm-device=card0", "--additional-devices=card1",
                 config="[output]\nname=Virtual-2\napp-ids=org.freedesktop.weston.simple-shm\n")
    rig.start("weston-simple-shm")
    program = rig.start("weston-simple-egl")
    await_readings(rig, program, 8)

    screens = rig.report(program)["screens"]
    assert [(screen["name"], round(screen["refresh_hz"])) for screen in screens] == [
        ("Virtual-1", 75), ("Virtual-2", 100)]
    assert every(screen["updates_per_s"] for screen in screens)


def test_a_program_on_xvfb_gets_nothing_of_the_real_screen(rig):
    start_weston(rig, shell="desktop")
    shown = rig.start("weston-simple-egl")
    await_readings(rig, shown, 1)

    rig.start_display("64x64x24")
    hidden = rig.draw("glx", "open=32x32 frames=1000000000")
    await_note(rig, hidden, "flipped no screen")
    await_readings(rig, shown, len(readings(rig, shown)) + 3)
    assert rig.report(hidden)["screens"] == []


def test_without_logind_another_users_server_tells_nothing(rig):
    start_weston(rig, shell="desktop")
    program = rig.start("weston-simple-egl", user="games")
    await_note(rig, program, "runs as another user")
    assert rig.report(program, user="games")["screens"] == []


def test_counting_stops_while_the_program_does_not_draw(rig):
    trace = Trace()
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
