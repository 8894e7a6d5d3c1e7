"""Plays the game in Lua, for planted.py."""
from typing import Any

from rig import SOURCE, Rig


def play(rig: Rig, rounds: int, lua: str = "luajit") -> tuple[dict[str, Any], list[str]]:
    program = rig.start(f"game-{lua}", SOURCE / "tests/workloads/lua/game.lua",
                        env={"ROUNDS": str(rounds)}).reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    return rig.report(program.resume().finish()), program.lines
