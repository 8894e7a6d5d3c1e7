# in-guest: --virgl --systemd
"""When each frame was displayed, on the real Xorg and through Mesa's code for GPUs. The truth is
what the server tells the program's own driver."""
import os
import subprocess
from pathlib import Path

import pytest

from displays import start_weston, start_xorg
from presenting import recorded_fates, why_no_fates
from rig import BUILD, SOURCE, Rig, until

FRAMES = 200

# Under emulation, the helper takes so many frames at most to connect to the server.
CONNECTING = 20

# The program goes on for so many frames, as dropped ones are reported out of order.
SPARE = 20


def run(rig: Rig, command: str, frames: int) -> tuple[list[str], list[str | None], str]:
    """Gives the recorded and the true fate of each frame, and the capture's note."""
    report, lines = rig.profile("--env", f"LD_PRELOAD={BUILD}/workloads/libcompletions.so",
                                "--env", f"LAST_FRAME={frames + SPARE}", *command.split())
    truth = {int(words[1]): words[2] for words in map(str.split, lines)
             if words[:1] == ["completed"]}
    recorded, = recorded_fates(report["path"])
    assert not report["started_late"]

    # A server that has fallen behind can name a blank from before the present, which is no time.
    for serial, (time_ns, _) in enumerate(recorded, 1):
        if truth.get(serial, "").isdigit() and int(truth[serial]) < time_ns:
            truth[serial] = "None"
    return ([str(fate) for _, fate in recorded[:frames]],
            [truth.get(serial) for serial in range(1, frames + 1)], why_no_fates(report["path"]))


@pytest.mark.parametrize("command", [
    "glxgears -geometry 64x64",
    "glxgears -geometry 640x480+0+0",  # The server flips a window that fills the screen.
    "draw-egl open frames=1000",
    "vkcube --width 32 --height 32",
    "vkcube --width 32 --height 32 --present_mode 1",
])
def test_each_frame_has_its_true_fate(rig, command):
    start_xorg(rig)
    if "vkcube" in command:
        rig.cli("run", *command.split(), "--c", 1)  # The first sight of a driver takes too long.
    recorded, truth, note = run(rig, command, FRAMES)
    pairs = list(zip(recorded, truth, strict=True))
    right = sum(fate == true for fate, true in pairs)
    print(f"{command}: {right} of {FRAMES} are right, with {recorded.count('dropped')} drops",
          [(number, *pair) for number, pair in enumerate(pairs) if pair[0] != pair[1]])
    assert [pair for pair in pairs if pair[0] not in ("None", pair[1])] == []
    assert recorded[CONNECTING:] == truth[CONNECTING:], note


def test_without_vsync_there_are_no_times(rig):
    start_xorg(rig)
    recorded, _, note = run(rig, "draw-glx open interval=0 frames=1000", 20)
    assert set(recorded) == {"None"} and "vsync" in note


def test_on_xwayland_there_are_no_times(rig):
    start_weston(rig, "--xwayland")
    log = rig.directory / "weston.log"
    until(lambda: "listening on display" in log.read_text(), "Xwayland's socket")
    rig.env["DISPLAY"] = log.read_text().partition("listening on display")[2].split()[0]
    recorded, _, note = run(rig, "glxgears", 20)
    assert set(recorded) == {"None"} and "Xwayland" in note


def test_the_helper_reaches_the_server_from_the_services_sandbox(machine):
    with Rig(machine) as rig:
        rig.start_bus()
        start_xorg(rig)
        unit = (SOURCE / "systemd/gfxmond.service.in").read_text()
        Path("/run/systemd/system/gfxmond.service").write_text(unit.replace(
            "@PRIVATEDIR@/gfxmond", f"{rig.bin}/gfxmond --only-tree {os.getpid()}\n"
            f"Environment=DBUS_SYSTEM_BUS_ADDRESS={rig.env['DBUS_SYSTEM_BUS_ADDRESS']}"))
        subprocess.run(["systemctl", "start", "gfxmond"], check=True)
        recorded, truth, note = run(rig, "glxgears -geometry 64x64", 2 * CONNECTING)
        subprocess.run(["systemctl", "stop", "gfxmond"], check=True)
    assert recorded[CONNECTING:] == truth[CONNECTING:], note
