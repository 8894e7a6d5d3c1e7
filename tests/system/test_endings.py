"""How a program ended, and whether it hung before that."""
import signal

import pytest

from rig import change, proc_status, until

PLAY = "open play=100"


def text_and_page(rig, report):
    return rig.cli("report", report["path"]), rig.cli("report", report["path"], "--html", "-")


@pytest.mark.parametrize("step, function", [
    ("burn=3000", "rebuild_navmesh"), ("nap=1400", "await_server")])
def test_a_hang_before_a_crash_has_its_function_and_stack(rig, step, function):
    """The shorter hang ends before the watchdog would close its stall."""
    report = rig.report(rig.draw("egl", f"{PLAY} {step} signal=11").finish(-signal.SIGSEGV))
    hang = report["hang"]
    assert report["exit"] == {"status": None, "signal": 11}
    assert (hang["function"], hang["frame"], hang["stack"][-1]) == (function, 100, "_start")
    assert hang["cause"] in (("cpu", "scheduling") if "burn" in step else ("sleep",))
    assert hang["duration_ms"] >= int(step.partition("=")[2])
    for text in text_and_page(rig, report):
        assert "crashed with signal 11 (SIGSEGV)" in text and "Hang: " in text
        assert "After frame 99 it drew nothing for " in text and function in text


def test_a_hang_shows_while_it_lasts_and_sigterm_is_no_crash(rig):
    program = rig.draw("egl", f"{PLAY} nap=600000")
    until(lambda: [each for each in rig.reports(program.pid) if each["hang"]], "the hang")
    program.terminate()
    report = rig.report(program.finish(-signal.SIGTERM))
    assert (report["hang"]["function"], report["exit"]["signal"]) == ("await_server", 15)
    for text in text_and_page(rig, report):
        assert "was ended by signal 15 (SIGTERM)" in text and "crashed" not in text


def test_a_program_that_is_ended_while_it_waits_for_input_has_not_hung(rig):
    program = rig.draw("glx", f"{PLAY} plant=input stall=600000 every=1 play=1")
    until(lambda: [each for each in rig.reports(program.pid)
                   if (each["after_last_frame_s"] or 0) > 1.5], "the silence")
    program.terminate()
    assert rig.report(program.finish(-signal.SIGTERM))["hang"] is None


def test_a_program_that_is_killed_while_it_is_stopped_has_not_hung(rig):
    program = rig.draw("egl", f"{PLAY} signal=19")
    until(lambda: proc_status(program.pid)["State"].startswith("T"), "the stop")
    stopped_s = until(lambda: rig.reports(program.pid), "the capture")[0]["duration_s"]
    until(lambda: rig.report(program)["duration_s"] > stopped_s + 2.5, "two more samples")
    program.kill()
    report = rig.report(program.finish(-signal.SIGKILL))
    assert (report["exit"]["signal"], report["hang"]) == (9, None)


@pytest.mark.parametrize("steps, status", [("burn=1500", 0), ("nap=1200 exit=7", 7)])
def test_an_exit_has_its_status_and_an_ordinary_shutdown_is_no_hang(rig, steps, status):
    report = rig.report(rig.draw("egl", f"{PLAY} {steps}").finish(status))
    assert (report["exit"], report["hang"]) == ({"status": status, "signal": None}, None)
    assert f"  End         it exited with status {status}\n" in rig.cli("report", report["path"])


def test_cleaning_up_after_sigterm_is_no_hang(rig):
    program = rig.start("sh", "-c", f'trap "" TERM; exec draw-egl {PLAY} wait nap=1500 signal=15')
    program.reach_wait().terminate()
    report = rig.report(program.resume().finish(-signal.SIGTERM))
    assert (report["exit"]["signal"], report["hang"]) == (15, None)


def test_a_freeze_between_two_windows_is_reported(rig):
    report = rig.report(rig.draw("glx", "open frames=40 nap=1200 open frames=40").finish())
    assert report["between_windows_s"] >= 1.2
    assert " s between two windows" in rig.cli("report", report["path"])


@pytest.mark.alone
def test_a_program_that_has_closed_its_window_has_not_hung(rig):
    """As if vkcube had gone on for a minute after it took its window down, and then crashed."""
    cube = rig.start("vkcube", "--c", 60, "--width", 64, "--height", 48).finish()
    path = rig.report(cube)["path"]
    change(path, "UPDATE info SET value = value + 60000000000 WHERE key IN ('end_ns', 'exit_ns');"
                 "INSERT INTO info VALUES ('exit_signal', 11)")
    assert rig.json("report", path)["hang"] is None
    change(path, "DELETE FROM info WHERE key = 'closed_ns'")
    assert rig.json("report", path)["hang"]["duration_ms"] > 60000
