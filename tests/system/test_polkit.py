"""Other users' processes, with the real polkitd on the test's bus."""
import ctypes
import os
import pty
import pwd
import random
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest

from bus import Client
from rig import PATIENCE, SOURCE, changed_code, counts, proc_status, stopped, until, with_mounts

ALICE, BOB, CAROL = "nobody", "daemon", "bin"

RULES = """polkit.addRule(function (action, subject) {
    if (action.id == "org.gfxmon.attach-any" && subject.user == "daemon")
        return polkit.Result.YES;
});
polkit.addAdminRule(function () { return ["unix-user:root"]; });
"""


# The password is "sesame".
SHADOW = "root:$5$test$XWiI1iWOXpYXhqRTQdVhgUNYwuD85OfrYfnuo3jV/h0:19000::::::\n"


def start_polkit(rig):
    """Bob may watch any process. The others need root's password."""
    actions, rules = rig.directory / "actions", rig.directory / "rules"
    actions.mkdir(), rules.mkdir()
    shutil.copy(SOURCE / "systemd/org.gfxmon.policy", actions)
    (rules / "10-test.rules").write_text(RULES)
    polkit = rig.start(*with_mounts(f"mount --bind {actions} /usr/share/polkit-1/actions && "
                                    f"mount --bind {rules} /usr/share/polkit-1/rules.d && "
                                    "mount -t tmpfs none /etc/polkit-1/rules.d"),
                       "/usr/lib/polkit-1/polkitd", "--no-debug")
    client = Client(rig)
    until(lambda: client.bus.name_has_owner("org.freedesktop.PolicyKit1"), "polkitd")
    client.bus.close()
    return polkit


@pytest.fixture
def polkit(manual):
    return start_polkit(manual)


def start_attach(rig, pid, user):
    return rig.start("gfxmon", "attach", "--background", pid, user=user, stderr=subprocess.PIPE)


@pytest.mark.parametrize("api", ["glx", "vulkan"])
def test_whom_polkit_allows_gets_the_capture_and_nobody_else(manual, polkit, api):
    listeners = [Client(manual, user) for user in (ALICE, CAROL)]
    for listener in listeners:
        listener.call("Subscribe")
    program = manual.draw(api, "open wait play=40 wait", user=ALICE).reach_wait()
    manual.cli("attach", program.pid, "--background", user=BOB)
    status = proc_status(manual.recorder())
    assert status["Uid"].split()[0] == str(pwd.getpwnam(BOB).pw_uid) and "0" not in \
        status["Gid"].split()

    program.step()
    assert manual.programs(user=BOB)[program.pid]["via"] == "attach"
    assert manual.programs(user=CAROL) == {}
    manual.refusal("NOT_ATTACHED", "detach", program.pid, user=ALICE)
    manual.cli("detach", program.pid, user=BOB)

    assert counts(manual.report(program, user=BOB)) == [(api, 40)]
    assert manual.programs(user=BOB) == {} and changed_code(program.pid) == set()
    assert manual.json("list", user=ALICE) == manual.json("list", user=CAROL) == []
    assert manual.codes(user=CAROL) == [] and listeners[1].heard() == []
    assert {name for name, *_ in listeners[0].heard()} == {"LogEntry"}
    assert "ATTACHED" not in manual.codes(user=ALICE)
    for listener in listeners:
        listener.bus.close()


def test_whom_polkit_does_not_allow_learns_nothing_but_why(manual, polkit):
    program = manual.draw("glx", "open wait", user=ALICE).reach_wait()
    message = manual.refusal("NOT_YOUR_PROCESS", "attach", program.pid, user=CAROL)
    assert "polkit wants a password" in message and "draw-glx" not in message
    assert [(entry["code"], entry["executable"]) for entry in manual.log(user=CAROL)] == [
        ("NOT_YOUR_PROCESS", None)]
    assert changed_code(program.pid) == set()


def attach_at_a_terminal(rig, pid, typed):
    """Gives the exit status. polkit's set-uid helper knows the bus and passwords only by their
    usual paths, so the command sees the test's own there."""
    (rig.directory / "shadow").write_text(SHADOW)
    mounts = with_mounts(f"mount --bind {rig.directory}/shadow /etc/shadow && "
                         "mount -t tmpfs none /run && mkdir /run/dbus && "
                         f"ln -s {rig.directory}/bus /run/dbus/system_bus_socket")
    terminal, line = pty.openpty()
    screen, deadline = bytearray(), time.monotonic() + PATIENCE
    # A suite that runs as a background job inherits an ignored SIGINT.
    in_foreground = ["env", "--default-signal=INT", "setsid", "--ctty"]
    with subprocess.Popen([*mounts, *in_foreground, "setpriv", "--reuid", CAROL, "--regid", CAROL,
                           "--clear-groups", "gfxmon", "attach", "--background", str(pid)],
                          stdin=line, stdout=line, stderr=line,
                          env={**rig.env, "HOME": str(rig.home(CAROL))}) as command:
        try:
            while b"Password:" not in screen or termios.tcgetattr(line)[3] & termios.ECHO:
                assert command.poll() is None and time.monotonic() < deadline, screen
                if select.select([terminal], [], [], 0.01)[0]:
                    screen += os.read(terminal, 4096)
            os.write(terminal, typed)
            return command.wait(PATIENCE)
        finally:
            command.kill()
            os.close(terminal)
            os.close(line)


@pytest.mark.parametrize("typed, status, captures", [
    (b"sesame\n", 0, [9]), (b"barley\n", 1, []), (b"\x03", -signal.SIGINT, [])])
def test_a_terminal_is_asked_for_the_administrators_password(manual, polkit, typed, status,
                                                             captures):
    program = manual.draw("glx", "open wait frames=9", user=ALICE).reach_wait()
    assert attach_at_a_terminal(manual, program.pid, typed) == status
    program.resume().finish()
    assert [report["frames"] for report in manual.reports(program.pid, user=CAROL)] == captures


def test_without_polkit_the_refusal_says_so(manual):
    program = manual.draw("glx", "open wait", user=ALICE).reach_wait()
    assert "no polkit" in manual.refusal("NOT_YOUR_PROCESS", "attach", program.pid, user=BOB)


def test_a_polkit_that_hangs_holds_up_no_other_call(manual, polkit):
    hers, his = (manual.draw("glx", "open wait frames=9", user=user).reach_wait()
                 for user in (ALICE, BOB))
    with stopped(polkit.pid):
        waiting = start_attach(manual, hers.pid, BOB)
        manual.cli("attach", his.pid, "--background", user=BOB)
        assert manual.report(his.resume().finish(), user=BOB)["frames"] == 9
        assert waiting.poll() is None and changed_code(hers.pid) == set()
    waiting.finish()
    assert manual.report(hers.resume().finish(), user=BOB)["frames"] == 9


def test_what_polkit_has_allowed_outlasts_a_restart(manual, polkit):
    program = manual.draw("glx", "open wait frames=9", user=ALICE).reach_wait()
    manual.cli("attach", program.pid, "--background", user=BOB)
    manual.stop_daemon()
    manual.start_daemon("[Detect]\nAuto=no\n")
    manual.cli("list", user=BOB)
    program.resume().finish()
    assert [report["frames"] for report in manual.reports(program.pid, user=BOB)] == [0, 9]


def start_with_pid(rig, pid, user):
    """A program that has this pid. It is the child of what is returned."""
    return rig.start(sys.executable, __file__, pid, pwd.getpwnam(user).pw_uid, "draw-glx", "open",
                     "wait", "frames=9", env={"PYTHONPATH": str(SOURCE / "tests"),
                                              "PYTHONDONTWRITEBYTECODE": "1"}).reach_wait()


@pytest.mark.parametrize("caller, code", [(ALICE, "NOT_YOUR_PROCESS"),
                                          (BOB, "ENDED_DURING_ATTACH")])
def test_a_pid_that_is_reused_during_an_attach_gives_nothing_away(manual, polkit, caller, code):
    first = manual.draw("glx", "open wait", user=ALICE).reach_wait()
    client = Client(manual, caller)
    client.call("Sync")

    with stopped((manual.daemon if caller == ALICE else polkit).pid):
        answer = client.begin("Attach", "ua{sv}", first.pid, {})
        if caller == BOB:
            client.call("Sync")
        first.finish()
        second = start_with_pid(manual, first.pid, CAROL)

    assert answer().get_dbus_name().endswith(code) and changed_code(first.pid) == set()
    second.resume().finish()
    assert manual.json("list", user=caller) == []
    client.bus.close()


def test_a_process_that_turns_set_uid_during_an_attach_gives_nothing_away(manual, polkit):
    raised = shutil.copy(manual.bin / "draw-glx", manual.directory / "raised")
    shutil.chown(raised, CAROL)
    os.chmod(raised, 0o4755)
    client, chance = Client(manual, ALICE), random.Random(1)

    for _ in range(10):
        program = manual.draw("glx", f"open wait exec {raised} open frames=20 wait", user=ALICE)
        program.reach_wait()
        steps = [program.resume, lambda: answers.append(
            client.begin("Attach", "ua{sv}", program.pid, {}))]
        answers = []
        chance.shuffle(steps)
        for step in steps:
            step()
            time.sleep(chance.uniform(0, 0.01))
        answers[0]()

        program.reach_wait()
        assert proc_status(program.pid)["Uid"].split()[1] == str(pwd.getpwnam(CAROL).pw_uid)
        assert changed_code(program.pid) == set()
        for report in manual.reports(program.finish().pid, user=ALICE):
            assert report["frames"] == 0
    client.bus.close()


if __name__ == "__main__":
    SYS_CLONE3, SIGCHLD = 435, 17
    wanted = ctypes.c_int(int(sys.argv[1]))
    arguments = struct.pack("10Q", 0, 0, 0, 0, SIGCHLD, 0, 0, 0, ctypes.addressof(wanted), 1)
    child = ctypes.CDLL(None).syscall(SYS_CLONE3, arguments, len(arguments))
    assert child >= 0
    if child == 0:
        os.setresuid(*[int(sys.argv[2])] * 3)
        os.execvp(sys.argv[3], sys.argv[3:])
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
