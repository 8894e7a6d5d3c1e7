"""What watching costs, in rounds with and without gfxmon that take turns.

The cost is the CPU time of gfxmon's processes, and what the program is charged besides its own
work. An interrupt that hits neither is charged to nobody. So every CPU is also kept busy, at the
lowest priority, by a loop that counts the time it gets: that shows all, but with more noise.
"""
import os
import time
from collections import namedtuple
from pathlib import Path

from bench import AUTO_OFF, run
from meters import cpu_ns, gfxmon

from rig import BUILD, changed_code, until

ROUNDS = 11
STOLEN_MAX = 0.01
TRIES = 6
FRAMES = 600
STUTTERS = "plant=cpu,lock,sleep stall=20"
WATCHED = [
    ("240 frames/s", "", 0.5),
    ("every 6th frame stutters", f"{STUTTERS} every=6", 2),
    ("200 threads, and every 30th frame stutters", f"sleepers=200 {STUTTERS}", 2),
]


Cores = namedtuple("Cores", "charged all")


def play(rig, program, soak):
    """Gives how many cores went on other things than the program's work, by both measures."""
    pids = [program.pid, *gfxmon(rig)]
    charged = -cpu_ns(*pids)
    start, before = map(int, soak.step().lines.pop().split())
    work = int(program.step().lines.pop().split()[0])
    end, after = map(int, soak.step().lines.pop().split())
    charged += cpu_ns(*pids)
    return Cores((charged - work) / (end - start),
                 len(os.sched_getaffinity(0)) - (after - before + work) / (end - start))


def stolen_s():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def play_undisturbed(rig, program, soak):
    """Plays again for as long as the host of a virtual machine takes its CPUs. Gives the best
    round, and how many there were."""
    tries = []
    while len(tries) < TRIES and not (tries and min(tries)[0] <= STOLEN_MAX):
        stolen, start = stolen_s(), time.monotonic()
        cores = play(rig, program, soak)
        tries.append(((stolen_s() - stolen) / (time.monotonic() - start) / os.cpu_count(), cores))
    return min(tries)[1], len(tries)


def switch(rig, program, on):
    rig.cli("auto", "on" if on else "off")
    until(lambda: bool(changed_code(program.pid)) == on, "the switch")


def rounds(rig, soak, steps):
    """Pairs of what play() gives without and with gfxmon."""
    program = rig.draw("glx", f"open blind {steps} wait play={FRAMES} useful repeat").reach_wait()
    for _ in range(ROUNDS):
        until(lambda: gfxmon(rig) == [rig.daemon.pid], "the last capture's helpers to end")
        bare, _ = play_undisturbed(rig, program, soak)
        switch(rig, program, True)
        play(rig, program, soak)
        watched, tries = play_undisturbed(rig, program, soak)
        yield bare, watched
        switch(rig, program, False)
        report = rig.json("report", "last")
        assert report["surfaces"][0]["frames"] == (1 + tries) * FRAMES, "a lost frame is no speed"
        assert "STACKS_LOST" not in str(report["notes"]), "nor is a lost stack"
    program.finish()


def main(figures, rig):
    soak = rig.start(BUILD / "tests/soak", *os.sched_getaffinity(0))
    for name, steps, most in WATCHED:
        pairs = list(rounds(rig, soak, f"period=4167 {steps}"))
        figures.add(f"watch depth: {name}",
                    [100 * (on.charged - off.charged) for off, on in pairs], most,
                    "% of a core")
        figures.add("  as the whole machine feels it",
                    [100 * (on.all - off.all) for off, on in pairs], None, "% of a core")


if __name__ == "__main__":
    run(main, "Watching a game", ROUNDS, config=AUTO_OFF)
