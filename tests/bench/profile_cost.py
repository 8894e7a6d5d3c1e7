"""What a profile costs a CPU-bound program, beside perf's at the same rate; what it costs programs
that wait often; and what it costs other programs meanwhile."""
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from bench import AUTO_OFF, run
from bystander_cost import step_ns
from meters import cpu_ns, gfxmon

from rig import BUILD, notes, until
from wait_mix import Round

ROUNDS = 11
FRAMES = 600
RATE = 499
ROUND_MS = 1000

# The unwinder reads the libraries' symbols once, a second after the attach.
WARMING_ROUNDS = 2
WAITERS = [("switches threads 20,000 times a second", "relay=2", 5),
           ("does so beside 1,000 threads that wake 10 times a second", "relay=2 pool=1000", None)]


@contextmanager
def by_gfxmon(rig, program, sizes):
    rig.cli("attach", program.pid, "--background")
    yield lambda: gfxmon(rig)
    report = rig.json("report", rig.json("detach", program.pid)["path"])
    assert report["frames"] == 2 * FRAMES and "STACKS_LOST" not in notes(report)
    sizes.append(Path(report["path"]).stat().st_size / report["samples"])


@contextmanager
def by_perf(rig, program, sizes):
    data = rig.directory / "perf.data"
    data.unlink(missing_ok=True)
    perf = rig.start("perf", "record", "--call-graph", "dwarf", "-e", "cpu-clock", "-F", RATE,
                     "--no-buildid", "-o", data, "-p", program.pid, stderr=subprocess.PIPE)
    until(data.exists, "perf")
    time.sleep(0.5)
    yield lambda: [perf.pid]
    perf.send_signal(signal.SIGINT)
    perf.finish(status=-signal.SIGINT)
    samples = len(rig.start("perf", "script", "-i", data, "-G", "-F", "tid").finish().lines)
    sizes.append(data.stat().st_size / samples)


def play(program, others=()):
    """Gives the share of the time that went on the program's work, and the cores that the other
    processes used."""
    own, start = cpu_ns(*others), time.monotonic_ns()
    work = int(program.step().lines.pop().split()[0])
    took = time.monotonic_ns() - start
    return work / took, (cpu_ns(*others) - own) / took


def costs(program, tool):
    bare, _ = play(program)
    with tool as find_processes:
        play(program)
        work, own = play(program, find_processes())
    return 100 * (1 - work / bare), 100 * own


@contextmanager
def profiled(rig, program):
    rig.cli("attach", program.pid, "--background")
    yield
    assert "STACKS_LOST" not in notes(rig.json("report", rig.json("detach", program.pid)["path"]))


def useful_share(program):
    played = Round(program)
    return played.useful_ns / (played.end_ns - played.start_ns)


def waiting_costs(rig, program):
    """The program and all of gfxmon share one CPU, so the slowdown has the helpers' work in it."""
    bare = useful_share(program)
    with profiled(rig, program):
        for pid in gfxmon(rig)[1:]:
            os.sched_setaffinity(pid, os.sched_getaffinity(program.pid))
        for _ in range(WARMING_ROUNDS):
            useful_share(program)
        processes = gfxmon(rig)
        own, start = cpu_ns(*processes), time.monotonic_ns()
        share = useful_share(program)
        own = (cpu_ns(*processes) - own) / (time.monotonic_ns() - start)
    return 100 * (1 - share / bare), 100 * own


def add_waiters(figures, rig):
    cpu = min(os.sched_getaffinity(0))
    for name, roles, most in WAITERS:
        program = rig.start("taskset", "-c", cpu, "wait-mix", ROUND_MS, *roles.split()).reach_wait()
        slower, own = zip(*(waiting_costs(rig, program) for _ in range(ROUNDS)))
        figures.add(f"a program that {name} is slower by", slower, most, "%")
        figures.add("  of which gfxmon's processes take", own, None, "% of a core")
        program.finish()


def add_bystander(figures, rig):
    program = rig.start("wait-mix", ROUND_MS).reach_wait()
    pipe = rig.start(BUILD / "tests/bystander", "pipe", 1500)
    slower = []
    for _ in range(ROUNDS):
        bare = step_ns(pipe)
        with profiled(rig, program):
            slower.append(100 * (step_ns(pipe) / bare - 1))
    figures.add("pipe ping-pong beside a profile is slower by", slower, None, "%")


def add_cpu_bound(figures, rig):
    sizes = {by_gfxmon: [], by_perf: []}
    program = rig.draw("glx", f"open blind period=0 work=4000 wait play={FRAMES} useful repeat")
    program.reach_wait()
    ours, perfs = zip(*([costs(program, tool(rig, program, sizes[tool])) for tool in sizes]
                        for _ in range(ROUNDS)))

    for name, rounds, most in (("gfxmon", ours, 2), ("perf", perfs, None)):
        slower, own = zip(*rounds)
        figures.add(f"{name}: the program is slower by", slower, most, "%")
        figures.add("  its own processes", own, None, "% of a core")
    figures.add("gfxmon's slowdown less perf's", [a[0] - b[0] for a, b in zip(ours, perfs)], 0,
                "points")
    figures.add("perf's bytes for a sample against gfxmon's",
                [b / a for a, b in zip(*sizes.values())], None, "times", 0, least=20)
    program.kill()


def main(figures, rig):
    add_cpu_bound(figures, rig)
    add_waiters(figures, rig)
    add_bystander(figures, rig)


if __name__ == "__main__":
    run(main, f"A profile at {RATE} samples/s", ROUNDS, config=AUTO_OFF)
