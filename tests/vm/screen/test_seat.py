"""Screens under logind, with two cards. Weston goes on flipping here whichever session is active,
so only gfxmon's own rule keeps a capture from another user's time on the screen."""
# in-guest: --systemd --device bochs-display,xres=640,yres=480,refresh_rate=100000
import subprocess
import time
from pathlib import Path

import pytest

from displays import start_weston
from flips import Trace, await_note, await_readings, readings
from rig import every, until


def log_in(user, terminal):
    """Returns once that user's new session is the active one."""
    subprocess.run(["systemd-run", "--quiet", "--uid", user, "-p", "PAMName=login", "-p",
                    f"TTYPath=/dev/tty{terminal}", "-p", "StandardInput=tty", "sleep", "infinity"],
                   check=True)
    activate(user, terminal)


def activate(user, terminal):
    subprocess.run(["chvt", str(terminal)], check=True)
    uid = subprocess.check_output(["id", "-u", user], text=True)
    until(lambda: f"ACTIVE_UID={uid}" in Path("/run/systemd/seats/seat0").read_text(), "the session")


def test_a_screen_counts_only_while_the_captures_user_is_active(rig):
    trace = Trace()
    start_weston(rig)
    log_in("games", 2)
    log_in("man", 3)
    program = rig.start("weston-simple-egl", user="games", stderr=subprocess.DEVNULL)
    await_note(rig, program, "did not have the active session")
    assert readings(rig, program, "refresh_period") == []

    activate("games", 2)
    await_readings(rig, program, 3)

    activate("man", 3)
    left_ns = time.monotonic_ns()
    until(lambda: trace.sent_ns()[-1] > left_ns + 4e9, "more flips")
    back_ns = time.monotonic_ns()
    activate("games", 2)
    until(lambda: readings(rig, program)[-1][0] > back_ns, "a reading after the return")

    assert every(end < left_ns or end - 1e9 > back_ns
                 for end, _ in readings(rig, program, "refresh_period"))


def test_each_card_has_its_own_screen(rig):
    start_weston(rig, "--drm-device=card0", "--additional-devices=card1", shell="desktop")
    log_in("games", 4)
    program = rig.start("weston-simple-egl", user="games", stderr=subprocess.DEVNULL)
    await_readings(rig, program, 2)

    # A new wallpaper makes weston flip both screens.
    def names():
        rig.start("weston-simple-shm")
        return {screen["name"] for screen in rig.report(program, user="games")["screens"]}
    until(lambda: len(names()) == 2, "both screens")
    print(rig.cli("report", user="games"))
