"""Display times on a Weston that drives a screen, where a recent Mesa asks for the feedback by
itself, or commits for GL through Zink. The truth is libwayland's own trace of the protocol."""
import re

import pytest

from displays import start_weston
from interactive import DROPPED, recorded

MESSAGE = re.compile(r"(\w+)#(\d+)\.(\w+)\((.*)\)$")


def traced_outcomes(trace):
    """For each buffer that was committed: when it was displayed, DROPPED, or None."""
    outcomes, asked, frame_of, has_buffer = [], [], {}, False
    for interface, number, name, arguments in (
            found.groups() for line in trace.splitlines()
            if "] discarded" not in line and (found := MESSAGE.search(line))):
        if name == "feedback":
            asked.append(arguments.rpartition("#")[2])
        elif (interface, name) == ("wl_surface", "attach"):
            has_buffer = True
        elif (interface, name) == ("wl_surface", "commit") and has_buffer:
            frame_of.update(dict.fromkeys(asked, len(outcomes)))
            outcomes.append(None)
            asked, has_buffer = [], False
        elif name == "presented":
            seconds, nanoseconds = map(int, arguments.split(",")[1:3])
            outcomes[frame_of[number]] = seconds * 10 ** 9 + nanoseconds
        elif name == "discarded":
            outcomes[frame_of[number]] = DROPPED
    return outcomes


@pytest.mark.parametrize("command", [
    "vkcube --wsi wayland --c 60 --width 64 --height 64",
    "env MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink "
    "interactive wayland window feedback frames=60"])
def test_each_frame_has_the_outcome_that_the_compositor_sent(rig, command):
    start_weston(rig, shell="desktop")
    result = rig.try_cli("run", "--env", "WAYLAND_DEBUG=client", *command.split())
    assert result.returncode == 0, result.stderr
    measured = [outcome for _, outcome, _ in recorded(rig.json("report", "last")["path"])]
    assert sum(map(bool, measured)) >= 50
    assert measured == traced_outcomes(result.stderr)
