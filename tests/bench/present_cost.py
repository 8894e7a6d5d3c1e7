"""What timing the present call costs in a profile, beside a program that auto-detect records.

The hardware breakpoint costs a debug exception in each frame. Linux also loads and clears it at
each of the thread's context switches, which a hypervisor may intercept. Under Wine a probe takes
its place, which Linux usually has to single-step. A library with the name of Wine's asks for that.
"""
import os
import shutil

from bench import burst_ns, run
from meters import cpu_ns

ROUNDS = 9
CALLS = 2000
SLEEPS = 1000
RATE = 240


def start(rig, **env):
    one_round = f"wait burst={CALLS} wait {'nap=0 ' * SLEEPS}"
    program = rig.draw("glx", f"open frames=1 {one_round * (ROUNDS + 1)} wait", env=env)
    os.sched_setaffinity(program.reach_wait().pid, [max(os.sched_getaffinity(0))])
    return program


def play(program):
    """Gives the microseconds of one present, and of the CPU time around one sleep."""
    present, before = burst_ns(program), cpu_ns(program.pid)
    program.step()
    return present / 1000, (cpu_ns(program.pid) - before) / SLEEPS / 1000


def main(figures, rig):
    ntdll = shutil.copy("/usr/lib/x86_64-linux-gnu/libutil.so.1", rig.directory / "ntdll.so")
    programs = start(rig), start(rig), start(rig, LD_PRELOAD=str(ntdll))
    for profiled in programs[1:]:
        rig.cli("attach", profiled.pid, "--background")
    for program in programs:
        play(program)
    rig.cli("list")

    rounds = [[play(program) for program in programs] for _ in range(ROUNDS)]
    for profiled in programs[1:]:
        report = rig.json("report", rig.json("detach", profiled.pid)["path"])
        assert report["surfaces"][0]["in_present_ms"] and not report["lost_events"]

    added = [ours[0] - base[0] for base, ours, _ in rounds]
    figures.add("added to a present", added, None, "µs")
    figures.add("a present against one under auto-detect",
                [ours[0] / base[0] for base, ours, _ in rounds], None, "times", 1)
    figures.add(f"at {RATE} frames/s", [each * RATE / 1e4 for each in added], 0.5, "% of a core")
    figures.add("added to each sleep of the presenting thread",
                [ours[1] - base[1] for base, ours, _ in rounds], None, "µs")
    figures.add("added to a present under Wine",
                [wine[0] - base[0] for base, _, wine in rounds], None, "µs")


if __name__ == "__main__":
    run(main, "The time inside the present call", ROUNDS)
