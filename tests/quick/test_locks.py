"""Which waits of a profile are for a lock, and who held it."""
import pytest

from places import FUTEX
from synthetic import Call, Capture, Running

LOCK = Call("pthread_mutex_lock", "libc.so.6", "system")
UNLOCK = Call("pthread_mutex_unlock", "libc.so.6", "system")


def system(*names):
    return tuple(Call(name, "libsystem.so", "system") for name in names)


def wait(capture, thread, from_ms, ms, function, waker=None, holder=None, futex=0x1000, **more):
    return capture.add_wait_sample(thread, from_ms, ms, "futex", ("main", function, LOCK),
                                   waker_stack=("main", holder, UNLOCK) if holder else (),
                                   waker=waker, futex=futex, **more)


def rows(report):
    return [(lock["function"], lock["holder_function"], lock["waits"], lock["waited_ms"])
            for lock in report["locks"]]


def profile():
    return Capture([10] * 100)


def test_locks_are_listed_with_the_worst_first_and_sampled_waits_count_in_full(report):
    capture = wait(profile(), "game", 0, 30, "draw", "loader", "load")
    wait(capture, "audio", 100, 0.5, "mix", "game", "play", futex=0x2000, weight=100)
    assert rows(report(capture)) == [("mix", "play", 100, 50), ("draw", "load", 1, 30)]


def test_a_wait_whose_end_was_not_seen_adds_to_the_time_but_not_to_the_holders(report):
    capture = wait(wait(profile(), "game", 0, 30, "draw"), "game", 50, 5, "draw", "loader", "load")
    lock, = report(capture)["locks"]
    assert (lock["waited_ms"], lock["holder_function"], lock["holder_percent"]) == (35, "load", 100)
    assert rows(report(wait(profile(), "game", 0, 30, "draw"))) == [("draw", None, 1, 30)]


@pytest.mark.parametrize("futexes", [(1, 1, 1), (1, 2, 3)], ids=["shared", "one for each thread"])
def test_the_holder_is_the_one_that_kept_the_queue_waiting_not_the_next_in_it(report, futexes):
    capture = wait(profile(), "a", 0, 20, "look_up", "loader", "rebuild", futexes[0])
    wait(capture, "b", 0, 20.1, "look_up", "a", "look_up", futexes[1])
    wait(capture, "c", 0, 20.2, "look_up", "b", "look_up", futexes[2])
    lock, = report(capture)["locks"]
    assert (lock["holder_function"], round(lock["holder_percent"], 1)) == ("rebuild", 99.5)


def test_a_holder_that_waits_for_another_lock_stays_the_holder_of_its_own(report):
    capture = wait(profile(), "loader", 0, 20, "open_file", "disk", "flush", futex=1)
    wait(capture, "game", 0, 21, "draw", "loader", "load", futex=2)
    assert rows(report(capture)) == [("draw", "load", 1, 21), ("open_file", "flush", 1, 20)]


@pytest.mark.parametrize("calls, callee", [
    (system("pthread_rwlock_wrlock"), "pthread_rwlock_wrlock"),
    (system("malloc", "__lll_lock_wait_private"), "malloc"),
    (("std::mutex::lock", "__gthread_mutex_lock", LOCK), "std::mutex::lock"),
    (("std::sys::sync::mutex::futex::Mutex::lock_contended", *system("syscall")),
     "std::sys::sync::mutex::futex::Mutex::lock_contended"),
    (("parking_lot::raw_mutex::RawMutex::lock_slow", *system("syscall")),
     "parking_lot::raw_mutex::RawMutex::lock_slow"),
    (system("RtlEnterCriticalSection", "NtWaitForAlertByThreadId"), "RtlEnterCriticalSection"),
    (system("monitorenter", "ObjectMonitor::enter", "pthread_cond_timedwait"), "monitorenter"),
])
def test_the_waiter_is_the_function_that_asked_for_the_lock(report, calls, callee):
    capture = profile().add_wait_sample("game", 0, 30, "futex", ("main", "draw", *calls))
    lock, = report(capture)["locks"]
    assert (lock["function"], lock["callee"]) == ("draw", callee)


@pytest.mark.parametrize("kind, calls", [
    ("futex", (FUTEX,)),
    ("futex", (FUTEX, *system("__pthread_mutex_cond_lock", "__lll_lock_wait"))),
    ("futex", system("pthread_join")),
    ("futex", system("sem_wait")),
    ("futex", system("JVM_MonitorWait", "ObjectMonitor::wait", "pthread_cond_wait")),
    ("futex", (LOCK, "on_signal", FUTEX)),
    (None, (LOCK,)),
])
def test_waiting_for_work_or_for_a_cpu_is_no_contention(report, kind, calls):
    assert report(profile().add_wait_sample("game", 0, 30, kind, ("main", *calls)))["locks"] == []


def test_a_timeout_and_the_wait_for_a_cpu_after_it_count_as_one_wait(report):
    capture = profile().add_wait_sample("game", 0, 8, "sleep", ("main", "draw", LOCK), futex=1)
    capture.add_wait_sample("game", 8, 2, None, ("main", "draw", LOCK), futex=1)
    assert rows(report(capture)) == [("draw", None, 1, 10)]


def test_a_range_has_only_its_part_of_a_wait(report):
    capture = wait(profile(), "game", 100, 300, "draw", "loader", "load")
    wait(capture, "game", 900, 50, "save")
    assert rows(report(capture, "--from", "0.2", "--to", "0.35")) == [("draw", "load", 1, 150)]


@pytest.mark.parametrize("ms, is_told", [(3000, True), (20, False)])
def test_the_opening_of_a_program_without_frames_names_a_lock_that_cost_much(report, ms, is_told):
    capture = Capture().add_activities("loader", 0, Running(4000, ("main", "load"))).end(4000)
    opening = report(wait(capture, "game", 0, ms, "serve", "loader", "load"))["opening"]
    assert ("for a lock in serve, which load held" in opening["cost"]) == is_told


def test_a_capture_without_waits_does_not_claim_that_there_was_no_contention(report):
    assert report(Capture([10] * 100, via="auto"))["locks"] is None


def test_the_text_and_the_page_show_the_locks_that_matter(gfxmon, save):
    capture = wait(Capture([10] * 1000), "game", 0, 30, "draw<b>", "loader", "load")
    path = save(wait(capture, "game", 50, 2, "count"))
    table = gfxmon.cli("report", path).split("Contended locks")[1].split("\n\n")[0]
    assert [line.split() for line in table.splitlines()[1:]] == [
        ["WAITED", "WAITS", "WAITER", "CALLING", "HOLDER"],
        ["30.0", "ms", "1", "draw<b>", "pthread_mutex_lock", "load"]]
    page = gfxmon.cli("export", path, "--format", "html")
    assert "draw&lt;b&gt;" in page.split("Contended locks")[1]
