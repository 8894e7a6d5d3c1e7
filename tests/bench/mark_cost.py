"""What an ITT call costs with the collector loaded, beside an empty uprobe on its marker."""
from bench import AUTO_OFF, burst_ns, run, start_empty_uprobe

ROUNDS = 9
FRAMES = 10000


def one_round(rig, program):
    idle = burst_ns(program)

    empty = start_empty_uprobe(rig, program, rig.bin / "gfxmon-itt.so", "gfxmon_mark")
    floor = burst_ns(program)
    empty.finish()

    rig.cli("attach", program.pid, "--background")
    cost = burst_ns(program)
    capture = rig.json("detach", program.pid)
    assert (capture["frames"], capture["lost_events"]) == (FRAMES, 0), "a lost frame is no speed"
    return idle, cost, idle / floor, cost / floor


def main(figures, rig):
    program = rig.start("marks", "quick=1", *["wait", f"burst={FRAMES}"] * 3 * ROUNDS, "wait",
                        env=rig.json("env")).reach_wait()
    idle, cost, idle_ratio, ratio = zip(*(one_round(rig, program) for _ in range(ROUNDS)))
    figures.add("not recorded", idle, None, "ns", 1)
    figures.add("recorded", cost, None, "ns", 0)
    figures.add("not recorded, against an empty uprobe", idle_ratio, 0.05, "times", 3)
    figures.add("recorded, against an empty uprobe", ratio, 2, "times")


if __name__ == "__main__":
    run(main, "A frame's begin or end", ROUNDS, config=AUTO_OFF)
