"""Stutters and their causes, under auto-detect alone."""
import os
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from engine import CHAINS, chain, links, planted, score, usual
from rig import SOURCE, change, every, notes, some, stopped, until, with_mounts

pytestmark = pytest.mark.alone


def play(rig, steps, api="egl", **options):
    """The engine waits for the probes, because a missed frame would shift the others' numbers."""
    program = rig.draw(api, f"open wait {steps}", **options).reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    return program.resume().finish(), rig.report(program)


def explained(rig, steps, **options):
    """The planted stalls that have a stack. A busy machine can rob any one of its evidence."""
    program, report = play(rig, f"{steps} play=150", **options)
    found = [each for each in report["stutters"] if each["frame"] in planted(program)]
    assert len(found) == 5
    assert sum(bool(each["stack"]) for each in found) >= 3
    return [each for each in found if each["stack"]]


@pytest.mark.parametrize("renderer", ["", "renderer"])
def test_each_planted_cause_is_named_with_its_function(rig, renderer):
    program, report = play(rig, f"{renderer} plant={','.join(CHAINS)} stall=30 every=60 "
                                f"play={60 * 5 * len(CHAINS)}")
    scores = score(program, report, bool(renderer))
    assert list(scores) == list(CHAINS) and report["depth"] == "watch"
    assert every(outcomes["right"] >= 3 for outcomes in scores.values()), scores
    assert sum(sum(scores.values(), Counter())[each] for each in ("right", "unknown")) >= 44, scores


def test_the_report_leads_with_the_end_of_the_chain(rig):
    _, report = play(rig, "renderer plant=lock,lock,sleep stall=50 play=270")
    first, second, *_ = report["stutter_groups"]
    assert (first["cause"], first["function"]) == ("cpu", "inflate_textures")
    assert (second["cause"], second["function"]) == ("sleep", "back_off")

    worst, = (each for each in report["stutters"] if each["frame"] == first["worst_frame"])
    assert [link["thread"] for link in links(worst)] == [
        "draw-egl", "render", "game", "worker", "asset-loader"]
    assert worst["share_percent"] >= 40 and 0 < worst["lost_ms"] < worst["duration_ms"]

    text = rig.cli("report", report["path"])
    assert f"\n  CPU work in inflate_textures: {first['stutters']} stutters, " in text
    assert f"\n    Frame {worst['frame']} took {worst['duration_ms']:.0f} ms: thread draw-egl " \
           "waited in wait_for_render for thread render, which waited in wait_for_game " in text
    assert "for thread asset-loader, which was running inflate_textures (engine.c:" in text


def test_a_stack_has_every_caller_and_the_line(rig):
    stutters = explained(rig, "plant=sleep")
    stack = usual(stutters, lambda each: tuple(each["stack"]))
    assert stack[:2] == ("clock_nanosleep", "back_off") and stack[-1] == "_start"
    assert "__libc_start_call_main" in stack, "only libc's separate debug file has that name"

    file, line = usual(stutters, lambda each: (each["file"], each["line"]))
    assert (SOURCE / "tests/workloads" / file).read_text().splitlines()[line - 1].strip() == \
        "nap(end_ns + 1);"


@pytest.mark.parametrize("api", ["glx", "vulkan"])
def test_mesa_compiling_a_shader_is_called_compile(rig, api):
    stutters = explained(rig, "play=60 plant=compile", api=api)
    assert usual(stutters, lambda each: each["cause"]) == "compile"


@pytest.mark.parametrize("cause", ["cpu", "lock", "sleep"])
def test_a_stall_at_60_frames_a_second_is_explained(rig, cause):
    stutters = explained(rig, f"period=16667 work=3000 plant={cause} stall=45")
    assert usual(stutters, lambda each: tuple(chain(each))) == tuple(CHAINS[cause])


def test_the_ordinary_work_after_a_stall_is_not_blamed(rig):
    """The evidence has less of the stall than of that work."""
    program, report = play(rig, "blind period=33333 work=25000 plant=cpu stall=62 every=15 play=90")
    functions = [each["function"] for each in report["stutters"]
                 if each["frame"] in planted(program)]
    assert functions.count("find_paths") >= 3 and functions.count("update_world") <= 1


def test_a_stall_in_several_functions_goes_to_their_caller(rig):
    stutters = explained(rig, "plant=systems stall=90")
    assert usual(stutters, lambda each: each["function"]) == "run_systems"


def test_waiting_with_timeouts_in_a_loop_is_waiting_for_whoever_ends_it(rig):
    stutters = explained(rig, "plant=timeouts stall=68")
    assert usual(stutters, lambda each: tuple(chain(each))) == (
        ("lock", "poll_assets"), ("cpu", "inflate_textures"))


def test_no_stranger_is_named_after_the_presenting_thread_has_ended(rig):
    """Linux gives the memory of that thread to the next thread that anyone starts."""
    rig.cli("auto", "off", user="daemon")
    rig.draw("glx", "open plant=crowd every=1 stall=60000 play=1", user="daemon")
    program = rig.draw("glx", "open " + "pace=0 frames=20 relay=1 pace=200000 frames=1 " * 12,
                       user="nobody").finish()
    with closing(sqlite3.connect(rig.report(program, user="nobody")["path"])) as capture:
        assert capture.execute("SELECT count(*) FROM stalls").fetchone() > (0,)
        assert {name for name, in capture.execute("SELECT name FROM rivals")} <= {
            None, "draw-glx", "gfxmon-record", "gfxmon-unwind", "gfxmon-machine"}


def test_a_stall_that_is_over_before_it_is_seen_does_not_blame_what_follows(rig):
    program, report = play(rig, "period=0 work=3500 plant=sleep stall=6 every=20 play=400")
    found = [each for each in report["stutters"] if each["frame"] in planted(program)]
    assert found and usual(found, lambda each: (each["cause"], each["function"])) == (
        "unknown", None)
    assert "too little of it was seen" in rig.cli("report", report["path"])


@pytest.mark.parametrize("env, rival", [({}, "hog"), ({"HOG_UID": "65534"}, None)])
def test_only_the_users_own_process_is_named_as_taking_the_cpu(rig, env, rival):
    stutters = explained(rig, "plant=scheduling", env=env)
    assert usual(stutters, lambda each: (each["cause"], each["rival"])) == ("scheduling", rival)
    if not rival:
        assert any("another user's process" in each["message"] for each in stutters)
        assert not any(b"hog\0" in path.read_bytes() or "hog" in rig.cli("report", path)
                       for path in some(rig.state.glob("captures/0/*.gfxmon")))


def test_an_unprivileged_users_stutter_is_explained(rig):
    program = rig.draw("glx", "open plant=lock play=150", user="nobody").finish()
    groups = rig.report(program, user="nobody")["stutter_groups"]
    assert "inflate_textures" in [group["function"] for group in groups]


@pytest.mark.slow
def test_a_32_bit_programs_stutter_is_explained(rig):
    stutters = explained(rig, "renderer plant=lock", api="glx32")
    assert usual(stutters, lambda each: chain(each)[-1]) == ("cpu", "inflate_textures")
    assert usual(stutters, lambda each: each["stack"][-1]) == "_start"


def test_a_stopped_process_does_not_stutter(rig):
    program = rig.draw("glx", "open play=50 wait play=50").reach_wait()
    with stopped(program.pid):
        rig.cli("status")
    report = rig.report(program.resume().finish())
    assert [gap["kind"] for gap in report["gaps"]] == ["stopped"]
    assert 50 not in [each["frame"] for each in report["stutters"] + report["pauses"]]


@pytest.mark.parametrize("steps, kind, thread", [
    # This work ends by the clock, so at a whole number of frames a second it would be a cap.
    ("coarse period=0 work=28800 play=100", "cpu", "draw-egl"),
    ("period=14000 play=250", "cap", None),
    ("renderer period=14000 play=250", "cap", None),
    ("period=0 work=0 interval=0 plant=present stall=10 every=1 play=300", "gpu", None),
    ("period=0 work=0 plant=read stall=10 every=1 play=600", "io", None),
    ("play=40", "unknown", None),
])
def test_steady_slowness_gets_a_verdict(rig, steps, kind, thread):
    verdict = play(rig, steps)[1]["verdict"]
    assert (verdict["kind"], verdict["thread"]) == (kind, thread)


def test_reading_that_never_has_to_wait_is_still_called_io(rig):
    """A file in memory stands for the fastest of disks."""
    program = rig.start(*with_mounts("mount -t tmpfs level /var/tmp"), "draw-egl", "open",
                        *"blind period=0 work=0 plant=read stall=10 every=1 play=300".split())
    assert rig.report(program.finish())["verdict"]["kind"] == "io"


def test_waiting_for_the_display_at_a_refresh_rate_is_called_vsync(rig):
    """Xvfb has no vertical blank, so the frames' times are put in."""
    _, report = play(rig, "period=0 work=0 plant=display stall=16 every=1 play=200")
    change(report["path"], "UPDATE frames SET time_ns = (SELECT min(time_ns) FROM frames) + "
                           "(rowid - 1) * 16666667")
    assert "\nPace: It is held at 60 fps by vsync.\n" in rig.cli("report", report["path"])


def test_software_rendering_swapping_and_throttling_are_warned_of(rig):
    _, report = play(rig, "plant=present play=150")
    assert "software-rendering" in [warning["kind"] for warning in report["warnings"]]

    change(report["path"], "DELETE FROM pressure; INSERT INTO pressure VALUES "
                           "(1, 'swapping'), (2, 'swapping'), (1, 'thermal'), (1, 'quota')")
    text = rig.cli("report", report["path"])
    for words in ("2 s it read its memory back from swap", "1 s the CPU was throttled",
                  "1 s it was throttled by the CPU quota"):
        assert f"\nWarning: For {words}" in text


def test_without_its_unwinder_a_capture_keeps_every_frame_and_says_what_it_lacks(rig):
    program = rig.draw("glx", "open play=50 wait plant=sleep play=60").reach_wait()
    os.kill(rig.recorder("gfxmon-unwind"), signal.SIGKILL)
    until(lambda: "STACKS_LOST" in rig.codes(program.pid), "the log's entry")
    report = rig.report(program.resume().finish())
    assert report["surfaces"][0]["frames"] == 110 and "STACKS_LOST" in notes(report)
    assert {79, 109} <= {each["frame"] for each in report["stutters"] if not each["stack"]}


def test_long_stalls_without_end_are_explained_from_their_beginnings(rig):
    program, report = play(rig, "renderer plant=lock stall=400 every=20 play=300")
    assert score(program, report, True)["lock"]["right"] >= 12
    assert any("ms that were seen" in each["message"] for each in report["stutters"])
