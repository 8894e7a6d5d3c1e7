"""The screen's refresh period and updates under Xorg, with Mesa's paths for hardware."""
# in-guest: --virgl
import pytest

from displays import start_xorg
from flips import FLIPS_OFF_MAX, Trace, await_readings, miscounts
from rig import every


def test_xorg_flips_for_a_program_that_fills_the_screen(rig):
    trace = Trace()
    start_xorg(rig)
    program = rig.start("glxgears", "-fullscreen")
    await_readings(rig, program, 6)

    screen, = rig.report(program)["screens"]
    assert screen["refresh_ms"] == pytest.approx(trace.period_ms(), abs=0.001)

    # A flip that is asked for at the end of one second is done in the next.
    errors = miscounts(rig, program, lambda: trace.times_ns("page_flip"))
    assert every(abs(error) <= FLIPS_OFF_MAX + 1 for error in errors), errors


def test_a_window_that_xorg_copies_has_a_refresh_period_but_no_updates(rig):
    trace = Trace()
    start_xorg(rig)
    program = rig.start("glxgears")
    await_readings(rig, program, 3, "refresh_period")
    report = rig.report(program)

    assert trace.sent_ns() and not trace.times_ns("page_flip")
    screen, = report["screens"]
    assert screen["refresh_ms"] == pytest.approx(trace.period_ms(), abs=0.001)
    assert screen["updates_per_s"] is None
    assert "flipped no screen" in report["no_screen_updates"]["message"]
