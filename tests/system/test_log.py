"""The MonitorLog and the catalogue behind it."""
import fcntl
import json
import os
import platform
import re
import signal
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from bus import Client
from rig import CODES_SEEN, SOURCE, some, until


def test_an_entry_says_when_what_how_and_what_to_do(idle):
    idle.start_daemon(env={"TZ": "XST-5:30"})
    before = datetime.now(timezone.utc) - timedelta(milliseconds=1)
    program = idle.draw("glx", "open frames=40").finish()
    attached, ended = idle.log(program.pid)

    time = datetime.fromisoformat(attached.pop("time"))
    assert before <= time <= datetime.now(timezone.utc)
    assert time.utcoffset() == timedelta(hours=5, minutes=30)
    assert attached == {
        "level": "info", "code": "ATTACHED", "pid": program.pid, "via": "auto",
        "executable": str(idle.bin / "draw-glx"),
        "message": "Attached: draw-glx, which has loaded glx.",
        "fix": idle.json("explain", "attached")["fix"]}
    assert f"capture {idle.report(program)['id']} has 40 frames" in ended["message"]


def test_repeats_are_folded(manual):
    for _ in range(5):
        manual.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    assert [entry["message"] for entry in manual.log(4194304)] == [
        "No process has this id: 4194304.", "The entry before was repeated 4 more times."]


def test_files_rotate_and_each_names_version_kernel_and_gpu(idle):
    idle.start_daemon("[Log]\nMaxSize=2K\n")
    follower = idle.start("gfxmon", "log", "--follow", "--json")
    assert json.loads(follower.read_line())["code"] == "DAEMON_STARTED"
    for pid in range(5000000, 5000030):
        idle.refusal("NO_SUCH_PROCESS", "attach", pid)
        assert json.loads(follower.read_line())["pid"] == pid

    current = Path(idle.json("status")["log_path"])
    assert str(current) in idle.cli("status")
    assert sorted(os.listdir(idle.logs)) == ["MonitorLog.txt", "MonitorLog.txt.1"]
    lines = []
    for file in (Path(f"{current}.1"), current):
        version, kernel, gpu, _, *entries = file.read_text().splitlines()
        assert idle.cli("--version").strip() in version and platform.release() in kernel
        assert gpu.startswith("# GPU: ") and file.stat().st_size <= 2048
        lines += entries
    assert [entry["pid"] for entry in idle.log()] == list(range(5000030 - len(lines), 5000030))


def test_standard_error_that_nobody_reads_does_not_stop_the_log(idle):
    idle.daemon = idle.start(*idle.daemon_command(), stderr=subprocess.PIPE)
    fcntl.fcntl(idle.daemon.stderr, fcntl.F_SETPIPE_SZ, 4096)
    until(lambda: idle.try_cli("status").returncode == 0, "the daemon")
    for pid in range(5000000, 5000050):
        idle.refusal("NO_SUCH_PROCESS", "attach", pid)
    assert idle.codes().count("NO_SUCH_PROCESS") == 50
    idle.daemon.terminate()
    idle.daemon.finish()


def test_under_systemd_entries_go_to_the_journal_with_fields(idle):
    """The real journald, with a /run and a /var/log of its own."""
    (idle.directory / "machine-id").write_text("0123456789abcdef0123456789abcdef\n")
    script = f"""set -e
        mount -t tmpfs none /run
        mount -t tmpfs none /var/log
        mount --bind {idle.directory}/machine-id /etc/machine-id
        mkdir -p /run/systemd/journald.conf.d
        printf '[Journal]\\nReadKMsg=no\\nAudit=no\\n' > /run/systemd/journald.conf.d/test.conf
        exec /lib/systemd/systemd-journald"""
    journald = idle.start("unshare", "--mount", "--net", "sh", "-c", script,
                          stderr=subprocess.DEVNULL)
    until(Path(f"/proc/{journald.pid}/root/run/systemd/journal/stdout").exists, "journald")
    inside = ["nsenter", f"--mount=/proc/{journald.pid}/ns/mnt"]
    as_a_service = 'export JOURNAL_STREAM=$(stat -L -c %d:%i /dev/stderr); exec "$@"'
    idle.start_daemon(prefix=[*inside, "systemd-cat", "sh", "-c", as_a_service, "sh"])
    program = idle.draw("glx", "open frames=40").finish()

    entry = json.loads(until(lambda: subprocess.run(
        [*inside, "journalctl", "-q", "-o", "json", "GFXMON_CODE=ATTACHED"],
        capture_output=True, check=False).stdout, "the entry"))
    assert (entry["GFXMON_PID"], entry["GFXMON_VIA"], entry["PRIORITY"]) == (
        str(program.pid), "auto", "6")
    assert entry["MESSAGE"] == idle.log(program.pid)[0]["message"] and entry["GFXMON_FIX"]


DEBUG = "[Log]\nDebug=yes\n"

# The diagrams of docs/architecture.md, as paths. Each begins with its first state.
PATHS = {
    "watch": ["NAMING PLACING ATTACHED RECORDING FINISHING RELEASING OVER", "NAMING FINISHING",
              "PLACING FINISHING", "ATTACHED FINISHING"],
    "probes": ["PENDING PLACED DISABLED LINGERING REMOVING GONE", "PENDING DISABLED"],
    "capture": ["NONE STARTING OPEN COMPLETE", "OPEN DISCARDED", "OPEN INTERRUPTED STARTING",
                "STARTING FAILED STARTING", "INTERRUPTED COMPLETE", "STARTING COMPLETE",
                "FAILED COMPLETE", "STARTING NONE", "FAILED NONE"],
}


def debug_messages(rig, pid, code, via="auto", **options):
    return [entry["message"] for entry in rig.log(pid, **options)
            if (entry["level"], entry["code"], entry["via"]) == ("debug", code, via)]


def states(rig, pid, via="auto", **options):
    """Waits for a watch to be over, checks its changes against the diagrams, and returns the
    states that the watch, its probes and its capture have been in."""
    def messages():
        return "\n".join(debug_messages(rig, pid, "STATE_CHANGED", via, **options))

    until(lambda: "to OVER" in messages(), "the end of the watch")
    visited = {part: paths[0].split()[:1] for part, paths in PATHS.items()}
    for part, before, after in re.findall(r"the (\w+) went from (\w+) to (\w+)", messages()):
        assert before == visited[part][-1]
        assert any(f" {before} {after} " in f" {path} " for path in PATHS[part])
        visited[part].append(after)
    return tuple(" ".join(visited[part]) for part in PATHS)


def test_a_reload_turns_the_debug_log_on_and_off(rig):
    levels = []
    for config in ("", DEBUG, ""):
        (rig.directory / "gfxmond.conf").write_text(config)
        rig.cli("reload")
        program = rig.draw("glx", "open frames=40").finish()
        levels.append({entry["level"] for entry in rig.log(program.pid)})
    assert levels == [{"info"}, {"debug", "info"}, {"info"}]


def test_the_debug_option_outlasts_a_reload(idle):
    idle.start_daemon(prefix=["sh", "-c", 'exec "$@" --debug', "sh"])
    idle.cli("reload")
    assert "STATE_CHANGED" in idle.codes(idle.draw("glx", "open frames=40").finish().pid)


@pytest.mark.parametrize("steps, watch, capture", [
    ("frames=40", "NAMING PLACING ATTACHED RECORDING FINISHING", "NONE STARTING OPEN COMPLETE"),
    ("frames=3", "NAMING PLACING ATTACHED RECORDING FINISHING", "NONE STARTING OPEN DISCARDED"),
    ("", "NAMING PLACING ATTACHED FINISHING", "NONE"),
])
def test_a_watch_follows_the_diagram(idle, steps, watch, capture):
    idle.start_daemon(DEBUG)
    program = idle.draw("glx", f"open wait {steps} wait").reach_wait()
    idle.await_code(program.pid, "ATTACHED")
    program.step()
    idle.cli("list")
    assert states(idle, program.resume().finish().pid) == (
        f"{watch} RELEASING OVER", PATHS["probes"][0], capture)
    decisions = debug_messages(idle, program.pid, "DECISION_MADE")
    assert "mapped a driver" in decisions[0] and "allows a watch" in decisions[-1]


def test_a_takeover_and_a_failed_recorder_follow_the_diagram(idle):
    idle.start_daemon(DEBUG)
    program = idle.draw("glx", "open frames=40 wait").reach_wait()
    idle.cli("attach", program.pid, "--background")
    assert states(idle, program.pid)[2] == "NONE STARTING OPEN COMPLETE"

    os.kill(until(lambda: only_recorder(idle), "one recorder"), signal.SIGKILL)
    idle.await_code(program.pid, "RESUMED")
    idle.cli("detach", program.pid)
    assert states(idle, program.pid, "attach") == (
        PATHS["watch"][0], PATHS["probes"][0],
        "NONE STARTING OPEN INTERRUPTED STARTING OPEN COMPLETE")


def only_recorder(rig):
    """The pid of the daemon's recorder, once the one before it is gone."""
    found = subprocess.run(["pgrep", "-P", str(rig.daemon.pid), "-x", "gfxmon-record"],
                           capture_output=True, check=False).stdout.split()
    return int(found[0]) if len(found) == 1 else None


@pytest.mark.parametrize("config, watched", [("Auto=no", False), ("Ignore=secret-game", True)])
def test_debug_entries_name_a_program_that_is_left_alone_only_to_its_user(idle, config, watched):
    """With a rule in the configuration, a watch exists until the program's name is known."""
    idle.start_daemon(f"[Detect]\n{config}\n{DEBUG}")
    program = idle.draw_as("secret-game", "open wait", user="nobody").reach_wait()
    idle.cli("list", user="nobody")
    if watched:
        assert states(idle, program.pid, user="nobody") == (
            "NAMING FINISHING RELEASING OVER", "PENDING DISABLED LINGERING REMOVING GONE", "NONE")
    assert "forbids a watch" in debug_messages(idle, program.pid, "DECISION_MADE",
                                               user="nobody")[-1]
    assert "secret-game" in idle.log(program.pid, user="nobody")[0]["executable"]
    assert "DECISION_MADE" in idle.codes(program.pid)
    assert "secret-game" not in idle.cli("log") + idle.daemon_errors()
    assert idle.log(user="daemon") == []


def test_debug_entries_stay_off_the_bus_and_leave_room_for_others(idle):
    idle.start_daemon(f"[Detect]\nAuto=no\n{DEBUG}")
    program = idle.draw("glx", "open wait", user="nobody").reach_wait()
    client = Client(idle, "nobody")
    client.call("Subscribe")
    client.call("Attach", "ua{sv}", program.pid, {})
    assert {signal[1]["code"] for signal in client.heard() if signal[0] == "LogEntry"} == {
        "ATTACHED"}

    # Each refusal is an entry, and they use up the half of the burst that debug entries may have.
    refusals, rounds = 400, []

    def flooded():
        rounds.append(True)
        for pid in range(5000000, 5000000 + refusals):
            client.error("Detach", "u", pid)
        client.call("Detach", "u", program.pid)
        client.call("Attach", "ua{sv}", program.pid, {})
        return "LOG_FLOOD" in idle.codes(user="nobody")

    until(flooded, "the limit")
    client.bus.close()
    codes = idle.codes(user="nobody")
    assert codes.count("NO_SUCH_PROCESS") == refusals * len(rounds)
    assert codes.count("DETACHED") == len(rounds)


def test_every_code_is_explained_with_a_fix(gfxmon):
    for reason in some(gfxmon.json("explain")):
        text = gfxmon.cli("explain", reason["code"])
        assert reason["message"] in text and f"Fix: {reason['fix']}" in text
        assert reason["fix"].endswith(".")
    gfxmon.refusal("UNKNOWN_CODE", "explain", "0x10B")


def test_the_troubleshooting_page_is_made_from_the_catalogue(gfxmon):
    page = subprocess.check_output([sys.executable, SOURCE / "docs/troubleshooting.py"], text=True,
                                   input=gfxmon.cli("explain", "--json"))
    assert page == (SOURCE / "docs/troubleshooting.md").read_text(), "run `make docs`"


def test_an_empty_log_says_why(rig):
    result = rig.try_cli("log", "--pid", 4194304)
    assert (result.returncode, result.stdout) == (0, "") and "no entry" in result.stderr


def test_a_log_that_cannot_be_read_says_so(rig):
    rig.refusal("NO_SUCH_PROCESS", "attach", 4194304, user="nobody")
    (rig.logs / "MonitorLog-65534.txt").chmod(0)
    rig.refusal("LOG_UNREADABLE", "log", user="nobody")


@pytest.mark.last
def test_every_code_in_the_catalogue_was_produced_by_some_test(fresh):
    missing = {reason["code"] for reason in fresh.json("explain")} - CODES_SEEN
    assert not missing, " ".join(missing)
