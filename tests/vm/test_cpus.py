"""What Linux does with its CPUs: it takes them offline, suspends, and preempts probes."""
import json

import pytest

from guest import until
from rig import assert_whole, counts
from service import WORKLOADS, Job, await_attach, cli, reports, unit

pytestmark = pytest.mark.slow

ONLINE = "/sys/devices/system/cpu/cpu1/online"

# A suspend leaves CPU 0 online.
ON_CPU_1 = f"taskset -c 1 {WORKLOADS}/draw-glx open=32x32"


def open_clocks(guest):
    """Makes the daemon open its sampling clocks, which it does for its first capture."""
    guest.run(f"gfxmon run -- {WORKLOADS}/draw-glx open=32x32 frames=1", "player")


def replug(guest):
    guest.run(f"echo 0 > {ONLINE} && echo 1 > {ONLINE}")


def suspend(guest):
    guest.suspend()


def add_cpu(guest):
    """Adds a CPU that the daemon has never seen, after it has opened its clocks."""
    guest.run(f"echo 0 > {ONLINE} && systemctl restart gfxmond")
    open_clocks(guest)
    guest.run(f"echo 1 > {ONLINE}")


def cpus_check(guest):
    checks = json.loads(guest.attempt("gfxmon doctor --json", "player").stdout)
    return next(check for check in checks if check["check"] == "cpus")


def percent_in(guest, function, capture, options="", user="player"):
    spots = cli(guest, f"hotspots {capture} -n 1000 {options}", user)["hotspots"]
    return sum(spot["total_percent"] for spot in spots if spot["function"] == function)


@pytest.mark.parametrize("disturb", [replug, suspend, add_cpu])
def test_a_program_on_a_cpu_that_was_offline_has_every_frame_and_samples(guest, disturb):
    open_clocks(guest)
    disturb(guest)
    assert cpus_check(guest)["status"] == "ok"

    job = Job(guest, f"{ON_CPU_1} wait frames=50").reach_wait()
    await_attach(guest, job.pid)
    job.resume().await_end()
    report, = reports(guest, job.pid)
    assert_whole(report, ("glx", 50))

    # Stalls use the same clocks, but under emulation one of them uses up a program's allowance.
    guest.run(f"gfxmon run -o busy.gfxmon -- {ON_CPU_1} frames=1 burn=2000", "player")
    assert percent_in(guest, "rebuild_navmesh", "busy.gfxmon") > 0


@pytest.mark.parametrize("disturb", [replug, suspend])
def test_a_running_profile_keeps_its_clock_and_its_counters(guest, disturb):
    job = Job(guest, f"{ON_CPU_1} wait frames=20 wait blind plant=fault stall=500 play=60 "
                     "burn=2000").reach_wait()
    capture = cli(guest, f"attach {job.pid} --background --counters page-faults")["id"]
    job.resume().reach_wait()
    disturb(guest)
    guest.run(f"taskset -a -p -c 1 {job.pid}")
    job.resume().await_end()

    report = cli(guest, f"report {capture}")
    assert counts(report) == [("glx", 80)]
    assert [gap["kind"] for gap in report["gaps"]] == ["suspended"] * (disturb is suspend)
    assert percent_in(guest, "rebuild_navmesh", capture) > 0
    assert percent_in(guest, "touch_textures", capture, "--counter page-faults") > 0


def test_a_program_that_starts_before_the_daemon_has_noticed_the_cpu_is_found(guest):
    daemon = unit(guest, "MainPID")
    guest.run(f"kill -STOP {daemon}")
    try:
        replug(guest)
        job = Job(guest, f"{ON_CPU_1} wait frames=50").reach_wait()
    finally:
        guest.run(f"kill -CONT {daemon}")
    await_attach(guest, job.pid)
    job.resume().await_end()
    assert [counts(report) for report in reports(guest, job.pid)] == [[("glx", 50)]]
    assert unit(guest, "MainPID") == daemon, "its watchdog has replaced it"


def test_a_cpu_that_cannot_be_covered_is_reported_until_it_is(guest):
    daemon = unit(guest, "MainPID")
    used = {int(fd) for fd in guest.run(f"ls /proc/{daemon}/fd").split()}
    free = sorted(set(range(max(used) + 10)) - used)
    limit = guest.run(f"prlimit -p {daemon} --nofile --noheadings -o SOFT").strip()

    # New events on two CPUs take eight descriptors.
    guest.run(f"prlimit -p {daemon} --nofile={free[6]}:")
    try:
        replug(guest)
        until(lambda: "CPU_NOT_COVERED" in guest.run("gfxmon log"), "the entry")
        check = cpus_check(guest)
    finally:
        guest.run(f"prlimit -p {daemon} --nofile={limit}:")
    assert (check["status"], check["code"]) == ("failed", "CPU_NOT_COVERED")
    assert check["message"].endswith(": CPU 1.")
    until(lambda: cpus_check(guest)["status"] == "ok", "the next attempt")


def test_a_private_daemon_follows_a_cpu_too(guest):
    guest.run("systemctl disable --now gfxmond")
    guest.write("/tmp/replug", f"echo 0 > {ONLINE}; echo 1 > {ONLINE}; sleep 2; "
                               f"exec {ON_CPU_1} nap=5000 frames=20 burn=2000".encode())
    guest.run("HOME=/tmp/root DISPLAY=:0 gfxmon run -o /tmp/private.gfxmon -- sh /tmp/replug")
    assert counts(cli(guest, "report /tmp/private.gfxmon", None)) == [("glx", 20)]
    assert percent_in(guest, "rebuild_navmesh", "/tmp/private.gfxmon", user=None) > 0


def test_a_preempted_probe_keeps_its_frame_on_its_surface(guest):
    """A profile's ring holds all of these frames, however slow its recorder is."""
    job = Job(guest, f"taskset -c 1 {WORKLOADS}/preempted 2000").reach_wait()
    guest.run(f"prlimit -p {job.pid} --rtprio=1:1")
    capture = cli(guest, f"attach {job.pid} --background")["id"]
    job.resume().await_end()

    report = cli(guest, f"report {capture}")
    assert (sorted(counts(report)), report["lost_events"]) == ([("egl", 2000), ("egl", 60000)], 0)
