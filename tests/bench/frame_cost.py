"""What gfxmon adds to a present call, beside an empty uprobe on the same function.

One process calls the present function in bursts with no context current, so that the driver
returns at once. Its bursts take turns: unprobed, under the empty uprobe, and under gfxmon.
"""
import statistics
import sys

from figures import spread

from rig import BUILD, LIBRARIES, Rig

ROUNDS = 15
CALLS = 20000
RATIO_MAX = 2.0
FUNCTIONS = {"glx": ("libGLX.so.0", "glXSwapBuffers"), "egl": ("libEGL.so.1", "eglSwapBuffers")}


def burst(program):
    return float(program.step().lines.pop().split()[1])


def one_round(rig, program, api):
    bare = burst(program)

    library, function = FUNCTIONS[api]
    empty = rig.start(BUILD / "tests/empty-uprobe", program.pid, LIBRARIES / library, function)
    empty.reach_wait()
    floor = burst(program) - bare
    empty.finish()

    rig.cli("attach", program.pid, "--background")
    cost = burst(program) - bare
    capture = rig.json("detach", program.pid)
    assert (capture["frames"], capture["lost_events"]) == (CALLS, 0), "a lost frame is no speed"
    return floor, cost, cost / floor


def main():
    print(f"Added to each present call: median (quartiles) of {ROUNDS} rounds of {CALLS} calls\n")
    print(f"{'':5}{'empty uprobe, ns':24}{'gfxmon, ns':24}ratio, at most {RATIO_MAX}")
    worst = 0
    with Rig() as rig:
        rig.start_display()
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        for api in FUNCTIONS:
            program = rig.draw(api, f"open frames=1 wait burst={CALLS} repeat").reach_wait()
            floors, costs, ratios = zip(*(one_round(rig, program, api) for _ in range(ROUNDS)))
            print(f"{api:5}{spread(floors, 0):24}{spread(costs, 0):24}{spread(ratios, 2)}")
            worst = max(worst, statistics.median(ratios))
    return worst > RATIO_MAX


if __name__ == "__main__":
    sys.exit(main())
