"""`run`, and `run` and `attach` where no daemon is running."""
import json
import os
import pwd
import signal
import subprocess
from pathlib import Path

import pytest

from rig import counts, notes, until, with_mounts


def private_daemons(rig):
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = command.read_bytes()
        except OSError:
            continue
        if b"\0--private\0" in words and str(rig.directory).encode() in words:
            found.append(int(command.parent.name))
    return found


@pytest.fixture
def bare(fresh, known_offsets):
    """No daemon. The private ones that a test causes must end by themselves."""
    for user in ("root", "nobody"):
        offsets = fresh.home(user) / ".local/state/gfxmon/offsets"
        offsets.mkdir(parents=True)
        subprocess.run(["cp", "-r", known_offsets, offsets / str(pwd.getpwnam(user).pw_uid)],
                       check=True)
        subprocess.run(["chown", "-R", f"{user}:", fresh.home(user)], check=True)
    yield fresh
    until(lambda: not private_daemons(fresh), "the private daemons to end")


@pytest.fixture(params=["manual", "bare"])
def either(request):
    return request.getfixturevalue(request.param)


def as_nobody(rig, may_sudo):
    """A prefix that runs a command as nobody, with sudo rules that only it can see."""
    rules = rig.directory / "sudoers"
    rules.write_text("Defaults env_reset, use_pty, !fqdn, !mail_no_user\nroot ALL=(ALL) ALL\n" +
                     (f"nobody ALL=(root) NOPASSWD: {rig.bin}/gfxmond\n" if may_sudo else ""))
    rules.chmod(0o440)
    script = f"mount --bind {rules} /etc/sudoers && export HOME={rig.home('nobody')} && cd"
    return ["setsid", *with_mounts(script),
            "setpriv", "--reuid", "nobody", "--regid", "nogroup", "--groups", "games"]


@pytest.mark.parametrize("api", ["glx", "egl", "vulkan"])
def test_run_records_every_frame(either, api):
    output = either.home() / "out.gfxmon"
    result = either.try_cli("run", "-o", output, "--", f"draw-{api}", "open", "frames=7")
    assert (result.returncode, result.stdout) == (0, "") and "Frames      7\n" in result.stderr

    for capture in ("last", output):
        report = either.json("report", capture)
        assert (counts(report), report["via"], report["started_late"]) == ([(api, 7)], "run", False)
    assert [(e["code"], e["via"]) for e in either.log(report["pid"])] == [
        ("ATTACHED", "run"), ("PROGRAM_ENDED", "run")]


@pytest.mark.parametrize("script, status, words", [
    ("exit 42", 42, "sh failed with exit status 42"), ("kill -KILL $$", 137, "signal: Killed")])
def test_run_exits_with_the_programs_status(either, script, status, words):
    result = either.try_cli("run", "--", "sh", "-c", script)
    assert result.returncode == status and words in result.stderr


def test_the_program_gets_its_directory_variables_input_and_signals(either):
    script = 'read -r line; echo "$line $PWD $A"; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    plain = either.start("sh", "-c", script).communicate(b"\n")[0].splitlines()
    command = either.start("gfxmon", "run", "--cwd", "/usr", "--env", "A=b=c d", "sh", "-c", script,
                           stderr=subprocess.DEVNULL)
    assert command.communicate(b"in\n")[0].splitlines() == [b"in /usr b=c d", *plain[1:]]


def test_of_several_captures_last_and_the_output_mean_the_longest(either):
    output = either.home() / "out.gfxmon"
    script = "draw-glx open frames=5; draw-egl open frames=50; draw-glx open frames=9"
    either.cli("run", "-o", output, "--", "sh", "-c", script)
    assert [capture["frames"] for capture in either.json("list")] == [5, 50, 9]
    assert either.json("report", "last")["frames"] == either.json("report", output)["frames"] == 50


def test_run_waits_for_what_a_launcher_leaves_behind(either):
    report = either.json("run", "--", "sh", "-c", "(sleep 0.2; exec draw-glx open frames=20) &")
    assert (report["name"], report["frames"]) == ("draw-glx", 20)


def test_a_run_in_which_nothing_draws_says_so(either):
    either.cli("run", "--", "draw-glx", "open", "frames=5")
    either.cli("run", "--", "true")
    report = either.json("report", "last")
    assert (report["name"], report["surfaces"], notes(report)) == ("true", [], ["NO_GRAPHICS"])
    assert either.codes(report["pid"]) == ["NO_GRAPHICS"]


def test_sigterm_goes_to_the_program_and_the_capture_is_kept(either):
    command = either.start("gfxmon", "run", "--json", "--", "draw-glx", "open", "frames=5", "wait")
    command.reach_wait().send_signal(signal.SIGTERM)
    assert json.loads(command.read_line())["frames"] == 5
    command.finish(status=128 + signal.SIGTERM)


def test_what_cannot_be_started_or_written_is_named(either):
    assert "no-such-game" in either.refusal("PROGRAM_NOT_STARTED", "run", "--", "no-such-game")
    assert "/no/where" in either.refusal("PROGRAM_NOT_STARTED", "run", "--cwd", "/no/where", "true")
    for output in ("/no/where/x", "/dev/null"):
        either.refusal("FILE_UNWRITABLE", "run", "-o", output, "--", "echo", "it ran")


def test_a_private_daemon_needs_no_bus_and_leaves_other_programs_alone(bare):
    bare.env["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={bare.directory}/none"
    command = bare.start("gfxmon", "run", "--", "draw-glx", "open", "frames=5", "wait",
                         stderr=subprocess.DEVNULL).reach_wait()
    bare.draw("glx", "open frames=40").finish()
    command.finish()
    assert [capture["frames"] for capture in bare.json("list")] == [5]


def test_a_private_attach_in_the_background_ends_by_detach(bare):
    name = f"solo{os.getpid()}"
    program = bare.draw("vulkan", f"name={name} open frames=5 wait frames=9 wait").reach_wait()
    bare.cli("attach", name, "--background")
    bare.refusal("ALREADY_ATTACHED", "attach", program.pid)
    program.step()
    bare.cli("detach", name)
    assert counts(bare.report(program)) == [("vulkan", 9)]


def test_attach_and_detach_find_the_private_daemon_of_a_run(bare):
    command = bare.start("gfxmon", "run", "--", "draw-glx", "open", "frames=5", "wait", "frames=5",
                         stderr=subprocess.DEVNULL).reach_wait()
    pid = until(lambda: bare.json("list"), "the capture")[0]["pid"]
    bare.refusal("ALREADY_ATTACHED", "attach", pid)
    bare.cli("detach", pid)
    command.resume().finish()
    assert [(c["frames"], c["end_code"]) for c in bare.json("list")] == [(5, "DETACHED")]


def test_only_the_daemon_is_elevated_for_a_user_who_is_not_root(bare):
    script = 'echo "$(id -un) $(id -Gn) $KEPT"; exec draw-vulkan open frames=7'
    output = bare.cli("run", "--", "sh", "-c", script, prefix=as_nobody(bare, True),
                      env={"KEPT": "kept"})
    assert output == "nobody nogroup games kept\n"

    assert counts(bare.json("report", "last", user="nobody")) == [("vulkan", 7)]
    assert bare.codes(user="nobody") == ["ATTACHED", "PROGRAM_ENDED"]
    assert {path.owner() for path in bare.home("nobody").rglob("*")} == {"nobody"}


def test_a_user_who_is_not_root_attaches_without_a_daemon(bare):
    program = bare.draw("glx", "open frames=5 wait frames=9", user="nobody").reach_wait()
    bare.cli("attach", program.pid, "--background", prefix=as_nobody(bare, True))
    bare.refusal("DAEMON_NOT_RUNNING", "detach", program.pid, user="daemon")
    program.resume().finish()
    until(lambda: not private_daemons(bare), "the private daemon to end")
    assert counts(bare.report(program, user="nobody")) == [("glx", 9)]


def test_without_sudo_the_program_is_not_started(bare):
    bare.refusal("ELEVATION_FAILED", "run", "--", "echo", "it ran", prefix=as_nobody(bare, False))
    assert bare.codes(user="nobody") == ["ELEVATION_FAILED"]
