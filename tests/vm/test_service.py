"""The packages on Debian 12, under its systemd. The tests share one machine, and the last one
purges it."""
import json
import re

import pytest

from guest import until
from rig import counts, launches, notes
from service import (WORKLOADS, Job, await_attach, await_frames, cli, draw, files, install, profile,
                     reports, unit)

pytestmark = pytest.mark.slow

METRICS = "/var/lib/prometheus/node-exporter/gfxmon.prom"
CONFIG = "/etc/gfxmon/gfxmond.conf"

# What the system itself writes while the tests run, and the tests' own files.
NOT_GFXMONS = re.compile(r"/(tmp|home|opt)/|/var/log/(journal/|apt/|dpkg.log)|"
                         r"/var/cache/(apt|ldconfig)/|/var/lib/apt/|"
                         r"/var/lib/systemd/(timers|linger|coredump)|/var/tmp/systemd-private-")


def test_installing_starts_the_service_in_its_sandbox(guest):
    assert (unit(guest, "ActiveState"), unit(guest, "UnitFileState")) == ("active", "enabled")
    status = guest.run(f"cat /proc/{cli(guest, 'status')['pid']}/status")
    assert "NoNewPrivs:\t1" in status and "Seccomp:\t2" in status
    guest.run("systemd-analyze security --threshold=30 gfxmond")
    guest.run("systemd-analyze verify --man=no --recursive-errors=no gfxmond.service")

    checks = json.loads(guest.attempt("gfxmon doctor --json", "player").stdout)
    assert [check for check in checks if check["status"] == "failed"] == []
    assert guest.run("gfxmon-panel --version", "player").startswith("gfxmon-panel ")


def test_the_user_unit_runs_the_agent(guest):
    guest.run("systemctl --user start gfxmon-agent && busctl --user status org.gfxmon.Agent && "
              "systemctl --user stop gfxmon-agent", "player")


def test_a_gl_program_is_captured_unasked(guest):
    gears = Job(guest, "glxgears -geometry 64x64")
    await_frames(guest, gears.pid, 40)
    guest.run(f"kill {gears.pid}", "player")
    gears.await_end()

    report, = reports(guest, gears.pid)
    (api, frames), = counts(report)
    assert (report["name"], report["via"], api) == ("glxgears", "auto", "glx") and frames >= 40
    until(lambda: "glxgears" in guest.attempt("gfxmon history", "player").stdout, "the history")
    assert cli(guest, "list", "auditor") == []


def test_every_frame_of_a_vulkan_program_is_captured(guest):
    # The first run with a driver shows the daemon where its present function is.
    cube = "vkcube --width 64 --height 64 --c"
    profile(guest, f"-- {cube} 30")
    job = Job(guest, f"{cube} 60")
    job.await_end()
    assert [counts(report) for report in reports(guest, job.pid)] == [[("vulkan", 60)]]


def test_a_user_attaches_to_a_running_program(guest):
    job = draw(guest, "frames=5 wait frames=50")
    capture = cli(guest, f"attach {job.pid} --background")
    helpers = guest.run("ps -u player -o comm=").split()
    assert {"gfxmon-record", "gfxmon-unwind", "gfxmon-gpu", "gfxmon-machine"} <= set(helpers)
    job.resume().await_end()

    report = cli(guest, f"report {capture['id']}")
    assert (report["via"], counts(report)) == ("attach", [("glx", 50)])


def test_the_sandbox_leaves_a_profile_its_debug_files_and_perf_map(guest):
    guest.run(f"cp {WORKLOADS}/* .", "player")
    report = profile(guest, "--env GENERATE=$(id -u) -- ./draw-glx open=32x32 blind "
                            "code=./libplugin.so plant=plugin stall=1000 play=90")
    stacks = guest.run("gfxmon export run.gfxmon --format folded", "player")
    assert "plugin_stall;Script.update <hot>" in stacks, report["notes"]


def test_a_stutter_is_explained_with_real_time_priority(guest):
    job = draw(guest, "blind period=50000 plant=sleep stall=600 every=30 play=120 wait")
    threads = guest.run(f"ps -L -o rtprio= -p {unit(guest, 'MainPID')}").split()
    job.resume().await_end()
    report, = reports(guest, job.pid)
    assert ("sleep", "back_off") in {(each["cause"], each["function"])
                                     for each in report["stutters"]}
    assert "2" in threads


def test_a_program_under_seccomp_still_has_its_calls_timed(guest):
    report = profile(guest, f"-- {WORKLOADS}/deny reboot {WORKLOADS}/compute-opencl open scale=5")
    assert launches(report) == {"scale": 5}
    assert "NO_RETURN_PROBES" not in notes(report)


def test_a_vulkan_compute_program_waits_for_its_probes(guest):
    """The program waits for at most 200 ms, and under emulation a new driver's probes can take
    longer."""
    waited_ms = float(guest.run(
        f"gfxmon run -- {WORKLOADS}/compute-vulkan open waited record=3 submit=2", "player"))
    report = cli(guest, "report last")
    if sum(launches(report).values()) != 6:
        assert waited_ms >= 200 and "DISPATCHES_UNSEEN" in notes(report)


def test_the_journal_and_the_users_log_have_the_entries(guest):
    job = draw(guest, "wait frames=40")
    await_attach(guest, job.pid)
    job.resume().await_end()

    def journal():
        return [json.loads(line) for line in guest.run(
            f"journalctl -u gfxmond -o json GFXMON_PID={job.pid}", "auditor").splitlines()]

    until(lambda: "PROGRAM_ENDED" in [entry["GFXMON_CODE"] for entry in journal()], "the journal")
    log = guest.run(f"gfxmon log --json --pid {job.pid}", "player")
    codes = [json.loads(line)["code"] for line in log.splitlines()]
    assert codes == [entry["GFXMON_CODE"] for entry in journal()] and "ATTACHED" in codes


def test_a_reload_takes_up_the_metrics_file(guest):
    pid = unit(guest, "MainPID")
    guest.run(f"sed -i 's|^#TextFile=|TextFile={METRICS}|' {CONFIG} && systemctl reload gfxmond")
    until(lambda: "\ngfxmon_up 1\n" in guest.attempt(f"cat {METRICS}").stdout, "the metrics")
    assert unit(guest, "MainPID") == pid


@pytest.mark.parametrize("how", ["restart", "upgrade", "crash", "hang"])
def test_recording_goes_on_after_the_daemon_has_been_replaced(vm, guest, how):
    job = draw(guest, "wait frames=40 wait frames=50")
    await_attach(guest, job.pid)
    job.resume().reach_wait()
    await_frames(guest, job.pid, 1)
    old = unit(guest, "MainPID")
    if how == "upgrade":
        install(guest, vm.packages)
    else:
        guest.run({"restart": "systemctl restart gfxmond", "crash": f"kill -KILL {old}",
                   "hang": f"kill -STOP {old}"}[how])
    until(lambda: unit(guest, "MainPID") not in (old, "0") and
          unit(guest, "ActiveState") == "active", "the next daemon")
    until(lambda: job.pid in [each["pid"] for each in cli(guest, "ps")], "the program")
    job.resume().await_end()

    found = reports(guest, job.pid)
    assert [report["frames"] for report in found] == [40, 50]
    assert "RESUMED" in notes(found[1]) and found[1]["gaps"][0]["kind"] == "unwatched"
    for report in found:
        assert report["end_code"] not in (None, "RECORDER_DIED")
        assert "RECORDER_DIED" not in notes(report)


def test_the_service_comes_back_after_a_restart_of_the_bus(guest):
    old = unit(guest, "MainPID")
    guest.run("systemctl restart dbus")
    until(lambda: unit(guest, "MainPID") not in (old, "0") and
          guest.attempt("gfxmon status").returncode == 0, "the next daemon")
    guest.run("systemctl restart systemd-logind")


def test_a_recorded_job_outlives_its_users_logout(guest):
    guest.run("loginctl disable-linger player")
    try:
        job = draw(guest, "wait frames=40 wait frames=60")
        capture = cli(guest, f"attach {job.pid} --background")
        job.resume().reach_wait()
        until(lambda: guest.run("loginctl show-user player --value -p State") == "closing\n",
              "the logout")
        guest.run(f"setpriv --reuid player sh -c 'echo > {job.directory}/in'")
        until(lambda: guest.attempt("loginctl show-user player").returncode, "the job's end")
        job.await_end()
    finally:
        guest.run("loginctl enable-linger player")
    report = cli(guest, f"report {capture['id']}")
    assert (counts(report), report["end_code"]) == ([("glx", 100)], "PROGRAM_ENDED")


def test_a_stopped_service_is_started_by_run_and_not_by_a_look(guest):
    guest.run("systemctl stop gfxmond")
    guest.attempt("gfxmon status; gfxmon list; gfxmon log; gfxmon about", "player")
    assert unit(guest, "ActiveState") == "inactive"
    report = profile(guest, f"-- {WORKLOADS}/draw-glx open=32x32 frames=20")
    assert counts(report) == [("glx", 20)] and unit(guest, "ActiveState") == "active"


def test_a_disabled_service_stays_off_and_a_private_daemon_steps_in(guest):
    guest.run("systemctl disable --now gfxmond")
    assert "its service is disabled" in guest.attempt("gfxmon ps", "player").stderr
    guest.run("HOME=/tmp/root DISPLAY=:0 MESA_SHADER_CACHE_DISABLE=true gfxmon run "
              f"-o /tmp/private.gfxmon -- {WORKLOADS}/draw-glx open=32x32 frames=20")
    assert counts(cli(guest, "report /tmp/private.gfxmon", None)) == [("glx", 20)]
    assert unit(guest, "ActiveState") == "inactive"


def test_purging_leaves_nothing_and_harms_no_program(vm, guest):
    guest.run(f"echo 'textfile = {METRICS} ; ours' >> {CONFIG} && gfxmon reload")
    guest.run("gfxmon ignore nothing", "player")
    job = draw(guest, "frames=40 wait frames=10 wait")
    await_frames(guest, job.pid, 1)
    until(lambda: METRICS in files(guest), "the metrics")

    guest.run("apt-get -y purge gfxmon gfxmon-desktop")
    job.resume().reach_wait()
    after = files(guest)
    assert {path for path in after - vm.files_before if not NOT_GFXMONS.match(path)} == set()

    # A user's systemd keeps what it has made of the autostart entries until the next login.
    names = guest.run("ps -e -o comm=; systemctl list-units; "
                      "find /run /dev/shm -name generator.late -prune -o -print")
    assert [name for name in names.splitlines() if "gfxmon" in name] == []
    assert guest.run("find /home -path '*/.*/gfxmon*'") == ""
