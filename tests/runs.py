"""Series of synthetic captures that stand for a program's runs, for comparisons and histories."""
import json
import math
import pwd
import random
import sqlite3
from contextlib import closing

from synthetic import Capture

DAY_NS = 86400 * 10 ** 9
SAMPLED = "INSERT INTO notes VALUES ('IMPORT_SAMPLED', 'one in every 100 ms');"


def wandering(seed, count=3000, ms=10.0, step=0.03, memory=0.9):
    """Frame times of which each is much like the one before, as in a game."""
    noise, level = random.Random(seed), 0
    for _ in range(count):
        level = memory * level + noise.gauss(0, step)
        yield round(ms * math.exp(level), 6)


def capture_of_frames(rig, times_ms, name="frames"):
    """The path of a capture with these frame times."""
    return Capture(times_ms).save(rig.directory / f"{name}.gfxmon")


def capture_of_many_frames(rig, count):
    """The frames take 4 ms, but for one of 250 ms a hundred past the middle."""
    return capture_of_frames(rig, (250 if i == count // 2 + 100 else 4 for i in range(1, count)),
                             count)


class Runs:
    def __init__(self, rig):
        self.rig, self.count = rig, 0

    def add(self, times_ms, script="", **info):
        """Saves a run that begins a day after the one before, and gives its path. The script is SQL
        that changes the capture."""
        self.count += 1
        info = {"id": f"{self.count:08x}", "run": f"{self.count:08x}",
                "start_unix_ns": (20000 + self.count) * DAY_NS + DAY_NS // 2, **info}
        capture = Capture(times_ms, **info).change(script)
        return capture.save(self.rig.directory / f"run-{self.count}.gfxmon")

    def keep(self, *arguments, **info):
        """Adds a run to the user's captures, and gives its id."""
        return self.rig.json("import", self.add(*arguments, **info))["id"]


def judge(rig, *words, limit=5):
    """The exit status, and the kinds of remark on the last side."""
    result = rig.try_cli("compare", "--json", *words, "--fail-if-slower", limit)
    return result.returncode, [each["kind"]
                               for each in json.loads(result.stdout)["sides"][-1]["remarks"]]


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
