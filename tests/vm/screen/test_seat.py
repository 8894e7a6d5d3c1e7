"""Screens under logind. Weston goes on flipping here whichever session is active,
so only gfxmon's own rule keeps a capture from another user's time on the screen."""
# in-guest: --systemd
import subprocess
import time
from pathlib import Path

import pytest

from displays import start_weston
from flips import Trace, await_note, await_readings, readings
from rig import SOURCE, Rig, every, until


def log_in(user, terminal):
    """Returns once the new session is active. On terminals 1 to 6 a getty would end it."""
    subprocess.run(["systemd-run", "--quiet", "--uid", user, "-p", "PAMName=login", "-p",
                    f"TTYPath=/dev/tty{terminal}", "-p", "StandardInput=tty", "sleep", "infinity"],
                   check=True)
    activate(user, terminal)


def activate(user, terminal):
    subprocess.run(["chvt", str(terminal)], check=True)
    uid = subprocess.check_output(["id", "-u", user], text=True)
    seat = Path("/run/systemd/seats/seat0")
    until(lambda: f"ACTIVE_UID={uid}" in seat.read_text(), "the session")


@pytest.fixture
def rig(machine):
    """A daemon in the service's sandbox, which must not hide the seats or the cards."""
    unit = (SOURCE / "systemd/gfxmond.service.in").read_text()
    with Rig(machine) as rig:
        rig.start_bus()
        Path("/run/systemd/system/monitor.service").write_text("\n".join([
            "[Service]", f"ExecStart={rig.bin}/{' '.join(map(str, rig.daemon_command()))}",
            f"Environment=DBUS_SYSTEM_BUS_ADDRESS={rig.env['DBUS_SYSTEM_BUS_ADDRESS']}",
            f"ReadWritePaths={rig.directory}",
            unit[unit.index("CapabilityBoundingSet"):unit.index("[Install]")]]))
        subprocess.run(["systemctl", "start", "monitor"], check=True)
        until(lambda: rig.try_cli("status").returncode == 0, "the daemon")
        yield rig
        subprocess.run(["systemctl", "stop", "monitor"], check=True)


def test_a_screen_counts_only_while_the_captures_user_is_active(rig):
    trace = Trace()
    start_weston(rig, shell="desktop")
    log_in("games", 8)
    log_in("man", 9)
    program = rig.start("weston-simple-egl", user="games")
    await_note(rig, program, "did not have the active session")
    assert readings(rig, program, "refresh_period") == []

    activate("games", 8)
    await_readings(rig, program, 3)

    activate("man", 9)
    left_ns = time.monotonic_ns()
    until(lambda: trace.sent_ns()[-1] > left_ns + 4e9, "more flips")
    back_ns = time.monotonic_ns()
    activate("games", 8)
    until(lambda: readings(rig, program)[-1][0] > back_ns, "a reading after the return")

    assert every(end < left_ns or end - 1e9 > back_ns
                 for end, _ in readings(rig, program, "refresh_period"))
