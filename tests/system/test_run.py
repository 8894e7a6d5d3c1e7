"""`run`, and `run` and `attach` where no daemon is running."""
import json
import os
import pwd
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from rig import PATIENCE, counts, notes, until, with_mounts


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


def launcher(rig, script):
    """A run of a script, whose leftovers can read the test's lines from descriptor 3."""
    return rig.start("gfxmon", "run", "--", "sh", "-c", f"exec 3<&0 2>/dev/null; {script}",
                     stderr=subprocess.PIPE)


def await_message(command, words):
    while words not in (line := command.read_line(command.stderr)):
        assert line, f"{command.args} has ended"


def test_a_detached_game_is_awaited_and_recorded_to_its_end(either):
    game = "read -r line; exec draw-glx open frames=20 wait frames=5"
    command = launcher(either, f"setsid -f sh -c '{game}' <&3; exit 7")
    await_message(command, "sh has ended. Waiting up to 30 seconds")
    await_message(command.step(), "still being recorded")
    command.resume().finish(status=7)
    report = either.json("report", "last")
    assert (report["frames"], report["end_code"]) == (25, "PROGRAM_ENDED")


def test_a_game_that_is_loading_is_awaited_after_a_launcher_that_drew(manual):
    os.mkfifo(manual.home() / "gate")
    script = "draw-egl open frames=5; draw-glx open wait frames=20 <&3 & cat gate"
    command = launcher(manual, script).reach_wait()
    (manual.home() / "gate").write_text("")
    await_message(command, "Waiting up to 30 seconds")
    command.resume().finish()
    assert [capture["frames"] for capture in manual.json("list")] == [5, 20]


def test_a_leftover_that_never_draws_is_left_running_after_the_game(manual):
    command = launcher(manual, "cat <&3 & draw-glx open frames=5")
    await_message(command, "has not drawn for 3 seconds")
    assert command.wait(PATIENCE) == 0
    assert command.communicate(b"alive\n")[0] == b"alive\n"
    assert manual.json("report", "last")["frames"] == 5


def test_ctrl_c_ends_the_wait_for_leftovers(manual):
    command = launcher(manual, "cat <&3 &")
    await_message(command, "Waiting up to 30 seconds")
    command.send_signal(signal.SIGINT)
    assert command.wait(PATIENCE) == 0 and b"has not drawn" not in command.finish().errors
    assert notes(manual.json("report", "last")) == ["NO_GRAPHICS"]


def test_a_run_that_was_told_to_end_waits_for_no_leftovers(manual):
    command = launcher(manual, "draw-glx open frames=5 wait <&3 & wait").reach_wait()
    command.terminate()
    assert command.wait(PATIENCE) == 128 + signal.SIGTERM
    report = manual.json("report", "last")
    assert (report["frames"], report["end_code"]) == (5, "RUN_ENDED")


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


def test_an_output_that_cannot_be_written_is_named(either):
    for output in ("/no/where/x", "/usr"):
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


def put(path, content, mode=0o755):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    path.chmod(mode)
    return path


def refused_early(rig, code, *arguments):
    """The message of a run that fails before it asks for sudo, which this user would be denied."""
    message = rig.refusal(code, "run", *arguments, prefix=as_nobody(rig, False))
    [entry] = rig.log(user="nobody")
    assert (entry["code"], entry["via"]) == (code, "run") and entry["message"] in message
    return message


def elf_32(loader, machine=3):
    """The headers of a 32-bit program, by default for the i386."""
    header = struct.pack("<16sHHIIIIIHHHHHH", b"\x7fELF\1\1\1", 2, machine, 1, 0, 52, 0, 0, 52, 32,
                         1, 0, 0, 0)
    return header + struct.pack("<8I", 3, 84, 0, 0, len(loader) + 1, 0, 4, 1) + loader + b"\0"


EXE = b"MZ\x90\0" + bytes(56) + b"\x40\0\0\0PE\0\0"


@pytest.mark.parametrize("code, arguments, words", [
    ("PROGRAM_NOT_FOUND", "no-such-game", '"no-such-game" is not in PATH, which is /'),
    ("PROGRAM_NOT_FOUND", "/no/where", ": /no/where."),
    ("PROGRAM_NOT_FOUND", "./play", "there is no ./play in the current directory."),
    ("PROGRAM_NOT_FOUND", "./link", "./link is a broken link to gone"),
    ("PROGRAM_NOT_FOUND", "--cwd game play", "for the file in game, write ./play"),
    ("PROGRAM_NOT_FOUND", "--cwd game game/play", "the path counts from --cwd"),
    ("PROGRAM_NOT_FOUND", "--env PATH=/no/where true", "PATH, which is /no/where"),
    ("DIRECTORY_NOT_FOUND", "--cwd /no/where true", '"/no/where".'),
    ("DIRECTORY_NOT_FOUND", "--cwd game/play true", '"game/play" is a file'),
    ("PROGRAM_NOT_STARTED", "--cwd locked true", "the directory locked (Permission denied)"),
    ("NOT_EXECUTABLE", "./game", "./game is a directory"),
    ("NOT_EXECUTABLE", "--env PATH=game notes", "game/notes"),
    ("ENV_FILE_UNREADABLE", "--cwd game --env-file notes true", "notes (No such file"),
    ("BAD_ENV_FILE", "--env-file game/notes true", "game/notes, line 2: it has no ="),
    ("BAD_ENV_FILE", "--env-file game true", "game (Is a directory)"),
    ("BAD_ENV_FILE", "--env-file /dev/zero true", "/dev/zero is larger than 64 KiB"),
])
def test_what_is_missing_is_named_before_sudo_is_asked(fresh, code, arguments, words):
    home = fresh.home("nobody")
    put(home / "game/play", "#!/bin/sh\n")
    put(home / "game/notes", "A=1\nB\n", 0o644)
    (home / "link").symlink_to("gone")
    (home / "locked").mkdir(mode=0o700)
    assert words in refused_early(fresh, code, *arguments.split())


@pytest.mark.parametrize("code, content, mode, words", [
    ("INTERPRETER_NOT_FOUND", "#! /no/shell -e\n", 0o755, "./game needs /no/shell."),
    ("INTERPRETER_NOT_FOUND", "#!/usr/bin/env no-shell", 0o755, "no-shell, which is not in PATH"),
    ("SCRIPT_HAS_CRLF", "#!/bin/sh\r\ntrue\r\n", 0o755, "./game"),
    ("SCRIPT_HAS_CRLF", "#!/usr/bin/env sh\r\ntrue\r\n", 0o755, "./game"),
    ("LOADER_NOT_FOUND", elf_32(b"/no/ld.so.2"), 0o755, "32-bit program and needs /no/ld.so.2"),
    ("NOT_EXECUTABLE", "#!/bin/sh\n", 0o644, "./game"),
    ("NOT_EXECUTABLE", "#!/etc/passwd\n", 0o755, "/etc/passwd"),
], ids=lambda value: value if str(value).isupper() else "")
def test_a_file_that_cannot_start_is_not_called_missing(fresh, code, content, mode, words):
    put(fresh.home("nobody") / "game", content, mode)
    assert words in refused_early(fresh, code, "./game")


def test_the_missing_loader_of_a_64_bit_program_is_named(fresh):
    program = Path(shutil.which("true")).read_bytes()
    put(fresh.home("nobody") / "game", program.replace(b"/lib64/ld-", b"/lib00/ld-"))
    assert "64-bit program and needs /lib00/" in refused_early(fresh, "LOADER_NOT_FOUND", "./game")


@pytest.mark.parametrize("state, mode, code", [
    ("disabled", 0o755, "WINDOWS_PROGRAM"), ("disabled", 0o644, "WINDOWS_PROGRAM"),
    ("enabled", 0o644, "NOT_EXECUTABLE")])
def test_a_windows_program_is_named_unless_wine_is_registered_for_it(fresh, state, mode, code):
    wine = put(fresh.directory / "formats/wine",
               f"{state}\ninterpreter /usr/bin/wine\nflags: \noffset 0\nmagic 4d5a\n")
    put(fresh.home() / "game.exe", EXE, mode)
    prefix = with_mounts(f"mount --bind {wine.parent} /proc/sys/fs/binfmt_misc")
    assert "./game.exe" in fresh.refusal(code, "run", "./game.exe", prefix=prefix)


@pytest.mark.parametrize("content, words", [
    (elf_32(b"/no/ld.so", machine=0), "Exec format error"), ("#!./game\n", "Too many levels")],
    ids=["processor", "loop"])
def test_what_only_the_exec_finds_out_is_named_and_logged(either, content, words):
    put(either.home() / "game", content)
    assert words in either.refusal("PROGRAM_NOT_STARTED", "run", "./game")
    assert "PROGRAM_NOT_STARTED" in either.codes()


def test_the_program_is_found_from_its_own_directory_and_path(either):
    game = either.home() / "game"
    put(game / "start", 'echo "started $1"\n')
    put(game / "denied/play", "#!/bin/sh\necho denied\n", 0o644)
    put(game / "broken/play", "#!/no/shell\n")
    put(game / "bin/play", "#!/usr/bin/env start\n")
    put(either.home() / "vars", "PATH=none:denied:broken:bin:\n")
    assert either.cli("run", "--cwd", "game", "./start", "here") == "started here\n"
    assert either.cli("run", "--cwd", "game", "--env-file", "vars", "play") == "started bin/play\n"


def test_the_last_of_files_and_options_sets_a_variable(either):
    put(either.home() / "first", "A=first\nB=first\nC=first\nHOME=/no/where\n")
    script = ("gfxmon run --cwd / --env A=option --env-file first --env B=option --env-file "
              "<(printf 'C=pipe') printenv A B C D HOME")
    lines = either.start("bash", "-c", script, env={"A": "own", "D": "own"}).finish().lines
    assert lines == ["first", "option", "pipe", "own", "/no/where"]
    assert [capture["name"] for capture in either.json("list")] == ["printenv"]
