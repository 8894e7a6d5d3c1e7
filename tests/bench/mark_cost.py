"""What an ITT call costs with the collector loaded, beside an empty uprobe on its marker."""
import sys

from figures import Figures

from rig import BUILD, Rig

ROUNDS = 9
FRAMES = 10000


def burst(program):
    return float(program.step().lines.pop())


def one_round(rig, program):
    idle = burst(program)

    empty = rig.start(BUILD / "tests/empty-uprobe", program.pid, rig.bin / "gfxmon-itt.so",
                      "gfxmon_mark").reach_wait()
    floor = burst(program)
    empty.finish()

    rig.cli("attach", program.pid, "--background")
    cost = burst(program)
    capture = rig.json("detach", program.pid)
    assert (capture["frames"], capture["lost_events"]) == (FRAMES, 0), "a lost frame is no speed"
    return idle, cost, idle / floor, cost / floor


def main():
    figures = Figures(f"A frame's begin or end: median (quartiles) of {ROUNDS} rounds")
    with Rig() as rig:
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        program = rig.start("marks", "quick=1", *["wait", f"burst={FRAMES}"] * 3 * ROUNDS, "wait",
                            env=rig.json("env")).reach_wait()
        idle, cost, idle_ratio, ratio = zip(*(one_round(rig, program) for _ in range(ROUNDS)))
    figures.add("not recorded", idle, None, "ns", 1)
    figures.add("recorded", cost, None, "ns", 0)
    figures.add("not recorded, against an empty uprobe", idle_ratio, 0.05, "times", 3)
    figures.add("recorded, against an empty uprobe", ratio, 2, "times")
    return figures.missed


if __name__ == "__main__":
    sys.exit(main())
