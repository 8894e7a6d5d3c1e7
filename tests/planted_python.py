"""The Python game with planted stalls, for tests/planted.py."""
from pathlib import Path
from typing import Any

from rig import SOURCE, Rig

WORKLOADS = SOURCE / "tests/workloads/python"
DEBIAN = Path("/usr/bin/python3")


def play(rig: Rig, rounds: int, *kinds: str,
         python: Path = DEBIAN) -> tuple[dict[str, Any], list[str]]:
    program = rig.start(python, "-B", WORKLOADS / "game.py", rounds, *kinds).reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    return rig.report(program.resume().finish()), program.lines
