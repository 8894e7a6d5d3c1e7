"""Windows programs under Wine."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from engine import by_plant, chain, usual
from rig import BUILD, SOURCE, assert_whole, counts, some, until
from shipped import run, stacks_in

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


def place_of(text):
    """The file and the line of the game's source that has this text."""
    lines = (SOURCE / "tests/workloads/windows/stalls.h").read_text().splitlines()
    return "stalls.h", 1 + lines.index(text)


SLEEP = ("back_off", *place_of("    Sleep(STALL_MS);"))
SPIN = ("find_paths", *place_of("    spin(STALL_MS);"))


def record(rig, wine, game):
    return Path(rig.profile("wine", game, "stalls", 2, env=wine)[0]["path"])


def calls_in(capture):
    return {call for table in ("samples", "wait_samples") for stack in stacks_in(capture, table)
            for call in stack}


@pytest.mark.parametrize("game", ["game.exe", "game-pdb.exe"])
def test_dwarf_and_a_pdb_beside_the_exe_give_lines_at_once(manual, wine, game):
    assert calls_in(record(manual, wine, manual.bin / game)) >= {SLEEP, SPIN}


def symbolize(rig, capture, folder):
    """Gives the reason why the .exe got no names, or None."""
    result = rig.try_cli("symbolize", "--json", capture, "--symbols", folder)
    module, = [each for each in json.loads(result.stdout)["modules"] if each["file"] == "bare.exe"]
    return module["reason"]


def assert_named(capture):
    assert calls_in(capture) >= {SLEEP, SPIN}
    assert ("find_paths", "spin") in {tuple(call[0] for call in stack[-2:])
                                      for stack in stacks_in(capture)}
    assert [call for call in calls_in(capture) if call[0] == "back_off"] == [SLEEP]


def test_a_deleted_exe_is_named_by_its_pdb_and_by_no_other(manual, wine):
    """The PDB beside the .exe is of another build, so the unwinder must refuse it too."""
    game = Path(shutil.copy(manual.bin / "game-pdb.exe", manual.directory / "bare.exe"))
    shutil.copy(BUILD / "other-build/game-pdb.pdb", manual.directory)
    capture = record(manual, wine, game)
    game.unlink()
    unnamed = set(some(call for call in calls_in(capture) if call[0].startswith("bare.exe+")))

    assert symbolize(manual, capture, BUILD / "other-build")["code"] == \
        "DEBUG_FILE_OF_OTHER_BUILD"
    assert calls_in(capture) >= unnamed
    assert "stalls.h" not in {file for _, file, _ in calls_in(capture)}

    assert symbolize(manual, capture, manual.bin / "game-pdb.pdb") is None
    assert_named(capture)


@pytest.mark.parametrize("options", [[], ["--only-keep-debug"]], ids=["unstripped", "split"])
def test_a_mingw_exe_is_named_by_its_dwarf(manual, wine, options):
    game, debug = manual.directory / "bare.exe", manual.directory / "names.debug"
    run("x86_64-w64-mingw32-strip", "-o", game, manual.bin / "game-id.exe")
    capture = record(manual, wine, game)
    game.unlink()
    run("x86_64-w64-mingw32-objcopy", *options, manual.bin / "game-id.exe", debug)
    assert symbolize(manual, capture, debug) is None
    assert_named(capture)


def test_a_mingw_exe_without_an_id_is_told_how_to_get_one(manual, wine):
    game = manual.directory / "bare.exe"
    run("x86_64-w64-mingw32-strip", "-o", game, manual.bin / "game.exe")
    reason = symbolize(manual, record(manual, wine, game), manual.bin / "game.exe")
    assert reason["code"] == "NO_BUILD_ID" and "-Wl,--build-id" in reason["fix"]
