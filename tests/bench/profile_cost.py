"""What a profile costs a CPU-bound program, beside perf's at the same rate."""
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from bench import AUTO_OFF, run
from meters import cpu_ns, gfxmon

from rig import notes, until

ROUNDS = 11
FRAMES = 600
RATE = 499


@contextmanager
def by_gfxmon(rig, program, sizes):
    rig.cli("attach", program.pid, "--background")
    yield gfxmon(rig)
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
    yield [perf.pid]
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
    with tool as processes:
        play(program)
        work, own = play(program, processes)
    return 100 * (1 - work / bare), 100 * own


def main(figures, rig):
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


if __name__ == "__main__":
    run(main, f"A profile at {RATE} samples/s", ROUNDS, config=AUTO_OFF)
