"""The screen's refresh period and updates under weston, without logind."""
# in-guest: --device bochs-display,xres=640,yres=480,refresh_rate=100000
import signal
import subprocess

import pytest

from displays import start_weston
from flips import FLIPS_OFF_MAX, Trace, await_note, await_readings, is_counting, miscounts, readings
from rig import every, until

# Runs a command with a socket on which another process has begun to listen, as `flatpak run` does.
WITH_SOCKET = """import os, socket, sys
listener = socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
if not os.fork():
    sys.exit(listener.listen())
os.wait()
os.set_inheritable(os.dup2(listener.fileno(), 3), True)
os.execvpe(sys.argv[2], sys.argv[2:], os.environ | {
    "LISTEN_FDS": "1", "LISTEN_PID": str(os.getpid())})
"""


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


def test_a_program_has_its_screen_if_a_sandbox_made_the_socket(rig):
    path = str(rig.directory / "sandbox")
    start_weston(rig, "--modules=systemd-notify.so", shell="desktop",
                 prefix=("python3", "-c", WITH_SOCKET, path))
    program = rig.start("weston-simple-egl", env={"WAYLAND_DISPLAY": path})
    await_readings(rig, program, 2)


def test_counting_starts_once_a_failure_has_passed(rig):
    types = "/sys/kernel/btf/vmlinux"
    start_weston(rig, shell="desktop")
    subprocess.run(["busybox", "mount", "--bind", "/dev/null", types], check=True)
    try:
        program = rig.start("weston-simple-egl")
        await_note(rig, program, "will try again")
    finally:
        subprocess.run(["busybox", "umount", types], check=True)
    await_readings(rig, program, 1)


def test_a_program_on_xvfb_gets_nothing_of_the_real_screen(rig):
    start_weston(rig, shell="desktop")
    shown = rig.start("weston-simple-egl")
    await_readings(rig, shown, 1)

    rig.start_display("64x64x24")
    hidden = rig.draw("glx", "open=32x32 frames=1000000000")
    await_note(rig, hidden, "waited for none")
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
