"""Whose a process is when it has capabilities, or runs in a rootless container."""
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig import changed_code, children, counts, launches, notes, proc_status

ALICE, BOB = "nobody", "daemon"
ALICES_UID, BOBS_UID = 65534, 1
SUBORDINATE = 200000


def in_container(rig, inner_uid, *command, subordinate=SUBORDINATE):
    """As rootless Podman does: Alice is root in there, and uid 1000 is a subordinate of hers."""
    enter = ('echo waiting; read line; '
             f'exec setpriv --reuid {inner_uid} --regid {inner_uid} --clear-groups "$@"')
    program = rig.start("unshare", "--user", "sh", "-c", enter, "sh", *command, user=ALICE)
    program.reach_wait()
    for name in ("uid_map", "gid_map"):
        Path(f"/proc/{program.pid}/{name}").write_text(f"0 {ALICES_UID} 1\n1000 {subordinate} 1\n")
    return program.resume()


def with_capabilities(rig, capabilities, name="draw-glx"):
    program = shutil.copy(rig.bin / name, rig.directory)
    rig.start("setcap", f"{capabilities}+ep", program).finish()
    return program


def stored(report, query):
    with closing(sqlite3.connect(f"file:{report['path']}?mode=ro", uri=True)) as capture:
        return capture.execute(query).fetchone()[0]


def test_capabilities_in_a_users_own_namespace_protect_nothing(rig):
    program = rig.start("unshare", "-Ur", "draw-glx", "open", "wait", "frames=40", "burn=300",
                        user=ALICE).reach_wait()
    assert int(proc_status(program.pid)["CapPrm"], 16)
    rig.cli("attach", program.pid, "--background", user=ALICE)
    report = rig.report(program.resume().finish(), user=ALICE)
    assert counts(report) == [("glx", 40)]
    assert "rebuild_navmesh" in [hotspot["function"] for hotspot in report["hotspots"]]


@pytest.mark.parametrize("inner_uid", [0, 1000])
def test_a_process_in_a_rootless_container_is_its_makers(rig, inner_uid):
    program = in_container(rig, inner_uid, "draw-glx", "open", "wait", "frames=40").reach_wait()
    outer_uid = SUBORDINATE if inner_uid else ALICES_UID
    assert proc_status(program.pid)["Uid"].split()[0] == str(outer_uid)
    assert rig.programs(user=ALICE)[program.pid]["uid"] == ALICES_UID
    rig.refusal("NOT_YOUR_PROCESS", "attach", program.pid, user=BOB)

    assert counts(rig.report(program.resume().finish(), user=ALICE)) == [("glx", 40)]
    assert os.listdir(rig.state / "captures") == [str(ALICES_UID)]


def test_the_makers_ignore_list_counts_in_a_container(rig):
    rig.cli("ignore", "draw-glx", user=ALICE)
    program = in_container(rig, 1000, "draw-glx", "open", "wait").reach_wait()
    assert rig.codes(program.pid, user=ALICE) == ["IGNORED"]


def test_a_caller_under_a_subordinate_uid_has_none_of_the_makers_rights(rig):
    """The bus admits only uids that have an account, so here Bob's is the subordinate one."""
    own = rig.draw("glx", "open frames=40 wait", user=ALICE).reach_wait()
    contained = in_container(rig, 1000, "draw-glx", "open", "frames=40", "wait",
                             subordinate=BOBS_UID).reach_wait()

    assert rig.json("ps", user=BOB) == rig.json("list", user=BOB) == []
    for program in (own, contained):
        rig.refusal("NOT_YOUR_PROCESS", "attach", program.pid, user=BOB)
        rig.refusal("NOT_YOUR_PROCESS", "detach", program.pid, user=BOB)


def test_a_process_that_forbade_debugging_stays_protected_in_a_namespace(rig):
    program = rig.start("/usr/bin/python3", "-c", """import ctypes
libc = ctypes.CDLL(None)
assert libc.prctl(4, 0) == 0 and libc.unshare(0x10000000) == 0  # not dumpable; CLONE_NEWUSER
input("waiting\\n")""", user=ALICE).reach_wait()
    rig.refusal("PROCESS_PROTECTED", "attach", program.pid, user=ALICE)


@pytest.mark.parametrize("attach", [False, True])
def test_a_harmless_capability_gives_frames_and_scheduler_times_only(rig, attach):
    program = rig.start(with_capabilities(rig, "cap_sys_nice"), "open", "wait", "frames=40",
                        "burn=300", "frames=10", "wait", user=ALICE).reach_wait()
    assert int(proc_status(program.pid)["CapPrm"], 16)
    rig.cli(*(["attach", program.pid, "--background"] if attach else ["list"]), user=ALICE)
    program.step()
    rig.cli("list", user=ALICE)
    assert "gfxmon-unwind" not in [proc_status(pid)["Name"] for pid in children(rig.daemon.pid)]

    report = rig.report(program.resume().finish(), user=ALICE)
    assert counts(report) == [("glx", 50)] and "FRAMES_ONLY" in notes(report)
    assert "STACKS_LOST" not in notes(report)
    assert stored(report, "SELECT max(cpu_us) FROM frames") > 0
    assert stored(report, "SELECT count(*) FROM stacks") == 0


def test_a_harmless_capability_gives_no_compute_calls(manual):
    program = manual.start(with_capabilities(manual, "cap_sys_nice", "compute-opencl"),
                           "open", "wait", "scale=5", user=ALICE,
                           env={"POCL_CACHE_DIR": str(manual.home(ALICE))}).reach_wait()
    manual.cli("attach", program.pid, "--background", user=ALICE)
    report = manual.report(program.resume().finish(), user=ALICE)
    assert (launches(report), report["api_calls"]) == ({}, [])


def test_a_harmless_capability_does_not_hide_a_games_steam_app_id(rig):
    rig.cli("ignore", "620", user=ALICE)
    game = with_capabilities(rig, "cap_sys_nice")
    for app_id, code in (("620", "IGNORED"), ("730", "ANTI_CHEAT")):
        program = rig.start(game, "open", "wait", user=ALICE, env={"SteamAppId": app_id})
        assert rig.codes(program.reach_wait().pid, user=ALICE) == [code]


def test_any_other_capability_protects_a_process(rig):
    program = rig.start(with_capabilities(rig, "cap_sys_nice,cap_net_raw"), "open", "wait",
                        user=ALICE).reach_wait()
    assert rig.codes(program.pid, user=ALICE) == ["PROCESS_PROTECTED"]
    assert changed_code(program.pid) == set()
    rig.refusal("PROCESS_PROTECTED", "attach", program.pid, user=ALICE)
