"""Scripts whose functions cannot be read from outside: Lua's work and collections, and the way to
names in other runtimes."""
from pathlib import Path

import pytest

import planted_lua
from engine import chain
from rig import notes, some, until

ROUNDS = 2


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def share(stutter, cause):
    return sum(each["percent"] for each in stutter["shares"] if each["cause"] == cause)


@pytest.mark.alone
@pytest.mark.parametrize("lua", ["luajit", "lua5.4", "built-in-lua5.4",
                                 *slow("lua5.1", "lua5.2", "lua5.3", "built-in-luajit")])
def test_luas_collections_are_told_from_its_scripts_and_finalisers(rig, lua):
    report, lines = planted_lua.play(rig, ROUNDS, lua)
    stutters = {stutter["frame"]: stutter for stutter in report["stutters"]}
    plants = [line.split(" ", 2) for line in lines]

    for first in some(range(0, len(plants), ROUNDS)):
        _, cause, function = plants[first]
        found = some(stutters[int(frame)] for frame, _, _ in plants[first:first + ROUNDS]
                     if int(frame) in stutters)

        # A stripped engine has no names, nor have the parts of LuaJIT that only traces call.
        if "built-in" in lua and (function == "find_paths" or (cause, lua[-3:]) == ("gc", "jit")):
            function = next(each["function"] for each in found if "+0x" in str(each["function"]))
        assert [(cause, function)] in map(chain, found)
        if cause == "cpu":
            assert max(share(stutter, "gc") for stutter in found) < 10

    runtime, = report["runtimes"]
    assert (runtime["name"], runtime["version"][:3]) == (
        ("LuaJIT", "2.1") if "jit" in lua else ("Lua", lua[-3:]))
    assert report["whole_stacks_percent"] >= 95
    assert "SCRIPT_UNNAMED" in notes(report)


JAVASCRIPT = """
function findPaths() { let x = 0; for (let i = 0; i < 1e6; i++) x += i % 7; return x; }
for (;;) findPaths();
"""
RUBY = "x = 0; loop { x += 1 }"


def profile(rig, *command):
    """Gives the report of a script that runs for ever, and its most frequent stack."""
    program = rig.start(*command, env={"LD_PRELOAD": str(rig.bin / "libdraw_beside.so")})
    try:
        until(lambda: "dri" in Path(f"/proc/{program.pid}/maps").read_text(), "the driver")
        path = rig.json("attach", program.pid, "--background")["path"]
        until(lambda: rig.json("report", path)["samples"] >= 200, "samples")
        rig.cli("detach", program.pid)
    finally:
        program.kill()
        Path(f"/tmp/perf-{program.pid}.map").unlink(missing_ok=True)
    return rig.json("report", path), rig.folded(path).most_common(1)[0][0].split(";")


@pytest.mark.parametrize("command, label", [
    (["node", "-e", JAVASCRIPT], "[JavaScript code]"),
    (["node", "--jitless", "-e", JAVASCRIPT], "[JavaScript code]"),
    (["ruby", "-e", RUBY], "[Ruby code]"),
], ids=["compiled JavaScript", "interpreted JavaScript", "Ruby"])
def test_another_runtimes_code_is_called_by_its_language(manual, command, label):
    report, stack = profile(manual, *command)
    assert label in stack
    assert "SCRIPT_UNNAMED" in notes(report)


def test_the_options_that_the_report_advises_give_names(manual):
    report, _ = profile(manual, "node", "-e", JAVASCRIPT)
    advice, = (note["message"] for note in report["notes"] if note["code"] == "SCRIPT_UNNAMED")

    report, stack = profile(manual, "node", *advice.split("`")[1].split(), "-e", JAVASCRIPT)

    assert "findPaths" in stack[-1]
    assert "SCRIPT_UNNAMED" not in notes(report)
