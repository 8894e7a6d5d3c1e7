"""Copies of one real capture that stand for many runs, with frame times that a test chooses."""
import math
import pwd
import random
import shutil
import sqlite3
from contextlib import closing

from rig import capture_of_frames, change, replace_frames

DAY_NS = 86400 * 10 ** 9
SAMPLED = "INSERT INTO notes VALUES ('IMPORT_SAMPLED', 'one in every 100 ms');"


def wandering(seed, count=3000, ms=10.0, step=0.03, memory=0.9):
    """Frame times of which each is much like the one before, as in a game."""
    noise, level = random.Random(seed), 0
    for _ in range(count):
        level = memory * level + noise.gauss(0, step)
        yield round(ms * math.exp(level), 6)


class Runs:
    def __init__(self, rig):
        self.rig, self.count = rig, 0
        self.model = capture_of_frames(rig, [], "model")
        rig.cli("rm", "last")

    def add(self, times_ms, script="", **info):
        """Each begins a day after the one before. In a key of `info`, "__" is a dot."""
        self.count += 1
        path = shutil.copy(self.model, self.rig.directory / f"run-{self.count}.gfxmon")
        replace_frames(path, times_ms)
        info = {"id": f"{self.count:08x}", "name": "game",
                "start_unix_ns": (20000 + self.count) * DAY_NS + DAY_NS // 2, **info}
        change(path, "".join(f"REPLACE INTO info VALUES ('{key.replace('__', '.')}', {value!r});"
                             for key, value in info.items()) + script)
        return path

    def keep(self, *arguments, **info):
        """Likewise, among the user's captures. Gives its id."""
        return self.rig.json("import", self.add(*arguments, **info))["id"]


def driver(version):
    return f"UPDATE builds SET version = '{version}', build_id = hex('{version}') " \
           "WHERE role = 'driver';"


def cpu_load(cores):
    """A row of `usage` at every 50th frame, for a process that keeps so many cores busy."""
    return f"INSERT INTO usage SELECT time_ns, CAST(time_ns * {cores} AS INTEGER), 1 FROM frames " \
           "WHERE rowid % 50 = 0;"


def remembered(rig, user="root"):
    """The ids in a user's history, read without gfxmon, which would add what is missing."""
    path = rig.state / f"captures/{pwd.getpwnam(user).pw_uid}/history.db"
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as history:
            return {row[0] for row in history.execute("SELECT id FROM runs")}
    except sqlite3.OperationalError:
        return set()
