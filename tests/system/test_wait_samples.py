"""The waits of a profile, against a program that logs its own."""
import os
import signal
import time
from collections import Counter
from contextlib import contextmanager

import pytest

from rig import every, notes, proc_status, some, stopped, until
from wait_mix import Profile, Round

pytestmark = pytest.mark.alone

# A process has two budgets of 500 waits a second, each with a burst. A wait can make two rows.
ROWS_PER_S, BURST_ROWS = 2 * 2 * 500, 2 * 2 * 640


def attach(rig, arguments):
    program = rig.start("wait-mix", *arguments.split()).reach_wait()
    until(lambda: every(proc_status(tid)["State"].startswith("S")
                        for tid in os.listdir(f"/proc/{program.pid}/task")), "the threads' sleep")
    program.capture = rig.json("attach", program.pid, "--background")["id"]
    return program


def detach(rig, program):
    return Profile(rig.json("detach", program.pid)["path"])


def play(rig, arguments):
    program = attach(rig, arguments)
    return Round(program), detach(rig, program)


def assert_time(profile, tallies, part=0.08):
    """Running and waiting in a function add up to the time that its threads have logged."""
    tallies = some(tallies)
    assert sum(profile.wall_ns(tally.tid, tally.function) for tally in tallies) == \
        pytest.approx(sum(tally.total_ns for tally in tallies), part)


def assert_bounded(profile):
    assert min(wait.weight for wait in profile.waits) >= 1
    assert len(profile.waits) <= ROWS_PER_S * profile.length_ns / 1e9 + BURST_ROWS


def assert_frames_have_their_waits(profile, played):
    """A frame has none if the machine's host has taken the CPU until its sleep was over."""
    sleeps = [wait for wait in profile.waits_in("await_frame") if wait.kind and wait.weight == 1]
    assert sum(any(start_ns < wait.start_ns and wait.end_ns < end_ns for wait in sleeps)
               for start_ns, end_ns in played.frames) >= 0.97 * len(some(played.frames))


def kinds(waits):
    return {wait.kind for wait in waits} - {None}


def test_short_and_long_waits_at_one_instruction_keep_their_callers(manual):
    played, profile = play(manual, "1200 mixed")
    seldom, = played.of("nap_seldom")
    often, = played.of("nap_often")

    assert profile.info["has_waits"] == 1
    assert sum(wait.weight for wait in profile.waits_in("nap_seldom") if wait.kind) == \
        pytest.approx(seldom.calls, 0.03)
    assert_time(profile, [seldom], 0.03)
    assert kinds(profile.waits_in("nap")) == {"sleep"}
    assert max(wait.weight for wait in profile.waits_in("nap_often")) > 10
    assert_bounded(profile)

    # The clock that samples running threads shares its interrupts with such short sleeps, and in a
    # virtual machine misses a part of the running between them.
    assert_time(profile, [often], 0.35)


def test_waits_of_microseconds_add_up_and_do_not_crowd_out_the_main_loop(manual):
    played, profile = play(manual, "1500 echo=2")
    first, second = played.of("await_byte")
    waits = [wait for wait in profile.waits_in("await_byte") if wait.kind]

    assert_time(profile, [first, second], 0.12)
    assert kinds(waits) == {"transfer"}
    assert {(wait.tid, wait.waker) for wait in waits if wait.waker} == \
        {(first.tid, second.tid), (second.tid, first.tid)}
    assert_bounded(profile)
    assert_frames_have_their_waits(profile, played)


def test_a_lock_has_its_time_its_address_and_its_holder(manual):
    played, profile = play(manual, "1200 lock=3")
    tids = {tally.tid for tally in played.of("lock_table")}
    waits = [wait for wait in profile.waits_in("lock_table") if wait.kind]
    holders = [wait.waker_stack for wait in waits if wait.waker_stack]

    assert_time(profile, played.of("lock_table"))
    assert kinds(waits) == {"futex"} and len({wait.futex for wait in waits} - {None}) == 1
    assert every(wait.waker in tids - {wait.tid} for wait in waits)
    assert len(holders) > 50
    assert every("update_table" in stack and "lock_table" not in stack for stack in holders)
    assert every(not wait.futex and not wait.waker for wait in profile.waits_in("nap"))


def test_faults_waits_for_a_cpu_and_short_lived_threads_count(manual):
    played, profile = play(manual, "1500 crunch=2 fault spawn")
    errands, = played.of("nap_seldom")

    assert_time(profile, played.of("work"))
    assert {wait.kind for wait in profile.waits_in("work")} == {None}
    assert_time(profile, played.of("touch_page"))
    assert kinds(profile.waits_in("touch_page")) == {"fault"}
    assert_time(profile, played.of("await_errand"))

    # Each errand is a draw of its own, so their sum is less exact than one thread's.
    assert profile.wall_ns(function="run_errand") == pytest.approx(errands.total_ns, 0.5)


@pytest.mark.parametrize("ending", ["detach", "exit", "kill"])
def test_waits_from_before_the_attach_count_until_the_end(manual, ending):
    program = attach(manual, "0 pool=50")
    attached_ns = time.monotonic_ns()
    time.sleep(0.2)
    ended_ns = time.monotonic_ns()
    if ending == "detach":
        manual.cli("detach", program.pid)
    elif ending == "exit":
        program.finish()
    else:
        program.kill()
        program.finish(-signal.SIGKILL)
    profile = Profile(manual.json("report", program.capture)["path"])
    waits = [wait for wait in profile.waits
             if wait.weight == 1 and wait.start_ns < attached_ns and wait.end_ns > ended_ns]

    places = Counter((wait.kind, *(wait.stack & {"await_round", "await_line"})) for wait in waits)
    assert places == {("futex", "await_round"): 50, ("transfer", "await_line"): 1}
    assert len({wait.tid for wait in waits}) == 51
    assert set(profile.threads.values()) == {"wait-mix", "pool"}


@contextmanager
def frozen(rig, pid):
    groups = rig.directory / "groups"
    groups.mkdir()
    freezer = rig.start("unshare", "--mount", "sh", "-ec", f"""mount -t cgroup2 none {groups}
        before={groups}$(sed -n 's/^0:://p' /proc/{pid}/cgroup)
        group=$before/{rig.directory.name}
        mkdir $group
        echo {pid} > $group/cgroup.procs
        echo 1 > $group/cgroup.freeze
        until grep -q 'frozen 1' $group/cgroup.events; do sleep 0.01; done
        echo waiting
        read line || true
        echo {pid} > $before/cgroup.procs
        rmdir $group""").reach_wait()
    yield
    freezer.resume().finish()


@pytest.mark.parametrize("way", ["signal", "freezer"])
def test_the_time_of_a_stop_is_no_wait(manual, way):
    program = attach(manual, "0 pool")
    with stopped(program.pid) if way == "signal" else frozen(manual, program.pid):
        time.sleep(0.05)
        stopped_ns = time.monotonic_ns()
        time.sleep(0.2)
    time.sleep(0.1)
    profile = detach(manual, program)

    for tid in some(profile.threads):
        waits = [wait for wait in profile.waits if wait.tid == tid]
        assert waits[0].end_ns < stopped_ns < waits[-1].start_ns
        assert every(not wait.start_ns < stopped_ns < wait.end_ns for wait in waits)


def test_a_thousand_threads_add_up_within_the_same_budget(manual):
    played, profile = play(manual, "1200 pool=1000")
    assert profile.wall_ns(function="nap_often") == \
        pytest.approx(sum(tally.total_ns for tally in played.tallies), 0.1)
    assert_frames_have_their_waits(profile, played)
    assert len(profile.waits_in("nap_often")) <= (ROWS_PER_S * 1.3 + BURST_ROWS) / 2


def test_a_lagging_unwinder_gets_fewer_waits_until_the_capture_says_that_some_are_lost(manual):
    program = attach(manual, "1000 deep")
    with stopped(manual.recorder("gfxmon-unwind")):
        first = Round(program)
        until(lambda: Round(program).end_ns - first.start_ns > 3e9, "a full ring")
    profile = detach(manual, program)
    waits = [wait for wait in profile.waits_in("deep") if wait.kind]

    assert max(wait.weight for wait in waits) > 50
    assert "STACKS_LOST" in notes(manual.json("report", program.capture))


def test_auto_detect_records_no_waits_between_stalls(rig):
    program = rig.draw("glx", "open blind period=4000 play=150").finish()
    profile = Profile(until(lambda: rig.reports(program.pid), "the capture")[0]["path"])
    assert profile.waits == [] and "has_waits" not in profile.info
