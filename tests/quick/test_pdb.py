"""`gfxmon symbolize` on made-up captures of a Windows program."""
import json
import re
from pathlib import PureWindowsPath

import pytest

from fuzz.seeds.pdb_file import CALLS, GUID_TEXT, LOAD, SECTION, pdb
from rig import SOURCE, some
from shipped import run, stacks_in
from synthetic import Capture, at


def sampled_at(addresses, build_id, starts=None):
    """A capture with a sample at each address, whose function begins there or as `starts` says."""
    capture = Capture([10] * 100)
    capture.insert("modules", file="game.exe", format="pe", build_id=build_id, pdb="game.pdb")
    for place, address in enumerate(addresses):
        name = f"game.exe+{(starts or {}).get(address, address):#x}"
        function = capture.insert("functions", name=name, module="game.exe", role="own")
        stack = capture.insert("stacks", function=function, module=1, address=address)
        capture.insert("samples", time_ns=at(1 + place), tid=capture.thread("game"), stack=stack,
                       reading=0, counter=0)
    return capture


@pytest.fixture
def symbolize(gfxmon, save):
    """A function that gives the module's reason, and the calls at each offset, innermost first."""
    def name(content, offsets=CALLS, age="1", starts=None):
        file = gfxmon.directory / "symbols/game.pdb"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
        path = save(sampled_at([SECTION + each for each in offsets], GUID_TEXT + age, starts))
        result = gfxmon.try_cli("symbolize", "--json", path, "--symbols", file.parent)
        return json.loads(result.stdout)["modules"][0]["reason"], {
            offset: [call for call in reversed(stack) if not call[0].startswith("game.exe+")]
            for offset, stack in zip(offsets, stacks_in(path), strict=True)}
    return name


@pytest.mark.parametrize("block_bytes", [64, 512, 4096, 32768])
def test_the_records_of_microsofts_tools_give_calls_and_lines(symbolize, block_bytes):
    assert symbolize(pdb(block_bytes)) == (None, CALLS)


def test_the_age_that_counts_is_the_linkers(symbolize):
    assert symbolize(pdb(age=26), age="1A") == (None, CALLS)
    reason, calls = symbolize(pdb(age=26), age="1D")
    assert reason["code"] == "DEBUG_FILE_OF_OTHER_BUILD" and not any(calls.values())


def test_a_stripped_pdb_names_only_what_its_public_symbols_vouch_for(symbolize):
    _, calls = symbolize(pdb(is_stripped=True), [0x28, 0x42, 0x74, 0x7c],
                         starts={SECTION + 0x74: SECTION + 0x70, SECTION + 0x7c: SECTION + 0x78})
    assert calls == {0x28: [(LOAD, None, None)], 0x42: [], 0x74: [("memcpy", None, None)], 0x7c: []}


@pytest.mark.parametrize("content, words", [
    (pdb(has_omap=True), "OMAP"), (pdb()[:-1], "cut short"), (b"BSJB" + bytes(99), "portable PDB"),
    (b"Microsoft C/C++ program database 2.00\r\n" + bytes(99), "Visual C++ 6")],
    ids=["rearranged", "cut", "portable", "old"])
def test_what_cannot_be_mapped_is_refused_by_name(symbolize, content, words):
    reason, calls = symbolize(content)
    assert reason["code"] == "DEBUG_FILE_UNUSABLE" and words in reason["message"]
    assert not any(calls.values())


def link(folder, machine, *flags):
    """Gives the program, its id, and the addresses of its instructions."""
    game = folder / "game.exe"
    run("clang", f"--target={machine}-pc-windows-msvc", "-O2", "-ffunction-sections", *flags, "-c",
        "-o", folder / "game.obj", SOURCE / "tests/workloads/windows/level.cc")
    run("lld-link", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib", f"/out:{game}",
        folder / "game.obj")
    headers = run("objdump", "-p", game)
    guid, age = re.search(r"RSDS signature (\w+) age (\d+)", headers).groups()
    base = int(re.search(r"ImageBase\s+(\w+)", headers)[1], 16)
    code = re.findall(r"(?m)^ +(\w+):(?!.*int3)", run("objdump", "-d", "--no-show-raw-insn", game))
    return game, f"{guid.upper()}{int(age):X}", [int(address, 16) - base for address in code]


POOL = "game::Pool<game::Tile,16>"


@pytest.mark.slow
@pytest.mark.parametrize("machine", ["x86_64", "i686"])
def test_every_address_gets_the_lines_that_llvm_finds(gfxmon, save, machine):
    game, build_id, addresses = link(gfxmon.directory, machine, "-g", "-gcodeview")
    answers = run("llvm-symbolizer-15", "--relative-address", "--output-style=JSON", "--obj", game,
                  *map(hex, addresses))
    game.unlink()
    path = save(sampled_at(addresses, build_id))
    gfxmon.cli("symbolize", path, "--symbols", gfxmon.directory)

    for answer, stack in some(zip(json.loads(answers), stacks_in(path), strict=True)):
        assert [call[1:] for call in reversed(stack)] == [
            (PureWindowsPath(call["FileName"]).name, call["Line"]) for call in answer["Symbol"]]
    assert {tuple(call[0] for call in stack) for stack in stacks_in(path)} >= {
        ("game::load", "game::mix"), (f"{POOL}::operator()", f"{POOL}::refill", "game::mix")}


@pytest.mark.slow
@pytest.mark.parametrize("machine", ["x86_64", "i686"])
def test_code_without_debug_information_is_named_by_its_public_symbols(gfxmon, save, machine):
    _, build_id, addresses = link(gfxmon.directory, machine)
    path = save(sampled_at(addresses, build_id))
    gfxmon.cli("symbolize", path, "--symbols", gfxmon.directory)
    assert {stack[0][0].partition("+")[0] for stack in stacks_in(path)} == {
        "start", f"{POOL}::operator()", f"{POOL}::Pool<game::Tile,16>", "game.exe"}
