"""What the daemon keeps of programs that have ended."""
import os
import time

from bench import run
from meters import cpu_ns, memory_mb

from rig import children

WARM_UP, PROGRAMS = 200, 2000


def held_after(rig, programs):
    crowd = [rig.draw("glx", "open wait frames=100").reach_wait() for _ in range(50)]
    crowd.append(rig.draw("glx", "sleepers=500 open wait play=60").reach_wait())
    for program in [program.resume() for program in crowd]:
        rig.processes.remove(program.finish())
    for i in range(programs):
        rig.draw(("glx", "egl", "vulkan")[i % 3], "open frames=40").finish()
        rig.processes.pop()

    # Captures still wait for their digests, and probes for two quiet seconds.
    daemon, used = rig.daemon.pid, 0
    while children(daemon) or cpu_ns(daemon) - used > 10 ** 6:
        used = cpu_ns(daemon)
        time.sleep(5)
    return round(memory_mb(daemon) * 1000), len(os.listdir(f"/proc/{daemon}/fd"))


def main(figures, rig):
    rig.start_weston()
    before, after = held_after(rig, WARM_UP), held_after(rig, PROGRAMS)
    for what, old, new in zip(("private memory (kB)", "descriptors"), before, after):
        figures.add(f"{what} after {PROGRAMS} more, {new} against {old}", [new / old], 1.1, "times")
    figures.add("private memory", [after[0] / 1000], 4, "MB")


if __name__ == "__main__":
    run(main, "After 50 programs at once, one with 500 threads, and short ones in a row")
