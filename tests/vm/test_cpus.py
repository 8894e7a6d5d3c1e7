"""What the kernel does with its CPUs: it takes them offline, suspends, and preempts probes."""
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
    """The daemon does that for its first capture, and keeps them."""
    guest.run(f"gfxmon run -- {WORKLOADS}/draw-glx open=32x32 frames=1", "player")


def replug(guest):
    guest.run(f"echo 0 > {ONLINE} && echo 1 > {ONLINE}")


def suspend(guest):
    guest.suspend()


def add_cpu(guest):
    """The daemon has never seen it, and has opened its clocks without it."""
    guest.run(f"echo 0 > {ONLINE} && systemctl restart gfxmond")
    open_clocks(guest)
    guest.run(f"echo 1 > {ONLINE}")


def cpus_check(guest):
    checks = json.loads(guest.attempt("gfxmon doctor --json", "player").stdout)
    return next(check for check in checks if check["check"] == "cpus")


def samples(guest, capture, function, options="", user="player"):
    stacks = guest.run(f"gfxmon export {capture} --format folded {options}", user).splitlines()
    return sum(int(line.split()[-1]) for line in stacks if function in line)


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
    assert samples(guest, "busy.gfxmon", "rebuild_navmesh") > 10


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
    assert samples(guest, capture, "rebuild_navmesh") > 10
    assert samples(guest, capture, "touch_textures", "--counter page-faults") > 1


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
    assert samples(guest, "/tmp/private.gfxmon", "rebuild_navmesh", user=None) > 10


def test_a_preempted_probe_keeps_its_frame_on_its_surface(guest):
    job = Job(guest, f"taskset -c 1 {WORKLOADS}/preempted 3000").reach_wait()
    guest.run(f"prlimit -p {job.pid} --rtprio=1:1")
    await_attach(guest, job.pid)
    job.resume().await_end()

    report, = reports(guest, job.pid)
    preempted = int(guest.run(f"tail -n 1 {job.directory}/out"))
    assert sorted(counts(report)) == sorted([("egl", preempted), ("egl", 3000)])
    assert report["lost_events"] == 0
