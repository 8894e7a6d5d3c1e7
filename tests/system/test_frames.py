"""Every frame, once, on the right surface, from programs that were told nothing."""
import os
import re
import sqlite3
import statistics
from contextlib import closing

import pytest

from rig import (Rig, assert_whole, assert_whole_or_marked, counts, every, notes, proc_status,
                 stopped, until, vulkan_driver)
from vendors import egl_vendors

# These tests race the programs' starts, or count frames while probes move.
pytestmark = pytest.mark.alone

APIS = ["glx", "egl", "vulkan"]


def assert_recorded_or_marked(rig, program, api, frames):
    """The program has printed the time of each present."""
    report, presents = rig.report(program), [int(line) for line in program.lines]
    assert (len(presents), report["apis"], len(report["surfaces"])) == (frames, [api], 1)
    with closing(sqlite3.connect(report["path"])) as capture:
        gaps = capture.execute("SELECT start_ns, end_ns FROM gaps WHERE kind = 'unwatched'")
        assert_whole_or_marked(presents, [int(row["time_ns"]) for row in rig.frames(report)],
                               gaps.fetchall(), report["started_late"])


def assert_whole_after_main_thread(rig, program, api, frames):
    """Linux before 6.10 loses the probes with their thread for a moment, which has to be said."""
    assert_recorded_or_marked(rig, program, api, frames)
    if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] >= [6, 10]:
        assert_whole(rig.report(program), (api, frames))


def states(report):
    return [(s["width"], s["height"], s["present_mode"]) for s in report["surfaces"]]


@pytest.mark.parametrize("api", APIS)
def test_twenty_runs_each_give_their_own_count(rig, api):
    for frames in range(100, 120):
        rig.draw(api, f"open frames={frames}").finish()
        assert_whole(rig.json("report", "last"), (api, frames))


def test_vkcube_gives_300_frames_in_twenty_runs(rig):
    for _ in range(20):
        report = rig.report(rig.start("vkcube", "--c", 300, "--width", 64, "--height", 48).finish())
        assert_whole(report, ("vulkan", 300))
        assert states(report) == [(64, 48, "fifo")]


@pytest.mark.first_sight
@pytest.mark.parametrize("api, steps", [("glx", ""), ("egl", ""), ("egl", "damage=KHR")])
def test_the_first_gl_program_ever_is_whole(fresh, api, steps):
    fresh.start_daemon()
    assert_whole(fresh.report(fresh.draw(api, f"open {steps} frames=100").finish()), (api, 100))


def test_only_the_first_run_on_a_vulkan_driver_is_late_and_it_says_so(fresh):
    fresh.start_daemon()
    first = fresh.draw("vulkan", "open frames=10 wait frames=50").reach_wait()
    fresh.cli("list")
    report = fresh.report(first.resume().finish())
    assert report["started_late"] and "STARTED_LATE" in notes(report)
    assert "STARTED_LATE" in fresh.codes(first.pid)
    assert 50 <= report["frames"] <= 60

    fresh.stop_daemon()
    fresh.start_daemon()
    assert_whole(fresh.report(fresh.draw("vulkan", "open frames=60").finish()), ("vulkan", 60))


def test_a_driver_is_learned_even_from_a_program_that_was_too_quick(fresh):
    fresh.start_daemon()
    first = fresh.draw("vulkan", "instance wait open frames=40").reach_wait()
    fresh.cli("list")
    with stopped(fresh.daemon.pid):
        first.resume().finish()
    assert fresh.codes(first.pid) == ["ATTACHED", "ENDED_DURING_ATTACH"]
    fresh.stop_daemon()
    fresh.start_daemon()
    assert_whole(fresh.report(fresh.draw("vulkan", "open frames=60").finish()), ("vulkan", 60))


@pytest.mark.parametrize("api, command", [
    ("glx", "glxgears"),
    ("glx", "glmark2 -s 64x48 --run-forever -b clear"),
    ("egl", "glmark2-es2 -s 64x48 --run-forever -b clear"),
    ("egl", "glmark2-wayland -s 64x48 --run-forever -b clear"),
    ("egl", "glmark2-es2-wayland -s 64x48 --run-forever -b clear"),
    ("egl", "weston-simple-egl"),
    ("egl", "es2gears_wayland"),
    ("vulkan", "vkcube-wayland"),
    ("vulkan", "vkd3d-gears"),
])
def test_other_peoples_programs_are_captured(rig, api, command):
    program = rig.start(*command.split())
    until(lambda: any((p["frames"] or 0) >= 40 for p in rig.json("ps")), "frames")
    program.kill()
    program.wait()

    report = rig.report(program)
    assert (report["name"], report["apis"]) == (command.split()[0], [api])
    assert report["surfaces"][0]["avg_fps"] > 0
    assert (report["lost_events"], report["started_late"]) == (0, False)


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_times_are_those_of_the_programs_own_clock(rig, api):
    program = rig.draw(api, "open times pace=500 frames=200").finish()
    recorded = [int(row["time_ns"]) for row in rig.frames(rig.report(program))]
    own = [int(line) for line in program.lines]

    assert len(recorded) == len(own) == 200
    assert every(a <= b for a, b in zip(own, recorded))
    assert statistics.median(b - a for a, b in zip(own, recorded)) < 50_000


@pytest.mark.parametrize("api", APIS)
def test_a_driver_that_is_loaded_later_is_seen_with_its_first_frame(rig, api):
    program = rig.draw(api, "wait open frames=40").reach_wait()
    assert rig.json("ps") == []
    assert_whole(rig.report(program.resume().finish()), (api, 40))


def test_a_core_profile_context_is_seen_from_its_start(rig):
    assert_whole(rig.report(rig.draw("glx", "core open frames=40").finish()), ("glx", 40))


def test_copies_of_the_back_buffer_count_with_the_swaps(rig):
    assert_whole(rig.report(rig.draw("glx", "open frames=10 copy frames=30").finish()), ("glx", 40))


def test_swiftshader_gives_every_frame_although_it_has_no_unwinding_tables(rig):
    env = vulkan_driver(rig, "/usr/lib/chromium/libvk_swiftshader.so")
    command = ["vkcube", "--c", 50, "--width", 64, "--height", 48]
    first = rig.draw("vulkan", "headless open wait frames=40", env=env).reach_wait()
    rig.cli("list")
    assert counts(rig.report(first.resume().finish())) == [("vulkan", 40)]
    assert_whole(rig.report(rig.start(*command, env=env).finish()), ("vulkan", 50))


@pytest.mark.parametrize("platform", ["", "wayland"])
def test_presents_with_damage_count_with_the_plain_ones(rig, platform):
    steps = f"{platform} open interval=0 frames=10 damage=KHR frames=20 damage=EXT frames=40"
    assert_whole(rig.report(rig.draw("egl", steps).finish()), ("egl", 70))


@pytest.mark.parametrize("variant", ["KHR", "EXT"])
def test_damage_through_another_vendors_stub_counts_once(rig, variant):
    env = egl_vendors(rig)

    first = rig.draw("egl", f"open damage={variant} wait frames=40", env=env).reach_wait()
    rig.cli("list")
    report = rig.report(first.resume().finish())
    assert (counts(report), report["started_late"]) == ([("egl", 40)], variant == "EXT")

    second = rig.draw("egl", f"open damage={variant} frames=50", env=env).finish()
    assert_whole(rig.report(second), ("egl", 50))


def test_a_stub_that_leads_to_its_own_vendor_alone_makes_no_capture_late(rig):
    program = rig.draw("egl", "open damage=EXT frames=20 wait frames=20",
                       env=egl_vendors(rig, mesa_first=True)).reach_wait()
    rig.cli("list")
    assert_whole(rig.report(program.resume().finish()), ("egl", 40))


@pytest.mark.parametrize("mesa_first", [False, True])
def test_with_two_vendors_the_ways_to_present_may_take_turns(rig, mesa_first):
    turn = "damage=KHR frames=1 damage=EXT frames=2 "
    program = rig.draw("egl", f"open damage=KHR damage=EXT wait frames=4 {turn * 12} wait",
                       env=egl_vendors(rig, mesa_first)).reach_wait()
    rig.cli("list")
    assert "seen 40 presents" in rig.try_cli("doctor", program.step().pid).stdout
    assert counts(rig.report(program.resume().finish())) == [("egl", 40)]


@pytest.mark.parametrize("api", APIS)
def test_two_windows_at_different_rates_are_two_series(rig, api):
    steps = "open open " + "use=0 frames=3 use=1 frames=1 " * 20
    assert_whole(rig.report(rig.draw(api, steps).finish()), (api, 60), (api, 20))


@pytest.mark.parametrize("order", ["", "destroy-first"])
def test_a_resized_window_keeps_its_series(rig, order):
    rounds = "".join(f"use=0 resize={70 + i}x50 frames=3 use=1 resize={90 + i}x60 frames=1 "
                     for i in range(10))
    report = rig.report(rig.draw("vulkan", f"{order} open open mailbox {rounds}").finish())
    assert_whole(report, ("vulkan", 30), ("vulkan", 10))
    assert states(report) == [(79, 50, "mailbox"), (99, 60, "mailbox")]


def test_one_present_to_two_swapchains_is_a_frame_on_each(rig):
    report = rig.report(rig.draw("vulkan", "open=64x48 open=80x60 together=40 frames=1").finish())
    assert_whole(report, ("vulkan", 41), ("vulkan", 40))
    assert states(report) == [(80, 60, "fifo"), (64, 48, "fifo")]


@pytest.mark.parametrize("api, steps, state", [
    ("egl", "wayland open=70x50 interval=0 frames=30", (70, 50, "immediate")),
    ("egl", "wayland open=70x50 interval=0 frames=30 resize=90x80 frames=1", (90, 80, "immediate")),
    ("egl", "open interval=1 frames=30", (None, None, "fifo")),
    ("glx", "open interval=0 frames=30", (None, None, "immediate")),
    ("glx", "open frames=30", (None, None, None)),
])
def test_size_and_mode_are_given_where_they_can_be_seen(rig, api, steps, state):
    assert states(rig.report(rig.draw(api, steps).finish())) == [state]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("steps", [
    "leave open frames=300",
    "open frames=100 leave frames=200",
    "open pace=500 leave-after=20 frames=300",
    "open frames=100 leave frames=100 leave frames=100",
    "open relay=300",
])
def test_every_thread_counts_also_after_the_main_one_has_ended(rig, api, steps):
    assert_whole_after_main_thread(rig, rig.draw(api, f"times {steps}").finish(), api, 300)


def test_probes_outlast_the_main_thread_and_another_programs_detach(rig):
    program = rig.draw("glx", "open frames=50 leave wait frames=50").reach_wait()
    other = rig.draw("glx", "open wait").reach_wait()
    rig.cli("list")
    rig.cli("detach", other.pid)
    assert counts(rig.report(program.resume().finish())) == [("glx", 100)]


@pytest.mark.parametrize("steps", ["pace=500 leave-after=40", "pace=100 leave-after=250"])
def test_no_frame_goes_unmarked_if_the_main_thread_ends_as_other_programs_do(rig, steps):
    for _ in range(10):
        program = rig.draw("glx", f"open times {steps} frames=300")
        while program.poll() is None:
            rig.draw("glx", "open frames=5").finish()
        assert_recorded_or_marked(rig, program.finish(), "glx", 300)


def test_breakpoints_that_another_tool_took_before_the_move_are_marked_and_put_back(rig, machine):
    program = rig.draw("glx", "open frames=50 wait leave wait frames=20 wait frames=30")
    other = rig.draw("glx", "open wait").reach_wait()
    program.reach_wait()
    rig.cli("list")
    with Rig(machine) as tool, stopped(rig.daemon.pid):
        tool.start_bus()
        tool.start_daemon("[Detect]\nAuto=no\n")
        tool.cli("attach", other.pid, "--background")
        program.step()
        until(lambda: proc_status(program.pid)["State"].startswith("Z"), "the thread's end")
        tool.stop_daemon()
        program.step()
    rig.cli("list")
    report = rig.report(program.resume().finish())
    assert counts(report) == [("glx", 80)]
    assert [gap["kind"] for gap in report["gaps"]] == ["unwatched"]


@pytest.mark.parametrize("forks", ["fork", "fork fork fork"])
def test_a_child_that_inherits_the_driver_is_found(rig, forks):
    parent = rig.draw("egl", f"load {forks} wait open burst=50").reach_wait()
    child = int(parent.lines[-1].split()[1])
    until(lambda: child in [p["pid"] for p in rig.json("ps")], "the child")
    rig.cli("list")
    parent.resume().finish()
    assert [counts(report) for report in rig.reports(child)] == [[("egl", 50)]]
    assert rig.reports(parent.pid) == []


def test_a_program_that_ran_before_the_daemon_is_found(idle):
    programs = {api: idle.draw(api, "open frames=7 wait frames=40").reach_wait() for api in APIS}
    idle.start_daemon()
    for api, program in programs.items():
        report = idle.report(program.resume().finish())
        assert (counts(report), report["started_late"]) == ([(api, 40)], True)


def test_exec_ends_a_capture_and_begins_the_next(rig):
    program = rig.draw("glx", f"open frames=40 exec {rig.bin}/draw-glx open frames=50").finish()
    first, second = rig.reports(program.pid)
    assert (counts(first), first["end_code"]) == ([("glx", 40)], "PROGRAM_REPLACED")
    assert (counts(second), second["end_code"]) == ([("glx", 50)], "PROGRAM_ENDED")


def test_auto_detect_keeps_no_capture_under_30_frames(rig):
    none, few, enough = (rig.draw("glx", f"open frames={n}").finish() for n in (0, 29, 30))
    assert [capture["pid"] for capture in rig.json("list")] == [enough.pid]
    assert "NEVER_PRESENTS" in rig.codes(none.pid)
    assert "CAPTURE_DISCARDED" in rig.codes(few.pid)
    assert [path.suffix for path in (rig.state / "captures/0").iterdir()
            if path.stem not in ("history", "last-missing")] == [".gfxmon"]


class TestWithoutMultiLinks:
    """As on Linux 6.1 to 6.9."""

    @pytest.fixture
    def old(self, idle):
        idle.start_daemon(env={"LD_PRELOAD": str(idle.bin / "libno_multi_links.so")})
        return idle

    @pytest.mark.parametrize("api", APIS)
    @pytest.mark.parametrize("steps", ["open frames=100", "open relay=100"])
    def test_every_frame_counts(self, old, api, steps):
        assert_whole(old.report(old.draw(api, steps).finish()), (api, 100))

    @pytest.mark.parametrize("api", APIS)
    def test_every_frame_counts_if_the_main_thread_ended_before(self, old, api):
        program = old.draw(api, "leave wait open frames=100").reach_wait()
        until(lambda: proc_status(program.pid)["State"].startswith("Z"), "the thread's end")
        assert_whole(old.report(program.resume().finish()), (api, 100))

    def test_one_programs_probes_do_not_delay_the_nexts(self, old):
        for frames in range(100, 105):
            assert_whole(old.report(old.draw("vulkan", f"open frames={frames}").finish()),
                         ("vulkan", frames))

    def test_the_move_to_another_thread_is_marked(self, old):
        program = old.draw("glx", "open frames=50 wait leave wait frames=50").reach_wait()
        old.cli("list")
        program.step()
        old.cli("list")
        report = old.report(program.resume().finish())
        assert counts(report) == [("glx", 100)]
        assert [gap["kind"] for gap in report["gaps"]] == ["unwatched"]

    def test_a_move_that_never_came_is_marked(self, old):
        program = old.draw("glx", "open frames=50 wait leave pace=1000 frames=50").reach_wait()
        old.cli("list")
        with stopped(old.daemon.pid):
            program.resume().finish()
        report = old.report(program)
        assert report["frames"] < 100 and [gap["kind"] for gap in report["gaps"]] == ["unwatched"]
