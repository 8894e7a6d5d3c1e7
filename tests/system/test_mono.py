"""C# programs on Mono: their methods by name, and their stutters."""
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import planted
import planted_csharp
from rig import BUILD, every, function_offset, notes, proc_status, until

pytestmark = pytest.mark.alone

BOEHM = "/usr/lib/libmonoboehm-2.0.so.1"

# Boehm's parallel marker takes more stack than gfxmon copies.
ONE_MARKER = ("env", "GC_MARKERS=1")
COLLECTIONS = ("collect", "allocate", "safepoint", "signal")


def profile_work(rig, *mono, arguments=(), **options):
    program = rig.start(*mono, rig.bin / "mono-Work.exe", *arguments, **options).reach_wait()
    report = rig.profile_rest(program)
    return report, rig.folded(report["path"])


def share(stacks, pattern, among=""):
    def count(of):
        return sum(count for stack, count in stacks.items() if re.search(of, stack))
    return count(pattern) / count(among)


def check_work(stacks):
    assert share(stacks, r"^Count;.*;start_thread;.*;System\.Threading\.ThreadHelper\.ThreadStart;"
                         r".*;Work\.Count(;Work\.Fibonacci){3,25}$", "^Count;") > 0.8
    assert share(stacks, r";Work\.SortNatively;Work\.qsort \[wrapper\];.*sort.*;"
                         r"Work\.Compare \[wrapper\];Work\.Compare", "^SortNatively;") > 0.3
    assert share(stacks, r";Work\.Index;System\.(Collections\.Generic\.Dictionary|Int32)\.",
                 "^Index;") > 0.5
    assert share(stacks, r"\[unknown callers\]", r";Work\.") < 0.02


def check_stalls(rig, mono, *plants):
    """A busy machine can take the CPU from any one stall, so each kind has three chances."""
    report, lines = planted_csharp.play(rig, 3, *plants, mono=mono)
    for kind in range(kinds := len(lines) // 3):
        naming = planted.score(report, lines[kind::kinds])
        assert naming.outcomes["named"] >= 2, naming.faults
    assert kinds >= max(len(plants), 1) and "SCRIPT_UNNAMED" not in notes(report)
    return report


def changed_mono(rig, change):
    """A copy of Debian's Mono, with its bytes changed in place."""
    code = bytearray(Path("/usr/bin/mono-sgen").read_bytes())
    change(code)
    copy = rig.directory / "mono"
    copy.write_bytes(code)
    copy.chmod(0o755)
    return copy


def test_an_attach_names_methods_in_mixed_stacks(manual):
    report, stacks = profile_work(manual, "mono")
    assert report["runtimes"] == [{"name": "Mono", "version": "6.8.0.105"}]
    check_work(stacks)


@pytest.mark.slow
def test_a_game_that_ships_mono_under_its_own_name(manual):
    game = shutil.copy("/usr/bin/mono-boehm", manual.directory / "Game.bin.x86_64")
    check_work(profile_work(manual, *ONE_MARKER, game, "-O=-aot")[1])


@pytest.mark.slow
def test_a_stack_leads_through_a_class_library_that_is_stripped(manual):
    shutil.copy("/usr/lib/mono/4.5/mscorlib.dll", manual.directory)
    subprocess.run(["strip", "-o", manual.directory / "mscorlib.dll.so",
                    "/usr/lib/mono/aot-cache/amd64/mscorlib.dll.so"], check=True)
    _, stacks = profile_work(manual, "mono", env={"MONO_PATH": str(manual.directory)})
    assert share(stacks, r";start_thread;.*;Work\.Index;mscorlib\.dll\.so\+0x", "^Index;") > 0.5
    assert share(stacks, r"\[unknown callers\]", "^Index;") < 0.05


def test_auto_detect_names_the_method_of_each_kind_of_stall(rig):
    check_stalls(rig, ["mono"])


def test_collections_of_boehm_in_an_engine_that_loads_mono_as_a_library(rig):
    library = shutil.copy(BOEHM, rig.directory / "libmonobdwgc-2.0.so")
    check_stalls(rig, [*ONE_MARKER, "mono-host", library], *COLLECTIONS)


def test_freed_code_never_gets_the_name_of_its_successor(manual):
    _, stacks = profile_work(manual, "mono", arguments=["churn"])
    for name, other in (("Even", "Odd"), ("Odd", "Even")):
        assert share(stacks, rf"Churn\.Run{name};.*{name} \[dynamic method\]$") > 0
        assert share(stacks, rf"Churn\.Run{name};.*;Guest\.{name}(;|$)") > 0
        assert share(stacks, rf"Churn\.Run{name};.*\b{other}\b") == 0
    assert share(stacks, r"Churn\.Visit;.*\[trampoline\];.*\[JIT compilation\]") > 0


def test_a_wait_for_a_lock_or_a_thread_is_not_taken_for_a_stop_by_mono(manual):
    program = manual.start("mono", manual.bin / "mono-Work.exe", "contend").reach_wait()
    path = manual.json("attach", program.pid, "--background")["path"]
    program.step()
    manual.cli("detach", program.pid)
    report = manual.json("report", path)
    rows = manual.json("hotspots", report["path"], "--wall", "--all-threads")["hotspots"]
    kinds = {row["function"]: row["waits"][0]["kind"] for row in rows if row["waits"]}

    assert (kinds["Contention.AwaitLock"], kinds["Contention.AwaitThread"]) == ("lock", "thread")
    assert ("Contention.AwaitLock", "Contention.Hold") in [
        (lock["function"], lock["holder_function"]) for lock in report["locks"]]


@pytest.mark.slow
def test_the_unwinder_rests_while_the_program_does_not_draw(rig):
    def wakeups():
        return int(proc_status(unwinder)["voluntary_ctxt_switches"])

    def rests():
        before = wakeups()
        time.sleep(1)
        return wakeups() - before <= 2

    program = rig.start("mono", rig.bin / "mono-Work.exe", "contend").reach_wait()
    rig.await_code(program.pid, "ATTACHED")
    program.step()
    unwinder = rig.recorder("gfxmon-unwind")
    until(rests, "the unwinder to wake only once a second")
    assert program.poll() is None


def hide_accessor(code):
    code[code.index(b"mono_class_get_nesting_type\0")] = ord("x")


def move_member(code):
    """The accessor is `mov OFFSET(%rdi), %rax`, and Mono itself does not call it."""
    code[function_offset("/usr/bin/mono-sgen", "mono_class_get_nesting_type") + 3] += 8


@pytest.mark.parametrize("change, says", [
    (hide_accessor, "mono_class_get_nesting_type"),
    pytest.param(move_member, "unknown form", marks=pytest.mark.slow)])
def test_a_mono_that_cannot_be_read_gets_a_reason_and_no_names(manual, change, says):
    program = manual.start(changed_mono(manual, change), manual.bin / "mono-Work.exe").reach_wait()
    capture = manual.json("attach", program.pid, "--background")
    assert says in manual.await_code(program.pid, "RUNTIME_UNREADABLE")["message"]
    program.resume().finish()
    report = manual.json("report", capture["id"])
    assert "RUNTIME_UNREADABLE" in notes(report)
    assert every("Work." not in stack for stack in manual.folded(report["path"]))


@pytest.mark.slow
def test_the_interpreter_gets_a_reason(rig):
    report, _ = planted_csharp.play(rig, 1, "cpu", mono=("mono", "--interpreter"))
    assert "RUNTIME_UNREADABLE" in notes(report)


@pytest.mark.slow
def test_mono_for_windows_gets_a_reason(rig, wine):
    """The library has only the name of Unity's."""
    library = shutil.copy(rig.bin / "game.exe", rig.directory / "mono-2.0-bdwgc.dll")
    rig.start("wine", rig.bin / "game.exe", "stalls", 1,
              env={**wine, "LOAD_BEFORE": f"Z:{library}"}).finish()
    report = rig.json("report", "last")
    assert {"name": "Mono", "version": None} in report["runtimes"]
    assert "RUNTIME_UNREADABLE" in notes(report)


@pytest.mark.slow
@pytest.mark.parametrize("collector", ["sgen", "boehm"])
@pytest.mark.parametrize("version", ["4.8", "5.14", "6.12"])
def test_other_versions(rig, version, collector):
    mono = [*ONE_MARKER, BUILD / f"mono-{version}/bin/mono-{collector}"]
    assert check_stalls(rig, mono)["runtimes"][0]["version"].startswith(version)
