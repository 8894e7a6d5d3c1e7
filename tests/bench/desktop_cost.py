"""What the tray costs while nothing draws, and the graph at a million frames."""
import time
from contextlib import closing

from bench import run
from meters import cpu_ns, memory_mb, wake_ups

from desktop import Desktop, Dunst
from runs import capture_of_many_frames

IDLE_S = 20
KEYS = 40


def measure_tray(figures, desktop, rig):
    desktop.start_tray(rig)
    dunst = Dunst(desktop, rig)
    agent = desktop.start_agent(rig)
    rig.draw("glx", "open pace=4000 frames=1200").finish()
    dunst.find("draw-glx ended")

    # GLib's pool threads end after 15 s without work.
    time.sleep(20)
    before = wake_ups(agent.pid)
    time.sleep(IDLE_S)
    figures.add(f"tray: wake-ups in {IDLE_S} s", [wake_ups(agent.pid) - before], 0, "times", 0)
    figures.add("tray: resident", [memory_mb(agent.pid, "VmRSS")], 8, "MB")


def time_to_zoom(desktop, rig, frames):
    window = desktop.start_window(rig, capture_of_many_frames(rig, frames))
    desktop.await_focus("gfxmon")
    desktop.find("From .*")
    before = cpu_ns(window.pid)
    desktop.run("xdotool", "key", "--delay", 200, *["plus", "minus"] * (KEYS // 2))
    spent = cpu_ns(window.pid) - before
    window.terminate()
    return spent / KEYS / 1e6


def main(figures, rig):
    with closing(Desktop(rig)) as desktop:
        measure_tray(figures, desktop, rig)
        few, many = (time_to_zoom(desktop, rig, frames) for frames in (10_000, 1_000_000))
        figures.add(f"zooming a million frames ({many:.1f} ms) against 10,000", [many / few], 2,
                    "times")


if __name__ == "__main__":
    run(main, "The tray and the window")
