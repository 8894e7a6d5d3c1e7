"""The game in C# whose stalls tests/planted.py scores."""
from typing import Any

from rig import Rig


def play(rig: Rig, rounds: int, *plants: str,
         mono: tuple[Any, ...] = ("mono",)) -> tuple[dict[str, Any], list[str]]:
    program = rig.start(*mono, rig.bin / "mono-Game.exe", rounds, *plants).reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    return rig.report(program.resume().finish()), program.lines
