"""What many frames cost: whether any is lost, the recorder's memory, and the disk."""
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from bench import burst_ns, run
from meters import memory_mb

FLOOD_FRAMES, STEPS = 10 ** 7, 10
PROGRAMS = 50
GAME_FRAMES = 7200

# A time takes SQLite two bytes more once the machine has been up for 39 hours.
FRAME_BYTES_MAX = 22 if time.monotonic_ns() < 2 ** 47 else 24


def bytes_in(path):
    """Gives the size of a capture that is being recorded, with what its write-ahead log holds."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
        return capture.execute("SELECT page_count * page_size "
                               "FROM pragma_page_count, pragma_page_size").fetchone()[0]


def measure_flood(figures, rig):
    program = rig.draw("glx", f"open frames=1 wait burst={FLOOD_FRAMES // STEPS} repeat")
    before = sum(report["frames"] for report in rig.reports(program.reach_wait().pid))
    rates, memory = [], []
    for _ in range(STEPS):
        rates.append(1e6 / burst_ns(program))
        memory.append(memory_mb(rig.recorder()))
    capture = rig.json("detach", program.pid)
    program.finish()

    figures.add("a flood from one program", rates, None, "thousand frames/s", 0, least=200)
    figures.add(f"  not recorded, of {FLOOD_FRAMES}", [before + FLOOD_FRAMES - capture["frames"]],
                0, "frames", 0, least=0)
    figures.add("  the recorder's private memory at most", [max(memory)], 16, "MB")
    figures.add("  its growth after the first million frames", [memory[-1] - memory[0]], 4, "MB")
    figures.add("  on disk", [Path(capture["path"]).stat().st_size / capture["frames"]],
                FRAME_BYTES_MAX, "bytes a frame", 1)
    rig.cli("rm", capture["id"])


def measure_crowd(figures, rig):
    programs = [rig.draw("glx", "open blind work=10 period=4167 wait play=1200").reach_wait()
                for _ in range(PROGRAMS)]
    rig.cli("list")
    for program in [program.resume() for program in programs]:
        program.finish()
    recorded = sum(rig.report(program)["frames"] for program in programs)
    figures.add(f"{PROGRAMS} programs at 240 frames/s: not recorded", [PROGRAMS * 1200 - recorded],
                0, "frames", 0, least=0)


def measure_game(figures, rig):
    program = rig.draw("glx", f"open period=4167 play=240 wait play={GAME_FRAMES} wait")
    path = Path(rig.report(program.reach_wait())["path"])
    before, log = bytes_in(path), Path(f"{path}-wal")

    changes, start = set(), time.monotonic()
    program.resume()
    while time.monotonic() - start < GAME_FRAMES / 240 - 1:
        changes.add(round(log.stat().st_mtime, 1))
        time.sleep(0.02)
    rate = (len(changes) - 1) / (time.monotonic() - start)
    program.reach_wait()
    figures.add("a game at 240 frames/s: the recorder's private memory",
                [memory_mb(rig.recorder())], 16, "MB")
    rig.cli("list")
    figures.add("  on disk", [(bytes_in(path) - before) / GAME_FRAMES], FRAME_BYTES_MAX,
                "bytes a frame", 1)
    figures.add("  batches written", [rate], 1.05, "a second")
    program.finish()


def main(figures, rig):
    measure_flood(figures, rig)
    measure_crowd(figures, rig)
    measure_game(figures, rig)


if __name__ == "__main__":
    run(main, "Many frames, under auto-detect")
