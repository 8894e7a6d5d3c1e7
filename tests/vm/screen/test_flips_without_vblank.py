"""The oldest Linux that gfxmon supports. Its driver for this card reports flips but no vertical
blanks, as NVIDIA's does."""
# in-guest: --linux 6.1
import re

import pytest

from displays import start_weston
from flips import FLIPS_OFF_MAX, Trace, await_readings, miscounts
from rig import every


def test_a_driver_without_vertical_blanks_has_a_period_and_updates(rig):
    trace = Trace()
    start_weston(rig, shell="desktop")
    program = rig.start("weston-simple-egl")
    await_readings(rig, program, 5)
    screen, = rig.report(program)["screens"]

    assert trace.times_ns("drm_vblank_event:") == []
    hertz = re.search(r"@([\d.]+).*current", (rig.directory / "weston.log").read_text())[1]
    assert screen["refresh_hz"] == pytest.approx(float(hertz), abs=0.1)
    errors = miscounts(rig, program, trace.sent_ns)
    assert every(abs(error) <= FLIPS_OFF_MAX for error in errors), errors
