"""Python programs: their functions in mixed stacks, and their stutters."""
import json
import re
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest

import planted
from planted_python import DEBIAN, WORKLOADS, play
from rig import BUILD, every, notes, some, until

pytestmark = pytest.mark.alone

OTHERS = [pytest.param(BUILD / f"python-{version}/bin/python3", id=version, marks=pytest.mark.slow)
          for version in ("3.12", "3.13", "3.13t", "3.14", "3.14t")]

# The calls of each of the workload's stacks. Native calls stand where it has `.*`.
STACKS = {
    "generator": r";Py_RunMain;.*;work\.<module>;main;relay;numbers;stay",
    "coroutine": r";main;asyncio\.runners\.run;.*\.Handle\._run;(.*;)?serve;fetch;stay",
    "deep": r";main(;descend){201};stay",
    "too deep": r"^[^;]+;\[unknown callers\](;descend){250,};stay",
    "through C": r";main(;descend_through_c){21};stay",
    "callback": r";main;sort_in_c;.*;ffi_call;.*qsort.*;compare;stay",
    "lambda": r";main;main\.<lambda>;stay",
    "names": r";main;Größe\.__init__;Größe\.测量;Größe\.测量\.𠮷;stay",
    "thread": r";start_thread;.*;threading\.Thread\.run(;descend){4};stay",
    "finaliser": r";main;collect;\[garbage collection\];Cycle\.__del__;stay",
}


def python_calls(report, start_ns, end_ns, tid):
    """Gives the name, file and line of the Python calls of each sample, the outermost first."""
    with closing(sqlite3.connect(report["path"])) as capture:
        stacks = {row[0]: row[1:] for row in capture.execute(
            "SELECT stacks.id, caller, functions.module, name, file, line FROM stacks "
            "JOIN functions ON function = functions.id")}
        for stack, in capture.execute("SELECT stack FROM samples WHERE time_ns BETWEEN ? AND ? "
                                      "AND ? IN (0, tid)", (start_ns, end_ns, tid)):
            calls = []
            while stack:
                stack, module, *call = stacks[stack]
                if module == "[Python]":
                    calls.insert(0, call)
            yield calls


def profile_rest(rig, program):
    capture = rig.json("attach", program.pid, "--background")
    until(lambda: rig.json("report", capture["id"])["runtimes"], "the unwinder to find Python")
    program.resume().finish()
    return rig.json("report", capture["id"])


def profile_work(rig, python):
    program = rig.start(python, "-B", WORKLOADS / "work.py").reach_wait()
    return profile_rest(rig, program), [json.loads(line) for line in program.lines]


@pytest.mark.parametrize("python", [pytest.param(DEBIAN, id="static"), "embed-python", *OTHERS])
def test_a_profile_has_the_calls_that_the_interpreter_sees(manual, python):
    report, phases = profile_work(manual, python)
    stacks = manual.folded(report["path"])
    assert [runtime["name"] for runtime in report["runtimes"]] == ["Python"]
    assert not {"SCRIPT_UNNAMED", "RUNTIME_UNREADABLE"} & set(notes(report))
    for pattern in [*STACKS.values(), r";main;compress;(.*;)?deflate"]:
        assert any(re.search(pattern, stack) for stack in stacks), pattern
    assert re.search(r" nap\b.*nanosleep",
                     manual.cli("hotspots", report["path"], "--wall", "--top-down"), re.DOTALL)

    for name, tid, start_ns, end_ns, truth in some(phase for phase in phases if phase[4]):
        for calls in some(python_calls(report, start_ns, end_ns, tid)):
            places = [[file, line] for _, file, line in calls[:-1]]
            assert calls[-1][0] == "stay"
            assert places == (truth[-len(places):] if name == "too deep" else truth), name

    # A function that is gone may have no name, but never that of the one that took its memory.
    named = [(calls[-1][0], name) for name, tid, start_ns, end_ns, truth in phases if not truth
             for calls in python_calls(report, start_ns, end_ns, tid) if "mod_" in calls[-1][0]]
    assert every(found == name for found, name in named) and len(set(named)) >= 5


@pytest.mark.parametrize("python", [pytest.param(DEBIAN, id="static"), *OTHERS])
def test_auto_detect_names_the_function_of_each_kind_of_stall(rig, python):
    naming = planted.score(*play(rig, 2, python=python))
    assert naming.percent("named") >= 85, naming.faults


def test_the_only_stall_of_a_script_that_ends_with_it(rig):
    report, _ = play(rig, 1, "comprehension")
    stutter = max(report["stutters"], key=lambda stutter: stutter["frame"])
    assert stutter["function"] == "rebuild_navmesh" and "(game.py:" in stutter["message"]


USER_OF_LIBRARIES = """
import collections, dataclasses, sys, time
sys.path += sys.argv[1:]
from window import open_window
from engine.main import simulate

Point = collections.namedtuple("Point", "x y")
Depth = dataclasses.make_dataclass("Depth", ["z"], order=True)

def play():
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        sorted(map(Depth, map(Point, range(500), range(500))))
        simulate()

open_window()()
print("waiting", flush=True)
input()
play()
"""


def test_no_code_of_a_library_passes_for_the_programs_own(manual):
    """Neither what a library generates does, nor its file that has the same name as the script."""
    packages = manual.directory / "site-packages"
    (packages / "engine").mkdir(parents=True)
    (packages / "engine/main.py").write_text("def simulate(): sum(range(20000))")
    (manual.directory / "main.py").write_text(USER_OF_LIBRARIES)
    program = manual.start(DEBIAN, "-B", manual.directory / "main.py", packages, WORKLOADS)
    report = profile_rest(manual, program.reach_wait())

    with closing(sqlite3.connect(report["path"])) as capture:
        roles = dict(capture.execute("SELECT name, role FROM functions WHERE module = '[Python]'"))
    assert {"engine.main.simulate", "__create_fn__.__lt__", "<string>.<lambda>"} <= set(roles)
    assert {name for name in roles if roles[name] == "own"} == {"main.<module>", "play"}


def assert_unnamed(rig, python):
    report, _ = play(rig, 2, "comprehension", python=python)
    assert "[Python code]" in [stutter["function"] for stutter in report["stutters"]]
    assert "navmesh" not in json.dumps(report)
    return report


def test_an_unknown_version_has_no_names_and_says_why(rig):
    version = int(subprocess.check_output([DEBIAN, "-c", "import sys; print(sys.hexversion)"]))
    python = rig.directory / "python3"
    shutil.copy(DEBIAN, python)
    python.write_bytes(DEBIAN.read_bytes().replace(struct.pack("<Q", version),
                                                   struct.pack("<Q", 0x036300f0)))
    messages = {note["code"]: note["message"] for note in assert_unnamed(rig, python)["notes"]}
    assert "Python 3.99 " in messages["RUNTIME_UNREADABLE"]


@pytest.mark.slow
def test_an_old_version_has_no_names_and_says_why(rig):
    assert "SCRIPT_UNNAMED" in notes(assert_unnamed(rig, BUILD / "python-3.10/bin/python3"))
