"""Windows programs under Wine."""
import re
import shutil
import subprocess

import pytest

from engine import by_plant, chain, usual
from rig import assert_whole, counts, until

pytestmark = pytest.mark.slow

IMAGE_BASE = 0x140000000


def test_a_game_is_named_after_its_exe_and_has_every_frame(rig, wine):
    game = shutil.copy(rig.bin / "game.exe", rig.directory / "Half a Game.exe")
    rig.start("wine", game, 90, env=wine).finish()
    assert [capture["name"] for capture in rig.json("list")] == ["Half a Game.exe"]
    assert_whole(rig.json("report", "last"), ("glx", 90))


def test_attach_by_the_name_of_the_exe(manual, wine):
    program = manual.start("wine", manual.bin / "game.exe", 25, "wait", env=wine)
    until(lambda: program.read_line().strip() == "waiting", "the game")
    manual.cli("attach", "game.exe", "--background")
    program.resume().finish()
    assert counts(manual.json("report", "game.exe")) == [("glx", 25)]


def test_run_follows_a_windows_launcher(manual, wine):
    report = manual.json("run", "wine", "cmd", "/c", "Z:" + str(manual.bin / "game.exe"), 35,
                         env=wine)
    assert (report["name"], report["frames"]) == ("game.exe", 35)
    assert "cmd.exe" in report["launchers"]


def test_a_launcher_with_anti_cheat_is_known_by_the_end_of_a_long_name(rig, wine):
    launcher = shutil.copy(rig.bin / "game.exe", rig.directory / "ALongNameForAGame_BE.exe")
    rig.start("wine", launcher, "start", f"Z:{rig.bin}/game.exe 40", env=wine).finish()
    assert rig.json("list") == [] and "ANTI_CHEAT" in rig.codes()


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_anti_cheat_dll_is_noticed(rig, wine, when):
    dll = shutil.copy(rig.bin / "game.exe", rig.directory / "BEClient_x64.dll")
    program = rig.start("wine", rig.bin / "game.exe", 40, "wait",
                        env={**wine, f"LOAD_{when.upper()}": f"Z:{dll}"})
    until(lambda: "ANTI_CHEAT" in rig.codes(), "the anti-cheat")
    program.resume().finish()
    assert rig.json("list") == [] and (when == "after" or "ATTACHED" not in rig.codes())


def play(rig, wine, game, rounds=5):
    program = rig.start("wine", game, "stalls", rounds, env=wine).finish()
    return by_plant(program, rig.json("report", "last"))


@pytest.mark.parametrize("game", ["game.exe", "game-pdb.exe"])
def test_a_stall_is_blamed_on_its_function_in_the_exe(rig, wine, game):
    found = play(rig, wine, rig.bin / game)
    assert {plant: usual(found[plant], lambda each: tuple(chain(each)))
            for plant in ("cpu", "sleep", "lock", "event")} == {
        "cpu": (("cpu", "find_paths"),),
        "sleep": (("sleep", "back_off"),),
        "lock": (("lock", "wait_for_assets"), ("cpu", "inflate_textures")),
        "event": (("lock", "wait_for_event"),)}
    assert usual(found["sleep"], lambda each: each["module"]) == game

    stack = usual(found["sleep"], lambda each: tuple(each["stack"]))
    assert {"NtDelayExecution", "Sleep"} <= set(stack[:stack.index("back_off")])
    assert "RtlUserThreadStart" in stack[-3:] or "BaseThreadInitThunk" in stack[-3:]


def test_a_stripped_exe_is_named_by_its_functions_addresses(rig, wine):
    game = rig.directory / "bare.exe"
    subprocess.run(["x86_64-w64-mingw32-strip", "-o", game, rig.bin / "game.exe"], check=True)
    symbols = subprocess.check_output(["x86_64-w64-mingw32-nm", rig.bin / "game.exe"], text=True)
    address = int(re.search(r"(\w+) t find_paths\n", symbols)[1], 16) - IMAGE_BASE
    assert usual(play(rig, wine, game, 3)["cpu"], lambda each: each["function"]) == \
        f"bare.exe+{address:#x}"


def test_a_profile_has_whole_stacks(manual, wine):
    report = manual.json("run", "wine", manual.bin / "game.exe", 20000, env=wine)
    assert report["samples"] > 100 and report["whole_stacks_percent"] >= 95


def test_a_windows_file_is_known_by_its_content_and_not_by_its_extension(rig, wine):
    game = shutil.copy(rig.bin / "game.exe", rig.directory / "game.bin")
    assert usual(play(rig, wine, game, 3)["cpu"], lambda each: each["function"]) == "find_paths"
