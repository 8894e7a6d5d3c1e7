"""The MonitorLog and the catalogue behind it."""
import fcntl
import json
import os
import platform
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from rig import CODES_SEEN, SOURCE, until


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


def test_every_code_is_explained_with_a_fix(fresh):
    for reason in fresh.json("explain"):
        text = fresh.cli("explain", reason["code"])
        assert reason["message"] in text and f"Fix: {reason['fix']}" in text
        assert reason["fix"].endswith(".")
    fresh.refusal("UNKNOWN_CODE", "explain", "0x10B")


def test_the_troubleshooting_page_is_made_from_the_catalogue(fresh):
    page = subprocess.check_output([sys.executable, SOURCE / "docs/troubleshooting.py"], text=True,
                                   input=fresh.cli("explain", "--json"))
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
