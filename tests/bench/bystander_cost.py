"""What gfxmon costs the programs that it does not watch, in rounds with and without a daemon."""
import statistics
import time

from bench import run
from meters import cpu_ns, gfxmon

from rig import BUILD

ROUNDS = 51
STEPS = 25
GAMES = [("a watched game", "", 2),
         ("one that stutters twice a second", "plant=sleep stall=20 every=120", None)]


def step_ns(bystander):
    """Gives the lower quartile of a step's time, as a machine's neighbours only ever add time."""
    return statistics.quantiles([int(bystander.step().lines.pop()) for _ in range(STEPS)], n=4)[0]


def rounds(rig, bystander, settle):
    """Yields the bystander's slowdown with a daemon, and that daemon's CPU load, in percent."""
    before = step_ns(bystander)
    for _ in range(ROUNDS):
        rig.start_daemon()
        settle()
        processes = gfxmon(rig)
        own, start = cpu_ns(*processes), time.monotonic_ns()
        watched = step_ns(bystander)
        own = (cpu_ns(*processes) - own) / (time.monotonic_ns() - start)
        rig.stop_daemon()
        after = step_ns(bystander)
        yield 100 * (2 * watched / (before + after) - 1), 100 * own
        before = after


def main(figures, rig):
    storm = rig.start(BUILD / "tests/bystander", "storm", 15)
    slower, own = zip(*rounds(rig, storm, lambda: None))
    figures.add("a storm of short processes is slower by", slower, 1, "%")
    figures.add("  gfxmond meanwhile", own, None, "% of a core")

    def await_recording():
        rig.cli("list")
        time.sleep(0.5)
        assert rig.programs()[game.pid]["state"] == "recording"

    pipe = rig.start(BUILD / "tests/bystander", "pipe", 1500)
    for name, steps, most in GAMES:
        game = rig.draw("glx", f"open blind period=4167 {steps} play=1000000000")
        slower, _ = zip(*rounds(rig, pipe, await_recording))
        figures.add(f"pipe ping-pong beside {name} is slower by", slower, most, "%")
        game.kill()


if __name__ == "__main__":
    run(main, "Other programs", ROUNDS, config=None)
