"""The rules that give a stutter its cause and its function, as docs/stutters.md states them."""
import pytest
from pytest import approx

from engine import chain, links
from places import COMPILER, DRIVER, FUTEX, LLVM, MEMCPY, NANOSLEEP, POLL, READ, X_SYNC
from synthetic import (SAMPLE_MS, UNSEEN_MS, Call, Capture, at, has_no_cpu, length_ms, runs, waits,
                       waits_for)

LATE = 101
UNKNOWN = [("unknown", None)]


def one_late_frame(ms, usual_ms=4, cpu_ms=1):
    return Capture([usual_ms] * 100 + [ms] + [usual_ms] * 100).count_times(cpu_ms)


def stalled(*activities, unseen_ms=UNSEEN_MS, **pace):
    """A capture whose late frame ends with these activities."""
    capture = one_late_frame(unseen_ms + length_ms(activities), **pace)
    return capture.add_stall(LATE, *activities, unseen_ms=unseen_ms)


@pytest.fixture
def stutter(report):
    """A function that gives the one stutter of a capture."""
    def find(capture):
        found, = report(capture)["stutters"]
        assert found["frame"] == LATE
        return found
    return find


def cases(names, table):
    """Parametrises a test with the values of a dictionary, and names each case by its key."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


def shares(stutter, key="shares"):
    return [(share["cause"], round(share["percent"])) for share in stutter[key]]


def java(name):
    return Call(name, "libjvm.so", "system")


@cases("activity, cause", {
    "running": (runs(60, "main", "step"), "cpu"),
    "running in the C library": (runs(60, "main", "step", MEMCPY), "cpu"),
    "running in the driver": (runs(60, "main", "step", DRIVER), "cpu"),
    "a lock that no thread of the process held": (waits(60, "futex", "step", FUTEX), "lock"),
    "a sleep": (waits(60, "sleep", "step", NANOSLEEP), "sleep"),
    "a poll that no thread ended": (waits(60, "poll", "step", POLL), "sleep"),
    "a read from another process": (waits(60, "transfer", "step", READ), "io"),
    "a read from a disk": (waits(60, "disk", "step", READ), "io"),
    "a major page fault": (waits(60, "disk", "step"), "io"),
    "a read from the page cache": (runs(60, "step", READ, reading=True), "io"),
    "a disk under the driver": (waits(60, "disk", "step", DRIVER, READ), "io"),
    "the driver reading its device": (runs(60, "step", DRIVER, READ, reading=True), "cpu"),
    "being preempted": (has_no_cpu(60, "step"), "scheduling"),
    "being preempted in the driver": (has_no_cpu(60, "step", DRIVER), "scheduling"),
    "no CPU after a short sleep": (waits(60, "sleep", "step", NANOSLEEP, ready_ms=55),
                                   "scheduling"),
    "the driver's compiler": (runs(60, "step", DRIVER, COMPILER), "compile"),
    "LLVM under the driver": (runs(60, "step", DRIVER, LLVM), "compile"),
    "LLVM for the program's own ends": (runs(60, "step", LLVM), "cpu"),
    "a lock in the compiler": (waits(60, "futex", "step", DRIVER, COMPILER, FUTEX), "compile"),
    "a lock in the driver": (waits(60, "futex", "step", DRIVER, FUTEX), "present"),
    "an ioctl in the driver": (waits(60, "other", "step", DRIVER), "present"),
    "a sleep in the driver": (waits(60, "sleep", "step", DRIVER, NANOSLEEP), "present"),
    "the display server": (waits(60, "poll", "step", X_SYNC, POLL), "present"),
    "a sleep in the program's callback": (waits(60, "sleep", "main", DRIVER, "step", NANOSLEEP),
                                          "sleep"),
    "an object under Wine": (waits(60, "transfer", "step",
                                   Call("NtWaitForSingleObject", "ntdll.so", "system"), READ),
                             "lock"),
    "some other system call": (waits(60, "other", "step"), "unknown"),
})
def test_what_the_thread_did_is_the_cause(stutter, activity, cause):
    assert chain(stutter(stalled(activity))) == [(cause, "step")]


class TestWakers:
    WAITING = ("main", "wait_for_assets", FUTEX)

    @cases("activity, cause", {
        "runs": (runs(60, "inflate"), "cpu"),
        "sleeps": (waits(60, "sleep", "inflate", NANOSLEEP), "sleep"),
        "reads": (waits(60, "disk", "inflate", READ), "io"),
        "has no CPU": (has_no_cpu(60, "inflate"), "scheduling"),
        "compiles": (runs(60, "inflate", DRIVER, COMPILER), "compile"),
        "waits for the GPU": (waits(60, "other", "inflate", DRIVER), "present"),
        "waits for another process": (waits(60, "futex", "inflate", FUTEX), "lock"),
    })
    def test_a_waker_has_a_cause_of_its_own(self, stutter, activity, cause):
        found = stutter(stalled(waits_for("loader", self.WAITING, activity)))
        assert chain(found) == [("lock", "wait_for_assets"), (cause, "inflate")]
        assert [link["thread"] for link in links(found)] == ["game", "loader"]

    @pytest.mark.parametrize("kind", ["sleep", "poll", "transfer", "other"])
    def test_any_wait_that_another_thread_ends_is_a_lock(self, stutter, kind):
        found = stutter(stalled(waits_for("loader", self.WAITING, runs(60, "inflate"), kind=kind)))
        assert chain(found) == [("lock", "wait_for_assets"), ("cpu", "inflate")]

    def test_a_wait_for_a_disk_is_io_whoever_ends_it(self, stutter):
        found = stutter(stalled(waits_for("loader", ("load", READ), runs(60, "mix"), kind="disk")))
        assert chain(found) == [("io", "load")]

    @pytest.mark.parametrize("threads", [3, 8, 9])
    def test_wakers_are_followed_through_eight_threads(self, stutter, threads):
        activity = runs(60, "inflate")
        for number in reversed(range(1, threads)):
            activity = waits_for(f"worker-{number}", (f"wait_{number}", FUTEX), activity)
        whole = [("lock", f"wait_{number}") for number in range(1, threads)] + [("cpu", "inflate")]
        assert chain(stutter(stalled(activity))) == whole[:8]

    def test_what_the_waker_did_before_the_wait_is_not_blamed(self, stutter):
        capture = stalled(waits_for("loader", self.WAITING, runs(30, "inflate")))
        capture.add_activities("loader", capture.present_ms(LATE - 1) - 200, runs(208, "index"))
        assert chain(stutter(capture))[-1] == ("cpu", "inflate")

    def test_a_busy_thread_that_nobody_waits_for_is_not_blamed(self, stutter):
        capture = stalled(waits(60, "sleep", "back_off", NANOSLEEP))
        capture.add_activities("audio", capture.present_ms(LATE - 1), runs(69, "mix"))
        assert chain(stutter(capture)) == [("sleep", "back_off")]

    def test_of_two_waits_in_a_row_the_longer_is_followed(self, stutter):
        found = stutter(stalled(waits_for("audio", ("wait_for_sound", FUTEX), runs(16, "mix")),
                                waits_for("loader", self.WAITING, runs(64, "inflate"))))
        assert chain(found) == [("lock", "wait_for_assets"), ("cpu", "inflate")]

    def test_the_threads_own_shares_have_all_its_wakers_as_one(self, stutter):
        found = stutter(stalled(waits(40, "disk", "load", READ), waits_for(
            "loader", self.WAITING, runs(36, "inflate"), waits(24, "disk", "fetch", READ)),
            unseen_ms=4))
        assert chain(found) == [("lock", "wait_for_assets"), ("cpu", "inflate")]
        assert [cause for cause, _ in shares(found)] == ["lock", "io"]
        assert [cause for cause, _ in shares(found, "root_shares")] == ["io", "cpu"]

    def test_a_waker_that_left_no_evidence_gives_no_cause(self, stutter):
        capture = stalled(waits_for("loader", self.WAITING, runs(60, "inflate")))
        assert chain(stutter(capture.change("DELETE FROM samples"))) == UNKNOWN

    def test_waits_that_lead_in_a_circle_come_to_an_end(self, stutter):
        capture = stalled(waits(60, "futex", *self.WAITING))
        capture.change("UPDATE waits SET waker = tid;" +
                       "INSERT INTO waits SELECT * FROM waits;" * 6)
        assert chain(stutter(capture)) == [("lock", "wait_for_assets")] * 8


class TestThreadsOfTheDriver:
    """To a thread that waits for them in the driver, the driver's threads are the driver."""

    @cases("thread, activity, cause", {
        "one that draws": ("llvmpipe-0", runs(60, DRIVER), "present"),
        "one that waits for the GPU": ("game:gdrv0", waits(60, "other", DRIVER), "present"),
        "one that compiles": ("game:gdrv0", runs(60, DRIVER, COMPILER), "compile"),
        "Mesa's shader queue": ("game:sh0", runs(60, DRIVER), "compile"),
        "DXVK's shader threads": ("dxvk-shader-h", runs(60, DRIVER), "compile"),
    })
    def test_they_are_no_link_of_the_chain(self, stutter, thread, activity, cause):
        found = stutter(stalled(waits_for(thread, ("draw", DRIVER, FUTEX), activity)))
        assert chain(found) == [(cause, "draw")]

    def test_the_programs_own_thread_that_holds_the_drivers_lock_is_named(self, stutter):
        found = stutter(stalled(waits_for("loader", ("draw", DRIVER, FUTEX),
                                          runs(60, "upload", DRIVER))))
        assert chain(found) == [("lock", "draw"), ("cpu", "upload")]


class TestGarbageCollection:
    COLLECTING = (java("VMThread::run"), java("VM_G1CollectFull::doit"))

    @pytest.mark.parametrize("call", ["JVM_GC", "SafepointSynchronize::block",
                                      "G1CollectedHeap::attempt_allocation_slow"])
    def test_a_wait_in_the_vm_during_a_collection_is_gc(self, stutter, call):
        found = stutter(stalled(waits_for("VM Thread", ("Game.spawn", java(call), FUTEX),
                                          runs(60, *self.COLLECTING))))
        assert chain(found) == [("gc", "Game.spawn")]

    def test_a_safepoint_without_a_collection_is_not_gc(self, stutter):
        found = stutter(stalled(waits_for(
            "VM Thread", ("Game.spawn", java("SafepointSynchronize::block"), FUTEX),
            runs(60, java("VM_ThreadDump::doit")))))
        assert chain(found) == [("lock", "Game.spawn"), ("cpu", "VM_ThreadDump::doit")]

    def test_a_sleep_beside_a_collection_is_not_gc(self, stutter):
        capture = stalled(waits(60, "sleep", "Game.backOff", java("JVM_Sleep"), NANOSLEEP))
        capture.add_activities("VM Thread", capture.present_ms(LATE - 1),
                               runs(69, *self.COLLECTING))
        assert chain(stutter(capture)) == [("sleep", "Game.backOff")]


class TestFunction:
    @cases("stack, function", {
        "the innermost": (("main", "update", "find_paths"), "find_paths"),
        "not the system's": (("main", "find_paths", MEMCPY), "find_paths"),
        "one in the program's library": (("main", Call("solve", "libphysics.so")), "solve"),
        "a callback": (("main", Call("qsort", "libc.so.6", "system"), "compare"), "compare"),
        "not a template of std": (("main", "find_paths", "std::sort<Node *>"), "find_paths"),
        "nor of Rust's": (("main", "find_paths", "<std::thread::Thread>::join",
                           "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop",
                           "hashbrown::map::HashMap<K,V,S,A>::insert"), "find_paths"),
        "its own trait": (("main", "<alloc::vec::Vec<T> as game::Save>::save"),
                          "<alloc::vec::Vec<T> as game::Save>::save"),
        "not generated code without a name": (
            ("main", "run_script", Call("[generated code]", None, "generated")), "run_script"),
        "generated code with a name": (("main", Call("Script.update", None)), "Script.update"),
        "the system's if there is no other": ((MEMCPY,), "memcpy"),
        "but rather the driver's": ((DRIVER, MEMCPY), "si_flush"),
    })
    def test_the_function_is_the_innermost_in_the_programs_own_code(self, stutter, stack, function):
        assert chain(stutter(stalled(runs(60, *stack)))) == [("cpu", function)]

    @pytest.mark.parametrize("percent, function", [(62, "physics"), (58, "update")])
    def test_it_takes_60_percent_or_its_caller_is_named(self, stutter, percent, function):
        found = stutter(stalled(runs(2 * percent, "main", "update", "physics"),
                                runs(200 - 2 * percent, "main", "update", "animate")))
        assert chain(found) == [("cpu", function)]

    def test_a_function_has_the_time_of_what_it_calls(self, stutter):
        found = stutter(stalled(*(runs(24, "main", "update", "physics", name) for name in "abc"),
                                runs(20, "main", "update", "animate")))
        assert chain(found) == [("cpu", "physics")]

    def test_a_function_has_its_time_from_all_its_callers(self, stutter):
        found = stutter(stalled(*(runs(30, "main", name, "hash") for name in "abc")))
        assert chain(found) == [("cpu", "hash")]

    def test_work_without_a_common_caller_has_a_cause_and_no_function(self, stutter):
        assert chain(stutter(stalled(*(runs(30, name) for name in "abc")))) == [("cpu", None)]

    def test_only_the_time_of_the_cause_chooses_the_function(self, stutter):
        found = stutter(stalled(runs(40, "main", "update"),
                                waits(35, "sleep", "main", "back_off", NANOSLEEP),
                                waits(15, "sleep", "main", "update", NANOSLEEP)))
        assert chain(found) == [("sleep", "back_off")]

    def test_a_stutter_has_the_place_of_its_function_and_the_whole_stack(self, stutter):
        named = Call("solve", "libphysics.so", file="solver.c", line=93)
        found = stutter(stalled(runs(60, Call("main", file="main.c", line=7), named, MEMCPY)))
        assert [found[key] for key in ("module", "file", "line", "stack")] == [
            "libphysics.so", "solver.c", 93, ["memcpy", "solve", "main"]]


class TestEnoughEvidence:
    @pytest.mark.parametrize("seen_ms, expected", [(2.6, [("io", "load")]), (2.4, UNKNOWN)])
    def test_a_cause_is_seen_for_over_2_5_ms(self, stutter, seen_ms, expected):
        assert chain(stutter(stalled(waits(seen_ms, "disk", "load", READ)))) == expected

    @pytest.mark.parametrize("lost_ms, seen_ms, cause", [
        (48, 14.5, "io"), (48, 14.3, "unknown"), (500, 15.1, "io"), (500, 14.9, "unknown")])
    def test_evidence_of_30_percent_or_15_ms_speaks_for_the_rest(self, stutter, lost_ms, seen_ms,
                                                                 cause):
        capture = one_late_frame(4 + lost_ms).add_stall(LATE, waits(seen_ms, "disk", "load", READ))
        assert stutter(capture)["cause"] == cause

    def test_the_rest_is_divided_like_what_was_seen(self, stutter):
        found = stutter(one_late_frame(304).add_stall(
            LATE, waits(75, "disk", "load", READ), waits(25, "sleep", "back_off", NANOSLEEP)))
        assert [found[key] for key in ("start_s", "duration_ms", "lost_ms", "seen_ms")] == approx(
            [0.4, 304, 300, 100])
        assert shares(found) == [("io", 79), ("sleep", 21)]
        assert found["share_percent"] == found["shares"][0]["percent"]
        assert "79% of the delay, going by the 100 ms that were seen; 21% was" in found["message"]

    @pytest.mark.parametrize("before, percent", [([], 19), ([runs(2, "update")], 10)])
    def test_less_speaks_for_the_unseen_start_if_it_was_under_way(self, stutter, before, percent):
        capture = one_late_frame(104).add_stall(LATE, *before, waits(10, "disk", "load", READ))
        assert dict(shares(stutter(capture)))["io"] == percent

    def test_the_time_of_several_waits_adds_up(self, stutter):
        reading, sleeping = waits(15, "disk", "load", READ), waits(20, "sleep", "nap", NANOSLEEP)
        found = stutter(stalled(reading, sleeping, reading, sleeping, reading, reading))
        assert (chain(found), shares(found)) == ([("io", "load")], [("io", 65), ("sleep", 35)])

    def test_a_frame_without_evidence_has_no_cause_and_no_share(self, stutter):
        found = stutter(one_late_frame(60))
        assert (chain(found), found["stack"], found["share_percent"]) == (UNKNOWN, [], None)

    def test_the_evidence_of_one_stutter_does_not_explain_the_next(self, report):
        capture = Capture([4] * 100 + [69, 69] + [4] * 100).add_stall(101, runs(60, "find_paths"))
        assert [chain(each) for each in report(capture)["stutters"]] == [
            [("cpu", "find_paths")], UNKNOWN]


class TestOrdinaryWork:
    """A usual frame takes 33 ms here, and the thread runs for 24 ms of them."""

    @staticmethod
    def late(*activities, cpu_ms):
        capture = stalled(*activities, usual_ms=33, cpu_ms=24, unseen_ms=44)
        return capture.count_times(cpu_ms, frame=LATE)

    @pytest.mark.parametrize("ms, function", [(24, None), (60, "update")])
    def test_a_function_takes_clearly_more_than_a_usual_frame(self, stutter, ms, function):
        assert chain(stutter(self.late(runs(ms, "main", "update"), cpu_ms=35 + ms))) == [
            ("cpu", function)]

    def test_the_work_that_follows_a_stall_is_set_aside(self, stutter):
        found = stutter(self.late(runs(18, "main", "find_paths"), runs(24, "main", "update"),
                                  cpu_ms=77))
        assert chain(found) == [("cpu", "find_paths")]

    def test_the_work_that_follows_an_unseen_wait_is_not_blamed(self, stutter):
        assert chain(stutter(self.late(runs(24, "main", "update"), cpu_ms=24))) == UNKNOWN

    @pytest.mark.parametrize("function, expected", [
        ("limit_rate", UNKNOWN), ("back_off", [("sleep", "back_off")])])
    def test_a_sleep_where_usual_frames_sleep_is_not_blamed(self, stutter, function, expected):
        capture = self.late(waits(12, "sleep", "main", function, NANOSLEEP), cpu_ms=24)
        capture.add_checkups([("sleep", ("main", "limit_rate", NANOSLEEP))] * 32)
        assert chain(stutter(capture)) == expected


class TestUnseenWaits:
    """A usual frame takes 30 ms and is blocked for 25. The late one was so before it was seen."""
    FOR_DRIVER, FOR_JOBS = ("futex", ("swap", DRIVER, FUTEX)), ("futex", ("join", FUTEX))
    LIMITER = ("sleep", ("limit_rate", NANOSLEEP))

    @cases("ms, seen, checkups, cause", {
        "it waits only for the driver": (50, runs(4, "draw"), [FOR_DRIVER] * 8, "present"),
        "also for its threads": (50, runs(4, "draw"), [FOR_DRIVER, FOR_JOBS] * 4, "unknown"),
        "also for its limiter": (50, runs(4, "draw"), [FOR_DRIVER, LIMITER] * 4, "present"),
        "nearly always for that": (50, runs(4, "draw"), [FOR_DRIVER] * 2 + [LIMITER] * 20,
                                   "unknown"),
        "nothing is known of it": (50, runs(4, "draw"), [], "unknown"),
        "this frame reads": (50, waits(1, "disk", "load", READ), [FOR_DRIVER] * 8, "unknown"),
        "too much is unseen": (95, runs(4, "draw"), [FOR_DRIVER] * 8, "unknown"),
    })
    def test_other_frames_may_tell_what_it_waited_for(self, stutter, ms, seen, checkups, cause):
        capture = stalled(seen, usual_ms=30, cpu_ms=5, unseen_ms=ms - seen.ms)
        found = stutter(capture.add_checkups(checkups))
        assert chain(found) == [(cause, None)]
        assert ("in other frames" in found["message"]) == (cause == "present")


class TestCounts:
    """The frame lost 100 ms. Its thread's own counts divide that, and stacks then say more."""

    @staticmethod
    def late(cpu_ms, runnable_ms, usual_runnable_ms=0):
        capture = one_late_frame(104).count_times(1, usual_runnable_ms)
        return capture.count_times(1 + cpu_ms, runnable_ms, frame=LATE).describe(exact_cpu_times=1)

    @cases("counts, expected", {
        "running": ((100, 0), [("cpu", 100)]),
        "both": ((60, 35), [("cpu", 60), ("scheduling", 35), ("unknown", 5)]),
        "beyond the usual": ((0, 72, 2), [("scheduling", 70), ("unknown", 30)]),
        "mostly blocked": ((40, 0), [("unknown", 60), ("cpu", 40)]),
    })
    def test_without_stacks_they_are_the_answer(self, stutter, counts, expected):
        found = stutter(self.late(*counts))
        assert (chain(found), shares(found)) == ([(expected[0][0], None)], expected)

    def test_the_words_give_each_large_share(self, stutter):
        assert stutter(self.late(60, 35))["message"].endswith(
            "was running, in a function that was not seen; that was 60% of the delay; 35% was "
            "waiting for a CPU")

    def test_a_limiters_shorter_sleep_takes_nothing_from_the_cause(self, stutter):
        capture = one_late_frame(40, usual_ms=16, cpu_ms=5).count_times(40, frame=LATE)
        assert shares(stutter(capture)) == [("cpu", 100)]

    def test_they_outweigh_the_part_that_was_seen(self, stutter):
        found = stutter(self.late(80, 0).add_stall(LATE, waits(20, "disk", "load", READ)))
        assert (chain(found), shares(found)) == ([("cpu", None)], [("cpu", 80), ("io", 20)])

    @pytest.mark.parametrize("compile_ms, expected", [
        (40, [("compile", 70), ("scheduling", 30)]), (4, [("scheduling", 96), ("compile", 4)])])
    def test_waiting_for_a_cpu_does_not_hide_a_long_compile(self, stutter, compile_ms, expected):
        compiling = ("link", DRIVER, COMPILER)
        capture = self.late(compile_ms, 100 - compile_ms).add_stall(
            LATE, runs(compile_ms, *compiling), has_no_cpu(95 - compile_ms, *compiling))
        found = stutter(capture)
        assert (chain(found), shares(found)) == ([(expected[0][0], "link")], expected)

    def test_a_compile_that_was_hardly_seen_has_all_the_running(self, stutter):
        found = stutter(self.late(100, 0).add_stall(LATE, runs(6, "link", DRIVER, COMPILER)))
        assert (chain(found), shares(found)) == ([("compile", "link")], [("compile", 100)])

    @pytest.mark.parametrize("reads, cause", [(1200, "io"), (1000, "cpu")])
    def test_the_running_between_very_many_reads_is_reading(self, stutter, reads, cause):
        capture = self.late(55, 0).add_stall(LATE, *[waits(45 / reads, "disk", "load")] * reads)
        assert stutter(capture)["cause"] == cause

    def test_running_goes_to_what_a_profile_has_sampled(self, stutter):
        capture = self.late(72, 0)
        capture.add_activities("game", capture.present_ms(LATE - 1), runs(72, "find_paths"))
        assert chain(stutter(capture)) == [("cpu", "find_paths")]

    def test_those_of_another_tools_log_are_no_cause(self, stutter):
        assert shares(stutter(self.late(100, 0).describe(via="import"))) == [("unknown", 100)]


def test_samples_of_another_counter_than_the_clock_are_no_time(stutter):
    capture = stalled(runs(60, "find_paths"))
    capture.insert("counters", id=1, available=1, name="cycles")
    assert chain(stutter(capture.change("UPDATE samples SET counter = 1, count = 9"))) == UNKNOWN


@cases("activity, names, rival", {
    "a majority": (has_no_cpu(60, "step"), ["make", "cc1", "cc1"], "cc1"),
    "only half": (has_no_cpu(60, "step"), ["make", "cc1", "ld", "cc1"], None),
    "mostly another user's": (has_no_cpu(60, "step"), [None, "cc1", None], None),
    "another cause": (runs(60, "step"), ["cc1"], None),
})
def test_what_ran_instead_is_named_if_it_mostly_did(stutter, activity, names, rival):
    capture = stalled(activity)
    for number, name in enumerate(names):
        capture.insert("rivals", time_ns=at(capture.present_ms(LATE - 1) + 10 + number), name=name)
    assert stutter(capture)["rival"] == rival


class TestGroups:
    @staticmethod
    def playing(*activities):
        """Every 50th frame stalls in one of these, and loses 5 ms more than that takes."""
        capture = Capture([ms for each in activities for ms in [4] * 49 + [UNSEEN_MS + each.ms]]
                          + [4] * 50).count_times(1)
        for number, activity in enumerate(activities, 1):
            capture.add_stall(50 * number, activity)
        return capture

    @staticmethod
    def groups(report):
        return [tuple(group[key] for key in ("cause", "function", "stutters", "lost_ms",
                                             "worst_frame")) for group in report["stutter_groups"]]

    def test_the_group_with_most_lost_time_is_first_and_has_its_worst_frame(self, report):
        capture = self.playing(runs(20, "find_paths"), waits(200, "disk", "load", READ),
                               runs(50, "find_paths"), runs(30, "find_paths"))
        assert self.groups(report(capture)) == [("io", "load", 1, 205, 100),
                                                ("cpu", "find_paths", 3, 115, 150)]

    def test_a_group_has_one_cause_and_one_function(self, report):
        capture = self.playing(runs(60, "load"), waits(50, "disk", "load", READ), runs(40, "mix"))
        assert [group[:2] for group in self.groups(report(capture))] == [
            ("cpu", "load"), ("io", "load"), ("cpu", "mix")]

    def test_stutters_are_grouped_by_the_end_of_their_chain(self, report):
        capture = self.playing(runs(40, "inflate"),
                               waits_for("loader", ("wait", FUTEX), runs(60, "inflate")))
        assert self.groups(report(capture)) == [("cpu", "inflate", 2, 110, 100)]

    def test_a_stall_that_two_windows_show_is_one_stutter(self, report):
        capture = stalled(runs(60, "find_paths")).add_window([4] * 100 + [69] + [4] * 99, 0.1)
        assert self.groups(report(capture)) == [("cpu", "find_paths", 1, 65, LATE)]

    def test_a_part_keeps_the_causes_and_numbers_of_its_stutters(self, report):
        capture = self.playing(runs(40, "mix"), runs(60, "inflate"))
        assert self.groups(report(capture, "--from", 0.3)) == [("cpu", "inflate", 1, 65, 100)]


def test_the_text_tells_the_whole_chain(gfxmon, save):
    end = runs(30 * SAMPLE_MS, "load_assets", Call("inflate", file="assets.c", line=93))
    path = save(stalled(waits_for("loader", ("wait_for_assets", FUTEX), end)))
    message = gfxmon.json("report", path)["stutters"][0]["message"]
    places = [message.index(word) for word in (
        "Frame 101", "69 ms", "wait_for_assets", "loader", "inflate (assets.c:93)", "% of")]
    assert places == sorted(places)
    assert message in " ".join(gfxmon.cli("report", path).split())


@pytest.mark.parametrize("damage", [
    "UPDATE stacks SET caller = id", "DELETE FROM functions WHERE id = 1",
    "UPDATE waits SET stack = 1000000", "DROP TABLE samples"])
def test_damaged_evidence_is_refused(gfxmon, save, damage):
    capture = stalled(waits(60, "sleep", "main", "back_off", NANOSLEEP))
    gfxmon.refusal("CAPTURE_UNREADABLE", "report", save(capture.change(damage)))
