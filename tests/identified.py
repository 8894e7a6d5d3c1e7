"""Records a program that draws without end, for as long as gfxmon needs to identify it."""
import re
import sqlite3
import subprocess
from contextlib import closing
from typing import Any

from rig import Rig, until

Report = dict[str, Any]

# Auto-detect discards a capture that has fewer.
FRAMES_KEPT = 30


def identify(rig: Rig, *command: Any, table: str = "builds", user: str | None = None,
             env: dict[str, str] | None = None) -> Report:
    """Gives the program's report, once its capture has a row in this table."""
    earlier = {capture["id"] for capture in rig.json("list", user=user)}

    def find() -> Report | None:
        for capture in rig.json("list", user=user):
            if capture["id"] not in earlier and capture["frames"] >= FRAMES_KEPT:
                with closing(sqlite3.connect(f"file:{capture['path']}?mode=ro", uri=True)) as file:
                    if file.execute(f"SELECT 1 FROM {table}").fetchone():
                        return capture
        return None

    program = rig.start(*command, stderr=subprocess.DEVNULL, user=user, env=env)
    capture = until(find, f"a capture with {table}")
    program.kill()
    program.wait()
    return rig.json("report", capture["id"], user=user)


def translators(report: Report) -> list[tuple[str, str | None]]:
    return [(each["name"], each["version"]) for each in report["translators"]]


def packaged(package: str) -> str:
    """The version that Debian has of a package, as its makers write it."""
    version = subprocess.check_output(["dpkg-query", "-Wf", "${Version}\n", package], text=True)
    return re.findall(r"^[0-9.]*[0-9]", version)[0]
