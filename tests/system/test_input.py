"""Input latency, against a program that logs the key presses that it takes. xdotool types on an X
display of the test's own, and a nested Weston passes that on to Wayland."""
import sqlite3
import time
from contextlib import closing

import pytest

from interactive import NO_KEY, compare, explanation, start, start_nested_weston
from rig import changed_code, every, until

MS = 10 ** 6


@pytest.fixture
def desk(manual):
    manual.start_display("200x200x24")
    return manual


def xdotool(rig, words):
    rig.start("xdotool", *words.split()).finish()


def play(rig, steps, typing, *flags, program="interactive"):
    """Types while the program draws, and gives its frames and its capture."""
    program = start(rig, f"{steps} nap=3000 frames=5 wait play frames=5", program).reach_wait()
    path = rig.json("attach", program.pid, "--background", *flags)["path"]
    assert program.resume().read_line() == "playing\n"
    xdotool(rig, typing)
    program.resume().finish()
    rig.json("report", path)
    return compare(program.lines, path), path


def is_right(frame, offset_ns=0):
    """The latency starts at the beginning of the millisecond with which the press is stamped."""
    if frame.key_ns is None or frame.true_key_ms == NO_KEY:
        return frame.key_ns is None and frame.true_key_ms == NO_KEY
    return abs((frame.key_ns + offset_ns) % (MS << 32) - frame.true_key_ms * MS) < MS / 2


def assert_right(frames, offset_ns=0, may_count_repeats=False):
    pressed = [frame for frame in frames if frame.true_key_ms != NO_KEY]
    assert len(pressed) >= 2
    assert sum(is_right(frame, offset_ns) for frame in pressed) >= 0.95 * len(pressed)
    assert may_count_repeats or every(
        frame.key_ns is None for frame in frames if frame.true_key_ms == NO_KEY)


TWENTY_KEYS = "key --delay 30" + " a b" * 10

# The server repeats a key that is held for longer than 660 ms.
HOLD = "keydown a sleep 0.9 keyup a sleep 0.1"
OVERLAP = "keydown w sleep 0.1 keydown d sleep 0.05 keyup w keyup d sleep 0.05"
PROGRAMS = ["interactive", pytest.param("interactive32", marks=pytest.mark.slow)]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("mode", ["", "detectable", "xinput"])
def test_x11_presses_get_their_frames_and_repeats_get_none(desk, mode, program):
    """Repeats without releases are known only by their rhythm, which a unit test covers."""
    frames, _ = play(desk, f"x11 window {mode}", f"{TWENTY_KEYS} {OVERLAP} {HOLD}",
                     "--input-latency", program=program)
    assert_right(frames, may_count_repeats=mode == "detectable")


def test_a_program_that_takes_no_releases_has_its_presses(desk):
    frames, _ = play(desk, "x11 window no-releases", "key --delay 240 a a b a", "--input-latency")
    assert_right(frames)


@pytest.mark.parametrize("program", PROGRAMS)
def test_wayland_presses_get_their_frames(desk, program):
    start_nested_weston(desk)
    frames, _ = play(desk, "wayland window", TWENTY_KEYS, "--input-latency", program=program)

    # This Weston stamps keys by the wall clock, and a later one by CLOCK_MONOTONIC.
    stamp_ms = max(frame.true_key_ms for frame in frames)
    is_monotonic = (time.monotonic_ns() // MS - stamp_ms) % 2 ** 32 < 600_000
    offset_ns = max(time.time_ns() - time.monotonic_ns() for _ in range(5))
    assert_right(frames, 0 if is_monotonic else offset_ns)


def test_without_the_flag_no_key_is_seen(desk):
    start_nested_weston(desk)
    frames, _ = play(desk, "wayland window", "key --delay 30 a b c")
    assert {frame.true_key_ms != NO_KEY for frame in frames} == {True, False}
    assert every(frame.key_ns is None for frame in frames)


def record_one_key(rig, key):
    """Gives all that a capture has about one press, without the times and the sampled stacks."""
    program = start(rig, "x11 window wait frames=2 wait frames=2").reach_wait()
    path = rig.json("attach", program.pid, "--background", "--input-latency")["path"]
    program.step()
    xdotool(rig, f"key {key}")
    program.resume().finish()
    rig.json("report", path)

    # The one value that comes of the press is fixed by its stamp, down to the last bit.
    frames = compare(program.lines, path)
    assert [frame.key_ns and frame.key_ns % (MS << 32) for frame in frames] == [
        None, None, frames[2].true_key_ms * MS, None]
    with closing(sqlite3.connect(path)) as database:
        return [database.execute(query).fetchall() for query in (
            "SELECT * FROM surfaces", "SELECT message FROM notes WHERE code = 'NO_INPUT_LATENCY'",
            "SELECT surface, dropped, displayed_ns FROM frame_values WHERE latency_ns")]


def test_the_capture_does_not_depend_on_the_key(desk):
    assert record_one_key(desk, "a") == record_one_key(desk, "F9")


def test_a_run_without_key_presses_says_so(manual):
    report, _ = manual.profile("--input-latency", "draw-vulkan", "open", "frames=3")
    assert "xcb alone" in explanation(report["path"], "NO_INPUT_LATENCY")


@pytest.mark.parametrize("owner, caller", [("nobody", None), (None, "nobody")])
def test_another_users_keys_are_refused_even_to_root(manual, owner, caller):
    program = manual.draw("glx", "open wait", user=owner).reach_wait()
    manual.refusal("INPUT_NOT_YOURS", "attach", program.pid, "--input-latency", user=caller)
    assert changed_code(program.pid) == set()


def test_roots_run_does_not_see_the_keys_of_another_users_program(manual):
    result = manual.try_cli("run", "--input-latency", "setpriv", "--reuid=65534", "--regid=65534",
                            "--clear-groups", "draw-glx", "open", "frames=3")
    assert "[INPUT_NOT_YOURS]" in result.stderr
    assert every(capture["frames"] == 0 for capture in manual.json("list"))


def test_the_next_daemon_goes_on_measuring(manual):
    program = manual.draw("glx", "open wait").reach_wait()
    manual.cli("attach", program.pid, "--background", "--input-latency")
    assert "libX11" in changed_code(program.pid)
    manual.stop_daemon()
    assert changed_code(program.pid) == set()
    manual.start_daemon("[Detect]\nAuto=no\n")
    until(lambda: "libX11" in changed_code(program.pid), "the probe in Xlib")
