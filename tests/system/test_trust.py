"""Users see and touch only their own, and the helpers hold no more than they need."""
import fcntl
import os
import pwd
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from rig import changed_code, counts, proc_status, until

ALICE, BOB = "nobody", "daemon"


def uid(user):
    return pwd.getpwnam(user).pw_uid


def can_read(rig, user, path):
    return rig.start("cat", path, user=user, stderr=subprocess.DEVNULL).communicate()[0] != b""


def test_a_capture_is_its_users_alone(rig):
    program = rig.draw("vulkan", "open frames=40", user=ALICE).finish()
    report = rig.report(program, user=ALICE)
    path = Path(report["path"])

    assert counts(report) == [("vulkan", 40)]
    assert (path.stat().st_uid, stat.S_IMODE(path.stat().st_mode)) == (uid(ALICE), 0o600)
    assert rig.json("list", user=BOB) == rig.json("list") == []
    rig.refusal("CAPTURE_UNREADABLE", "report", path, user=BOB)


def test_another_user_neither_sees_nor_touches_a_program(rig):
    program = rig.draw("glx", "open frames=40 wait", user=ALICE).reach_wait()
    assert [p["pid"] for p in rig.json("ps", user=ALICE)] == [program.pid]
    assert [p["pid"] for p in rig.json("ps")] == [program.pid]
    assert rig.json("ps", user=BOB) == []

    rig.refusal("NOT_YOUR_PROCESS", "attach", program.pid, user=BOB)
    rig.refusal("NOT_YOUR_PROCESS", "detach", program.pid, user=BOB)
    rig.refusal("NAME_NOT_FOUND", "attach", "draw-glx", user=BOB)
    assert rig.report(program, user=ALICE)["state"] == "recording"
    assert [entry["executable"] for entry in rig.log(user=BOB)] == [None] * 3


def test_each_user_has_their_own_log_and_root_the_whole(rig):
    hers = rig.draw("glx", "open frames=40", user=ALICE).finish()
    his = rig.draw("glx", "open frames=40", user=BOB).finish()
    assert {entry["pid"] for entry in rig.log(user=ALICE)} == {hers.pid}
    assert {entry["pid"] for entry in rig.log(user=BOB)} == {his.pid}
    assert {entry["pid"] for entry in rig.log()} == {None, hers.pid, his.pid}

    her_log = rig.json("status", user=ALICE)["log_path"]
    rig.stop_daemon()
    assert can_read(rig, ALICE, her_log) and not can_read(rig, BOB, her_log)
    assert not can_read(rig, ALICE, rig.logs / "MonitorLog.txt")


def test_users_reach_their_files_whatever_the_daemons_umask(fresh):
    fresh.start_daemon(prefix=["sh", "-c", 'umask 077; exec "$@"', "sh"])
    program = fresh.draw("glx", "open wait frames=40", user=ALICE).reach_wait()
    assert fresh.codes(user=ALICE) == ["ATTACHED"]
    assert fresh.report(program.resume().finish(), user=ALICE)["frames"] == 40


def test_a_lease_on_one_users_log_does_not_hold_up_anothers(manual):
    manual.refusal("NO_SUCH_PROCESS", "attach", 4194304, user=ALICE)
    with open(manual.json("status", user=ALICE)["log_path"]) as log:
        fcntl.fcntl(log, fcntl.F_SETSIG, signal.SIGWINCH)
        fcntl.fcntl(log, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        manual.refusal("NO_SUCH_PROCESS", "attach", 4194305, user=ALICE)
        manual.refusal("NO_SUCH_PROCESS", "attach", 4194306, user=BOB)
        assert manual.codes(user=BOB) == ["NO_SUCH_PROCESS"]


def test_auto_detect_is_each_users_own(rig):
    rig.cli("auto", "off", user=ALICE)
    for user in (ALICE, BOB):
        rig.draw("glx", "open frames=40", user=user).finish()
    assert [len(rig.json("list", user=user)) for user in (ALICE, BOB)] == [0, 1]


@pytest.mark.parametrize("api", ["glx", "vulkan"])
@pytest.mark.parametrize("caller", [ALICE, None])
def test_a_capture_belongs_to_whoever_attached(manual, api, caller):
    program = manual.draw(api, "open wait frames=9", user=ALICE).reach_wait()
    manual.cli("attach", program.pid, "--background", user=caller)
    if caller is None:
        manual.refusal("NOT_ATTACHED", "detach", program.pid, user=ALICE)
    assert counts(manual.report(program.resume().finish(), user=caller)) == [(api, 9)]
    assert manual.json("list", user=None if caller else ALICE) == []


@pytest.mark.parametrize("protection", ["not dumpable", "set-gid"])
def test_a_process_that_its_user_could_not_ptrace_is_roots_to_watch(rig, protection):
    command = ["draw-glx", "hide"]
    if protection == "set-gid":
        command = [shutil.copy(rig.bin / "draw-glx", rig.directory)]
        shutil.chown(command[0], group="games")
        os.chmod(command[0], 0o2755)
    program = rig.start(*command, "open", "wait", "frames=9", user=ALICE).reach_wait()

    assert rig.codes(program.pid, user=ALICE) == ["PROCESS_PROTECTED"]
    assert changed_code(program.pid) == set()
    rig.refusal("PROCESS_PROTECTED", "attach", program.pid, user=ALICE)
    rig.cli("attach", program.pid, "--background")
    assert counts(rig.report(program.resume().finish())) == [("glx", 9)]


def test_a_change_of_user_ends_the_capture_at_once(rig):
    steps = f"open frames=40 wait uid={uid(ALICE)} frames=1 wait frames=50"
    program = rig.draw("glx", steps).reach_wait()
    rig.cli("list")
    program.step()
    until(lambda: "ATTACHED" in rig.codes(program.pid, user=ALICE), "the new judgement")
    program.resume().finish()

    report = rig.report(program)
    assert (report["frames"], report["end_code"]) == (40, "USER_CHANGED")
    assert rig.report(program, user=ALICE)["frames"] == 50


@pytest.mark.parametrize("user", [ALICE, "root"])
def test_the_recorder_is_confined(rig, user):
    program = rig.draw("glx", "open frames=40 wait", user=user).reach_wait()
    rig.cli("list", user=user)
    recorder = rig.recorder()
    status = proc_status(recorder)

    assert status["Uid"].split() == [str(uid(user))] * 4 and status["Groups"] == ""
    assert int(status["CapPrm"], 16) == 0
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert os.stat(f"/proc/{recorder}/mem").st_uid == 0, "it is dumpable"
    files = [os.readlink(entry) for entry in os.scandir(f"/proc/{recorder}/fd")]
    assert [file for file in files if file.startswith("/proc/")] == [f"/proc/{program.pid}/stat"]


def test_root_follows_no_link_in_a_private_daemons_directory(fresh):
    secret = fresh.directory / "roots"
    secret.mkdir(mode=0o700)
    link = fresh.home(ALICE) / "state"
    link.symlink_to(secret)
    daemon = fresh.start("gfxmond", "--private", f"{uid(ALICE)}:65534", "--only-tree", os.getpid(),
                         "--state-dir", link, "--log-dir", link, stderr=subprocess.PIPE)
    assert b"[DIRECTORY_UNUSABLE]" in daemon.finish(status=1).errors
    assert list(secret.iterdir()) == []


def test_one_users_programs_are_capped_and_anothers_are_not(manual):
    sleepers = [manual.start("cat", user=ALICE) for _ in range(129)]
    for sleeper in sleepers[:128]:
        manual.cli("attach", sleeper.pid, "--background", user=ALICE)
    assert "128" in manual.refusal("TOO_MANY_PROGRAMS", "attach", sleepers[128].pid, user=ALICE)
    manual.cli("attach", manual.start("cat", user=BOB).pid, "--background", user=BOB)
