"""A frame's time is divided into running, waiting for a CPU and blocked, as its thread saw it."""
import os
from statistics import median

import pytest
from pytest import approx

from rig import every

COUNT = 150
PARTS = ["cpu_ms", "runnable_ms", "blocked_ms"]


def record(rig, *prefix):
    """Gives the report, its timed frames, and each one's true running and waiting times."""
    program = rig.start(*prefix, "draw-glx", "open", "wait", f"parts={COUNT}").reach_wait()
    rig.cli("list")
    totals = [[int(ns) / 1e6 for ns in line.split()] for line in program.resume().finish().lines]
    report = rig.report(program)
    frames = [{key: float(frame[key]) for key in ("frame_ms", *PARTS)}
              for frame in rig.frames(report)[1:]]
    return report, frames, [(after[0] - before[0], after[1] - before[1])
                            for before, after in zip(totals, totals[1:])]


def median_error_ms(frames, key, truths):
    return median(abs(frame[key] - truth) for frame, truth in zip(frames, truths, strict=True))


@pytest.mark.parametrize("scheduling", [[], ["chrt", "--fifo", 1]], ids=["fair", "real-time"])
def test_auto_detect_knows_each_frames_cpu_time(rig, scheduling):
    report, frames, truths = record(rig, *scheduling)
    assert median_error_ms(frames, "cpu_ms", [cpu for cpu, _ in truths]) < 0.05
    assert every(sum(frame[part] for part in PARTS) == approx(frame["frame_ms"], abs=1e-5)
                 for frame in frames)
    # Two frames in three sleep for at least this long.
    assert report["surfaces"][0]["blocked_ms"]["p50"] > 0.3


def test_a_rival_on_the_same_cpu_shows_as_waiting_for_one(rig):
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    rig.start(*pinned, "sh", "-c", "while :; do :; done")
    _, frames, truths = record(rig, *pinned)
    waits = [(frame, waited) for frame, (_, waited) in zip(frames, truths) if waited > 0.2]
    assert len(waits) >= 5
    assert sum(frame["runnable_ms"] for frame in frames) == approx(
        sum(waited for _, waited in truths), rel=0.25)
    assert median_error_ms(frames, "runnable_ms", [waited for _, waited in truths]) < 0.05
    assert median_error_ms(frames, "cpu_ms", [cpu for cpu, _ in truths]) < 0.05


def test_presents_that_take_turns_between_threads_have_no_parts(rig):
    surface, = rig.report(rig.draw("glx", "open relay=40").finish())["surfaces"]
    assert [surface[part] for part in PARTS] == [None] * 3
    assert surface["unknown"]["blocked_ms"]["code"] == "NO_CPU_TIMES"
    assert "from one thread" in surface["unknown"]["blocked_ms"]["message"]
