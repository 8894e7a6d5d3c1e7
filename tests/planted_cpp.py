"""The stripped C++ game of planted.py, which gets its names afterwards from its debug file."""
from typing import Any

from rig import BUILD, Rig


def play(rig: Rig, rounds: int) -> tuple[dict[str, Any], list[str]]:
    program = rig.start("dungeon", rounds).finish()
    rig.cli("symbolize", rig.report(program)["id"], "--symbols", BUILD / "symbols")
    return rig.report(program), program.lines
