"""How many planted stalls auto-detect explains, and how many samples unwind whole."""
from collections import Counter

from bench import run

from engine import CHAINS, score

EACH = 20
EVERY = 30
FEW = ["cpu", "lock", "sleep"]
RUNS = [
    ("4 ms frames, one thread", "", CHAINS, (20, 50)),
    ("4 ms frames, renderer", "renderer", CHAINS, (20, 50)),
    ("4 ms frames, one thread", "", FEW, (12, 10, 8)),
    ("60 frames/s, one thread", "period=16667 work=5000", FEW, (30, 20)),
]


def outcomes(rig, plants, stall_ms, steps):
    """Gives the percentages of stalls that were not explained rightly, and of wrong ones."""
    program = rig.draw("egl", f"open {steps} plant={','.join(plants)} stall={stall_ms} "
                              f"every={EVERY} play={EVERY * EACH * len(plants)}").finish()
    counts = sum(score(program, rig.report(program), steps == "renderer").values(), Counter())
    right, unknown = (100 * counts[each] / counts.total() for each in ("right", "unknown"))
    return 100 - right, max(100 - right - unknown, 0)


def main(figures, rig):
    for name, steps, plants, lengths in RUNS:
        for stall_ms in lengths:
            missed, wrong = outcomes(rig, plants, stall_ms, steps)
            figures.add(f"{name}, {len(plants)} kinds of {stall_ms} ms: not right", [missed],
                        5 if plants is CHAINS else None, "%", 1)
            figures.add("  wrong", [wrong], 1 if plants is CHAINS else None, "%", 1)

    for command in ("glmark2 -b :duration=0.5", "vkcube --c 3000"):
        rig.cli("run", "--", *command.split())
        report = rig.json("report", "last")
        figures.add(f"{command.split()[0]}: of {report['samples']} samples, not whole",
                    [100 - report["whole_stacks_percent"]], 5, "%", 1)


if __name__ == "__main__":
    run(main, f"Causes: {EACH} stalls of each kind")
