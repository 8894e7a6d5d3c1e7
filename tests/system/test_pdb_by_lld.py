"""`gfxmon symbolize` on the PDBs that LLVM writes when it stands in for Microsoft's tools."""
import json
import re
from pathlib import PureWindowsPath

import pytest

from rig import SOURCE, some
from shipped import run, stacks_in
from windows import sampled_at

pytestmark = pytest.mark.slow

POOL = "game::Pool<game::Tile,16>"


def link(folder, processor, *flags):
    """Gives the program, its id, and the addresses of its instructions."""
    game = folder / "game.exe"
    run("clang", f"--target={processor}-pc-windows-msvc", "-O2", "-ffunction-sections", *flags,
        "-c", "-o", folder / "game.obj", SOURCE / "tests/workloads/windows/level.cc")
    run("lld-link", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib", f"/out:{game}",
        folder / "game.obj")
    headers = run("objdump", "-p", game)
    guid, age = re.search(r"RSDS signature (\w+) age (\d+)", headers).groups()
    base = int(re.search(r"ImageBase\s+(\w+)", headers)[1], 16)
    code = re.findall(r"(?m)^ +(\w+):(?!.*int3)", run("objdump", "-d", "--no-show-raw-insn", game))
    return game, f"{guid.upper()}{int(age):X}", [int(address, 16) - base for address in code]


@pytest.mark.parametrize("processor", ["x86_64", "i686"])
def test_every_address_gets_the_lines_that_llvm_finds(gfxmon, processor):
    """A function's start, which is aligned, can have two lines. LLVM takes the first of them, and
    Microsoft's own reader the last, so those addresses are left out."""
    game, build_id, code = link(gfxmon.directory, processor, "-g", "-gcodeview")
    addresses = [address for address in code if address % 16]
    answers = run("llvm-symbolizer-15", "--relative-address", "--output-style=JSON", "--obj", game,
                  *map(hex, addresses))
    game.unlink()
    path = sampled_at(addresses, build_id).save(gfxmon.directory / "game.gfxmon")
    gfxmon.cli("symbolize", path, "--symbols", gfxmon.directory)

    for answer, stack in some(zip(json.loads(answers), stacks_in(path), strict=True)):
        assert [call[1:] for call in reversed(stack)] == [
            (PureWindowsPath(call["FileName"]).name, call["Line"]) for call in answer["Symbol"]]
    assert {tuple(call[0] for call in stack) for stack in stacks_in(path)} >= {
        ("game::load", "game::mix"), (f"{POOL}::operator()", f"{POOL}::refill", "game::mix")}


@pytest.mark.parametrize("processor", ["x86_64", "i686"])
def test_code_without_debug_information_is_named_by_its_public_symbols(gfxmon, processor):
    _, build_id, addresses = link(gfxmon.directory, processor)
    path = sampled_at(addresses, build_id).save(gfxmon.directory / "game.gfxmon")
    gfxmon.cli("symbolize", path, "--symbols", gfxmon.directory)
    assert {stack[0][0].partition("+")[0] for stack in stacks_in(path)} == {
        "start", f"{POOL}::operator()", f"{POOL}::Pool<game::Tile,16>", "game.exe"}


def test_the_folders_of_the_source_stay_out_of_the_capture(gfxmon):
    _, build_id, addresses = link(gfxmon.directory, "x86_64", "-g", "-gcodeview", "-DWITH_LAMBDA")
    path = sampled_at(addresses, build_id).save(gfxmon.directory / "game.gfxmon")
    gfxmon.cli("symbolize", path, "--symbols", gfxmon.directory)
    assert any("lambda at level.cc:" in stack[0][0] for stack in stacks_in(path))
    assert b"workloads" not in path.read_bytes()
