"""When gfxmon looks at a program's threads. test_stutters.py has what it makes of that."""
import sqlite3
from contextlib import closing

import pytest

from engine import chain, planted, usual
from rig import every

pytestmark = pytest.mark.alone


def play(rig, steps):
    program = rig.draw("egl", f"open wait {steps}").reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    return program.resume().finish(), rig.report(program)


def query(report, statement):
    with closing(sqlite3.connect(report["path"])) as capture:
        return capture.execute(statement).fetchall()


def sampled_frames(report, function):
    """The main thread's frames (which have no tid) with a sample in this function, by number."""
    return {frame for frame, in query(report, f"""
        WITH RECURSIVE within(id) AS (
            SELECT stacks.id FROM stacks JOIN functions ON function = functions.id
                WHERE name = '{function}'
            UNION SELECT stacks.id FROM stacks JOIN within ON caller = within.id)
        SELECT (SELECT count(*) FROM frames WHERE time_ns < samples.time_ns
                AND frames.tid IS NULL)
            FROM samples WHERE stack IN within""")}


@pytest.mark.parametrize("steps", [
    pytest.param("open beside=0", id="beside-a-second-window"),
    pytest.param("realtime=10", id="real-time"),
    pytest.param("realtime=99", id="real-time-at-the-top"),
])
def test_stalls_are_sampled(rig, steps):
    program, report = play(rig, f"blind {steps} play=30 plant=cpu stall=60 play=150")
    assert len(sampled_frames(report, "find_paths") & set(planted(program))) >= 4


@pytest.mark.parametrize("steps", [
    pytest.param("play=1 nap=900", id="first-frame"),
    pytest.param("play=30 nap=1800", id="later-frame"),
])
def test_a_stall_soon_after_a_long_frame_is_sampled(rig, steps):
    program, report = play(rig, f"blind play=1 {steps} plant=cpu stall=80 every=6 play=30")
    assert min(planted(program)) in sampled_frames(report, "find_paths")


def test_a_window_that_is_late_after_another_has_its_waits_followed_too(rig):
    """The report is about the other window. That needs the lock a moment after the engine does."""
    _, report = play(rig, "blind open beside=0 period=16000 plant=lock stall=80 every=20 play=105")
    chains = [chain(stutter) for stutter in report["stutters"]]
    assert sum(each[0] == ("lock", "present_beside") and each[-1][1] == "inflate_textures"
               for each in chains) >= 3, chains


def test_a_stall_in_every_fourth_frame_is_sampled_until_the_end(rig):
    program, report = play(rig, "blind period=8000 plant=cpu stall=40 every=4 play=160")
    sampled = sampled_frames(report, "find_paths") & set(planted(program))
    assert every(len([frame for frame in sampled if frame // 40 == quarter]) >= 2
                 for quarter in range(4)), sampled


def test_the_bursts_of_frame_generation_are_left_alone(rig):
    """A busy machine makes some bursts late, and those may be looked at."""
    _, report = play(rig, "blind period=20000 pairs=6 play=50")
    times = [time_ns for time_ns, in query(report, "SELECT time_ns FROM frames ORDER BY 1")]
    late = sum(end - start > 22e6 for start, end in zip(times, times[1:]))
    assert len(times) == 300
    assert len(query(report, "SELECT * FROM stalls")) <= late + 5


def test_a_slow_stretch_has_stacks_from_the_start_of_its_frames(rig):
    """The extra work comes first in each frame, and is over before any deadline."""
    _, report = play(rig, "blind period=0 work=14000 play=50 plant=cpu stall=10 every=1 play=80")
    assert len([frame for frame in sampled_frames(report, "find_paths") if frame >= 70]) >= 2


def test_the_rival_of_a_thread_that_does_not_present_is_recorded(rig):
    _, report = play(rig, "blind renderer plant=scheduling play=150")
    assert usual(query(report, "SELECT name FROM rivals"), tuple) == ("hog",)
