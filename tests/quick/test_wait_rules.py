"""How spins, translators' threads and a driver's threads without a CPU lead to a cause."""
import pytest

from engine import chain
from places import COMPILER, DRIVER, FUTEX, POLL, READ
from synthetic import (SAMPLE_MS, UNSEEN_MS, Call, Capture, at, has_no_cpu, length_ms, runs, waits,
                       waits_for)

LATE = 101
DRAWING = ("draw", DRIVER, FUTEX)
DXVK = Call("d3d11.dll+0x14d450", "d3d11.dll", "driver")


def stalled(*activities, cpu_ms=1):
    """A capture whose late frame ends with these activities, and runs for this long."""
    capture = Capture([4] * 100 + [UNSEEN_MS + length_ms(activities)] + [4] * 100)
    return capture.count_times(1).count_times(cpu_ms, frame=LATE).add_stall(LATE, *activities)


def stall_start_ms(capture):
    return capture.present_ms(LATE - 1) + UNSEEN_MS


def spinning(wait):
    """A thread that spins has samples, as well as its wait."""
    capture = stalled(wait, cpu_ms=UNSEEN_MS + wait.ms)
    return capture.add_activities("game", stall_start_ms(capture), runs(wait.ms, *wait.stack))


def add_rivals(capture, name, thread, ms):
    for number in range(round(ms / SAMPLE_MS)):
        capture.insert("rivals", time_ns=at(stall_start_ms(capture) + (number + 0.5) * SAMPLE_MS),
                       name=name, tid=capture.thread(thread))
    return capture


@pytest.fixture
def stutter(report):
    def find(capture):
        found, = report(capture)["stutters"]
        return found
    return find


class TestSpins:
    @pytest.mark.parametrize("kind", ["spin", "clock"])
    def test_a_driver_that_spins_waits_for_the_gpu(self, stutter, kind):
        assert chain(stutter(spinning(waits(60, kind, "draw", DRIVER)))) == [("present", "draw")]

    def test_a_driver_does_not_spin_for_the_programs_worker(self, stutter):
        wait = waits_for("audio", ("draw", DRIVER), runs(60, "mix"), kind="spin")
        assert chain(stutter(spinning(wait))) == [("present", "draw")]

    @pytest.mark.parametrize("kind", ["spin", "clock"])
    def test_a_spin_that_nothing_explains_is_cpu_work(self, stutter, kind):
        assert chain(stutter(spinning(waits(60, kind, "idle")))) == [("cpu", "idle")]

    def test_a_loop_on_the_clock_that_usual_frames_have_too_is_a_limiter(self, stutter):
        capture = spinning(waits(60, "clock", "limit")).add_checkups(
            [("clock", ("limit",))] * 8, every_ms=50)
        assert chain(stutter(capture)) == [("sleep", "limit")]

    @pytest.mark.parametrize("rival, cause", [("game", "cpu"), ("indexer", "scheduling")])
    def test_a_worker_is_short_of_a_cpu_only_if_the_spin_did_not_take_it(self, stutter, rival,
                                                                         cause):
        capture = spinning(waits_for("worker", ("join",), has_no_cpu(60, "bake"), kind="spin"))
        assert chain(stutter(add_rivals(capture, rival, "worker", 60))) == [
            ("lock", "join"), (cause, "bake")]


class TestThreadsOfTheDriver:
    @staticmethod
    def starved(thread, *stack):
        return stalled(waits_for(thread, DRAWING, has_no_cpu(50, *stack), runs(10, *stack)))

    def test_another_program_that_has_their_cpu_is_the_cause(self, stutter):
        found = stutter(add_rivals(self.starved("llvmpipe-0", DRIVER), "indexer", "llvmpipe-0", 50))
        assert (chain(found)[-1][0], found["rival"]) == ("scheduling", "indexer")

    def test_if_none_of_the_programs_threads_ran_another_program_did(self, stutter):
        assert chain(stutter(self.starved("llvmpipe-0", DRIVER)))[-1][0] == "scheduling"

    @pytest.mark.parametrize("stack, cause", [((DRIVER,), "present"),
                                              ((DRIVER, COMPILER), "compile")])
    def test_waiting_for_each_other_is_part_of_their_work(self, stutter, stack, cause):
        capture = self.starved("queue-0", *stack)
        capture.add_activities("queue-1", stall_start_ms(capture), runs(50, *stack))
        assert chain(stutter(add_rivals(capture, "queue-1", "queue-0", 50))) == [(cause, "draw")]

    def test_their_wait_for_a_disk_is_io(self, stutter):
        capture = stalled(waits_for("queue-0", DRAWING, waits(60, "disk", DRIVER, READ)))
        assert chain(stutter(capture)) == [("io", "draw")]

    def test_a_wait_without_a_waker_is_for_those_that_compile_meanwhile(self, stutter):
        capture = stalled(waits(60, "futex", *DRAWING))
        capture.add_activities("game:zcfq0", stall_start_ms(capture), runs(60, DRIVER))
        assert chain(stutter(capture)) == [("compile", "draw")]


class TestTranslators:
    def test_their_idle_threads_lead_to_the_game(self, stutter):
        sleeping = waits_for("main", (DXVK, FUTEX), waits(60, "poll", "back_off", POLL))
        assert chain(stutter(stalled(waits_for("dxvk-cs", (DXVK, FUTEX), sleeping)))) == [
            ("lock", None), ("lock", None), ("sleep", "back_off")]

    @pytest.mark.parametrize("stack, cause", [((DXVK, FUTEX), "lock"),
                                              ((DXVK, DRIVER, FUTEX), "present")])
    def test_they_wait_for_the_gpu_only_in_the_driver_below(self, stutter, stack, cause):
        assert chain(stutter(stalled(waits(60, "futex", *stack))))[-1][0] == cause


def test_a_window_librarys_wait_for_the_compositor_is_present(stutter):
    swapping = Call("libSDL2-2.0.so.0+0x126410", "libSDL2-2.0.so.0", "system")
    assert chain(stutter(stalled(waits(60, "compositor", "main", swapping, POLL)))) == [
        ("present", "main")]


def test_a_wait_for_another_process_without_a_stack_has_no_cause(stutter):
    assert chain(stutter(stalled(waits(60, "transfer")))) == [("unknown", None)]
