"""The advice on a run's ordinary pace, on its dips, and on what the machine did to it."""
import pytest

from paces import add_readings, count_times, drifting, steady
from places import DRIVER, FUTEX, NANOSLEEP
from synthetic import Call, Capture, at, has_no_cpu, runs, waits_for

RUNNING = (None, ())
IN_DRIVER = ("other", ("main", DRIVER))
SLEEPING = ("sleep", ("main", "limit_rate", NANOSLEEP))
HALVED = steady(60, 6) + steady(30, 4) + steady(60, 6)


def paced(times, found, running):
    capture = Capture(times, exact_cpu_times=1)
    return count_times(capture, running).add_checkups([found] * int(sum(times) / 200), busy=running)


def in_the_dip(capture, name, usual, value):
    return add_readings(capture, name, [usual] * 6 + [value] * 4 + [usual] * 6)


def under(pressure, capture):
    capture.insert("pressure", time_ns=at(100), kind=pressure)
    return capture


def stalled(activity=None, cpu_ms=1, runnable_ms=0):
    capture = Capture([4] * 100 + [69] + [4] * 100).count_times(1)
    capture.count_times(cpu_ms, runnable_ms, frame=101)
    return capture.add_stall(101, activity) if activity else capture


def java(name):
    return Call(name, "libjvm.so", "system")


CASES = {
    "capped": lambda: paced(steady(60), SLEEPING, 0.1),
    "vsync": lambda: paced(steady(60), IN_DRIVER, 0.1),
    "gpu-bound": lambda: paced(drifting(47, 0.2), IN_DRIVER, 0.1),
    "cpu-bound": lambda: paced(drifting(47, 0.2), RUNNING, 1),
    "heat": lambda: under("thermal", paced(drifting(47, 0.2), RUNNING, 1)),
    "slowed-down": lambda: paced(HALVED, SLEEPING, 0.01),
    "clock": lambda: in_the_dip(paced(HALVED, RUNNING, 1), "cpu_clock", 4000, 1900),
    "memory": lambda: in_the_dip(paced(HALVED, ("disk", ("main",)), 0.1), "memory_pressure", 0, 45),
    "quota": lambda: under("quota", stalled(has_no_cpu(60, "step"), runnable_ms=65)),
    "work-unseen": lambda: stalled(cpu_ms=66),
    "garbage-collection": lambda: stalled(waits_for(
        "VM Thread", ("Game.spawn", java("JVM_GC"), FUTEX),
        runs(60, java("VMThread::run"), java("VM_G1CollectFull::doit")))),
}


@pytest.mark.parametrize("code", CASES)
def test_the_evidence_decides_the_advice(report, code):
    assert report(CASES[code]())["opening"]["advice_code"] == code
