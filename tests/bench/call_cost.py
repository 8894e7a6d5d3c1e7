"""What an OpenCL call costs in each depth."""
import sys

from figures import Figures

from rig import BUILD, Rig, api_calls

ROUNDS = 7
CALLS = 20000
STORM = 3000000


def burst(program):
    return float(program.step().lines.pop())


def profile_round(rig, program):
    idle = burst(program)

    empty = rig.start(BUILD / "tests/empty-uprobe", program.pid, rig.bin / "compute-opencl",
                      "do_nothing").reach_wait()
    floor = burst(program)
    empty.finish()

    rig.cli("attach", program.pid, "--background")
    cost = burst(program) - idle
    report = rig.json("report", rig.json("detach", program.pid)["path"])
    assert api_calls(report) == {"clSetKernelArg": CALLS}, "a lost call is no speed"
    return cost, cost / floor


def storm(rig, auto):
    rig.cli("auto", auto)
    program = rig.start("compute-opencl", "open", "scale=1", f"storm={STORM}").finish()
    return float(program.lines[0])


def main():
    figures = Figures(f"An OpenCL call: median (quartiles) of {ROUNDS} rounds")
    with Rig() as rig:
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        steps = f"wait arguments={CALLS} wait floor={CALLS} wait arguments={CALLS}".split()
        program = rig.start("compute-opencl", "open", *steps * ROUNDS, "wait").reach_wait()
        cost, ratio = zip(*(profile_round(rig, program) for _ in range(ROUNDS)))
        program.finish()
        storms = [(storm(rig, "off"), storm(rig, "on")) for _ in range(ROUNDS)]
    figures.add("profile depth", cost, None, "ns", 0)
    figures.add("profile depth, against an empty uprobe", ratio, 4, "times")
    figures.add("a flood of calls, unwatched", [STORM / off * 1e3 for off, _ in storms], None,
                "million a second")
    figures.add("the same, slowed by watch depth", [100 * (on / off - 1) for off, on in storms],
                2, "%")
    return figures.missed


if __name__ == "__main__":
    sys.exit(main())
