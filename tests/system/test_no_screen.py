"""A program on Xvfb has no screen, whatever this machine has. tests/vm/screen/ has real ones."""
import os

from rig import until


def test_a_program_on_xvfb_is_told_why_it_has_no_screen_updates(rig):
    cause = "flipped no screen" if os.path.exists("/sys/class/drm") else "has no display driver"
    program = rig.draw("glx", "open=32x32 frames=40 wait period=10000 play=100000").reach_wait()
    program.resume()

    def report():
        return next((report for report in rig.reports(program.pid)
                     if cause in report["no_screen_updates"]["message"]), None)

    assert until(report, "the reason")["screens"] == []
    assert "NO_SCREEN_UPDATES" not in rig.codes(program.pid)
