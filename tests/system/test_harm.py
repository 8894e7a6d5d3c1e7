"""Programs that a probe would kill: those under a translator, and those with a shadow stack."""
import os
import re
import shutil
from pathlib import Path

import pytest

from rig import assert_whole, changed_code, counts, launches, notes, with_mounts
from vendors import egl_vendors

VALGRIND = ["valgrind", "-q", "--tool=none"]
TRANSLATORS = {"valgrind": VALGRIND, "qemu": ["qemu-x86_64"]}
CALL = 0xe8


def translated(rig, tool, steps):
    return [*TRANSLATORS[tool], rig.bin / "draw-glx", *steps.split()]


def test_auto_detect_leaves_a_program_under_valgrind_alone(rig):
    program = rig.start(*VALGRIND, "vkcube", "--c", 3, "--width", 32, "--height", 32).finish()
    assert rig.codes(program.pid) == ["CODE_TRANSLATED"] and rig.json("list") == []


@pytest.mark.parametrize("tool", TRANSLATORS)
def test_attach_and_doctor_name_the_translator(rig, tool):
    program = rig.start(*translated(rig, tool, "open frames=2 wait frames=2")).reach_wait()
    for force in ([], ["--force"]):
        rig.refusal("CODE_TRANSLATED", "attach", program.pid, *force)
    assert "[CODE_TRANSLATED]" in rig.try_cli("doctor", program.pid).stdout
    assert not changed_code(program.pid)
    program.resume().finish()


@pytest.mark.parametrize("tool", TRANSLATORS)
def test_run_says_why_it_records_nothing_under_a_translator(manual, tool):
    result = manual.try_cli("run", *translated(manual, tool, "open frames=2 exit=7"))
    assert result.returncode == 7 and "[CODE_TRANSLATED]" in result.stderr
    assert manual.json("report", "last")["end_code"] == "CODE_TRANSLATED"


@pytest.mark.parametrize("name", ["libdynamorio.so", "pinbin", "librrpreload.so"])
def test_the_other_translators_are_known_by_their_files(rig, name):
    library = shutil.copy(rig.bin / "libplugin.so", rig.directory / name)
    program = rig.draw("glx", f"dlopen={library} open frames=40 wait").reach_wait()
    assert name in rig.await_code(program.pid, "CODE_TRANSLATED")["message"]
    assert not changed_code(program.pid)


def test_a_virtual_machines_window_is_watched_like_any(rig):
    program = shutil.copy(rig.bin / "draw-glx", rig.directory / "qemu-system-x86_64")
    assert_whole(rig.report(rig.start(program, "open", "frames=40").finish()), ("glx", 40))


def probed_opcodes(pid):
    """The first byte of each instruction that has a breakpoint on it."""
    opcodes = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, offset, _, inode, *path = line.split()
            if "x" in permissions and inode != "0" and "LLVM" not in path[0]:
                start, end = (int(address, 16) for address in span.split("-"))
                with open(path[0], "rb") as file:
                    stored = os.pread(file.fileno(), end - start, int(offset, 16))
                loaded = os.pread(memory.fileno(), len(stored), start)
                if loaded != stored:
                    opcodes += [old for old, new in zip(stored, loaded) if old != new]
    return opcodes


@pytest.mark.parametrize("api", ["glx", "egl", "vulkan"])
def test_mesas_and_glvnds_functions_have_no_probe_on_a_call(rig, api):
    program = rig.draw(api, "open frames=3 wait").reach_wait()
    rig.cli("list")
    opcodes = probed_opcodes(program.pid)
    assert opcodes and CALL not in opcodes


def with_shadow_stack(rig, pid):
    """A prefix for a daemon that is to read that this process has one, as few machines do."""
    status = rig.directory / "status"
    real = Path(f"/proc/{pid}/status").read_text()
    status.write_text(re.sub(r"x86_Thread_features:.*\n", "", real)
                      + "x86_Thread_features:\tshstk \n")
    return with_mounts(f"mount --bind {status} /proc/{pid}/status")


def test_only_a_process_without_a_shadow_stack_gets_a_cheap_probe_on_a_call(idle):
    """The second program finds the offsets that the first has left, and the third those of both."""
    programs = [idle.draw("egl", "open damage=EXT wait frames=40", env=egl_vendors(idle))
                for _ in range(3)]
    guarded = [program.reach_wait() for program in programs][1]
    idle.start_daemon("[Detect]\nAuto=no\n", prefix=with_shadow_stack(idle, guarded.pid))

    for program in programs:
        capture = idle.json("attach", program.pid, "--background")
        assert (CALL in probed_opcodes(program.pid)) == (program is not guarded)
        program.resume().finish()
        assert counts(idle.json("report", capture["id"])) == [("egl", 40)]


def test_an_old_kernel_gets_no_return_probes_beside_a_shadow_stack(idle):
    program = idle.start("compute-vulkan", "open", "wait", "record=2", "submit=3").reach_wait()
    idle.start_daemon("[Detect]\nAuto=no\n", prefix=with_shadow_stack(idle, program.pid),
                      env={"LD_PRELOAD": str(idle.bin / "libno_multi_links.so")})
    capture = idle.json("attach", program.pid, "--background")
    assert CALL not in probed_opcodes(program.pid)
    program.resume().finish()
    report = idle.json("report", capture["id"])
    assert launches(report) == {"[pipeline 1]": 6} and "NO_RETURN_PROBES" in notes(report)
