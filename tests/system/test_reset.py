"""`gfxmon reset` removes what is the caller's, and nothing else."""
import json
import os
import pty
import pwd
import shutil
import subprocess

from rig import PATIENCE, as_user, until, with_mounts

NOBODY = {"user": "nobody"}
UID = pwd.getpwnam("nobody").pw_uid


def record(rig, **options):
    return rig.report(rig.draw("glx", "open frames=30", **options).finish(), **options)


def furnish(rig, **options):
    """Gives the user something of each kind that the system's daemon keeps."""
    capture = record(rig, **options)
    rig.cli("pin", capture["id"], **options)
    rig.cli("name", capture["id"], "best", **options)
    rig.cli("auto", "off", **options)
    rig.cli("ignore", "solitaire", **options)
    assert len(rig.json("history", **options)) == 1
    return capture


def own_rules(rig, **options):
    return [rule["pattern"] for rule in rig.json("ignore", **options) if rule["source"] == "user"]


def files(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*")
                  if not path.is_dir())


def test_everything_of_the_callers_goes_and_nothing_of_anothers(rig):
    mine, others = furnish(rig, **NOBODY), furnish(rig, user="daemon")
    furnish(rig)
    home = rig.home("nobody")
    rig.cli("import", mine["path"], **NOBODY)
    rig.start("sh", "-c", "mkdir -p .config/gfxmon .cache/gfxmon && "
              "touch .config/gfxmon/agent.conf .cache/gfxmon/icon.svg", **NOBODY).finish()

    unasked = rig.try_cli("reset", **NOBODY)
    assert unasked.returncode == 2 and "needs --yes" in unasked.stderr
    assert "captures, pinned ones too: 1 file" in unasked.stderr
    assert "attach to what you have ignored" in unasked.stderr
    assert rig.json("list", **NOBODY) and own_rules(rig, **NOBODY) == ["solitaire"]

    result = rig.json("reset", "--yes", **NOBODY)
    assert {each["kind"] for each in result["removed"]} == {
        "captures", "history", "settings", "icons", "choices", "log"}
    assert not result["kept"]
    assert not files(rig.state / f"captures/{UID}") and not list(home.rglob("*gfxmon*"))
    assert not (rig.logs / f"MonitorLog-{UID}.txt").exists()
    assert rig.json("auto", **NOBODY)["auto"] and not own_rules(rig, **NOBODY)
    assert files(rig.state / "preferences") == ["0", "1"]

    # Root's own are no more than anyone's, though root can read everyone's log.
    rig.cli("reset", "--yes")
    assert not rig.json("list") and files(rig.state / "preferences") == ["1"]
    assert "ATTACHED" in rig.codes(others["pid"])
    assert "ATTACHED" in rig.codes(others["pid"], user="daemon")
    assert [(each["id"], each["pinned"]) for each in rig.json("list", user="daemon")] == [
        (others["id"], True)]
    assert own_rules(rig, user="daemon") == ["solitaire"]
    assert record(rig, **NOBODY)["frames"] == 30


def test_a_capture_that_is_being_recorded_stays_whole_and_is_named(rig):
    record(rig)
    program = rig.draw("glx", "open frames=30 wait frames=5").reach_wait()
    running = rig.report(program)
    rig.cli("name", running["id"], "live")

    result = rig.try_cli("reset", "--yes", "--json")
    kept, = json.loads(result.stdout)["kept"]
    assert (result.returncode, kept["code"]) == (1, "CAPTURE_IN_USE")
    assert running["path"] in kept["message"]
    program.resume().finish()
    assert [(each["label"], each["frames"]) for each in rig.json("list")] == [("live", 35)]


def test_a_terminal_is_asked_first(rig):
    record(rig, **NOBODY)
    for answer, left in ((b"\n", 1), (b"no\n", 1), (b"y\n", 0)):
        master, line = pty.openpty()
        os.write(master, answer)
        subprocess.run([rig.bin / "gfxmon", "reset"], stdin=line, stderr=line, check=True,
                       env={**rig.env, "HOME": str(rig.home("nobody"))}, timeout=PATIENCE,
                       **as_user("nobody"))
        screen = bytearray()
        until(lambda: screen.extend(os.read(master, 4096)) or b"[y/N]" in screen, "the question")
        os.close(master)
        os.close(line)
        assert len(rig.json("list", **NOBODY)) == left


def test_without_a_daemon_it_removes_what_it_can_and_names_the_rest(rig):
    furnish(rig, **NOBODY)
    furnish(rig)
    rig.stop_daemon()
    installed = with_mounts(
        "mount -t tmpfs none /var/lib && mount -t tmpfs none /var/log && "
        f"mkdir /var/lib/gfxmon /var/log/gfxmon && mount --bind {rig.state} /var/lib/gfxmon && "
        f"mount --bind {rig.logs} /var/log/gfxmon")

    result = rig.try_cli("reset", "--yes", env={"HOME": str(rig.home("nobody"))},
                         prefix=[*installed, "setpriv", f"--reuid={UID}", "--clear-groups"])
    assert result.returncode == 1 and "[DAEMON_NOT_RUNNING]" in result.stderr
    assert not files(rig.state / f"captures/{UID}")
    assert (rig.logs / f"MonitorLog-{UID}.txt").read_text() == ""

    # What private daemons have left goes too, but not a stranger's file or one of another kind.
    rig.cli("run", "draw-glx", "open", "frames=5", prefix=installed)
    private = rig.home() / ".local/state/gfxmon"
    until(lambda: subprocess.run(["pgrep", "-f", str(private)], stdout=subprocess.DEVNULL,
                                 check=False).returncode == 1, "the private daemon to end")
    for name in ("notes.txt", "theirs.gfxmon"):
        (private / "captures/0" / name).touch()
    shutil.chown(private / "captures/0/theirs.gfxmon", "nobody")
    rig.cli("reset", "--yes", prefix=installed)
    assert files(private) == ["captures/0/notes.txt", "captures/0/theirs.gfxmon"]
    assert not files(rig.state / "captures/0") and files(rig.state / "preferences") == [str(UID)]
    assert "ATTACHED" in (rig.logs / "MonitorLog.txt").read_text()
