"""`gfxmon symbolize` on made-up PDBs."""
import json

import pytest

from fuzz.seeds.pdb_file import CALLS, GUID_TEXT, LOAD, SECTION, pdb
from shipped import stacks_in
from windows import sampled_at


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
