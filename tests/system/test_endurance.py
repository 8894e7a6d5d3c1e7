"""Random kills, things that hang, and loads. `make test-all` has the long form of each."""
import os
import random
import select
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from bus import Client, DeafClient
from rig import (LIBRARIES, PATIENCE, assert_whole, changed_code, children, every, on_fuse,
                 proc_status, stopped, until)

ALICE, BOB = "nobody", "daemon"
APIS = ("glx", "egl", "vulkan")
INTROSPECTABLE = "org.freedesktop.DBus.Introspectable"
MAY_BE_MISSING_NS = 2 * 10 ** 9


def short_and_long(name, short, long):
    return pytest.mark.parametrize(name, [short, pytest.param(long, marks=pytest.mark.slow)])


def await_rest(rig):
    until(lambda: not children(rig.daemon.pid), "the helpers to end")


def kill_at_random(rig, victim, api, delay):
    """Gives the program's pid, and the times of the presents that its captures must have."""
    frames = int(delay / 0.002) + 50
    program = rig.start("stdbuf", "-oL", f"draw-{api}", "times", "pace=2000", "open",
                        f"frames={frames}", "wait", "frames=3", env={"HEAD_START_MS": "0"})
    if delay > MAY_BE_MISSING_NS / 1e9:
        program.lines.append(program.read_line().strip())
    time.sleep(delay)
    if victim == "recorder":
        os.kill(rig.recorder(), signal.SIGKILL)
    else:
        (rig.daemon if victim == "daemon" else program).kill()
    killed_ns = time.monotonic_ns()

    if victim == "program":
        program.finish(status=-signal.SIGKILL)
    else:
        program.reach_wait()
        if victim == "daemon":
            until(lambda: not changed_code(program.pid), "the program's code to equal the file's")
        else:
            rig.await_code(program.pid, "RECORDER_DIED")
        assert len(program.resume().finish().lines) == frames + 3
    if victim == "daemon":
        rig.daemon.wait()
        rig.start_daemon()
    return program.pid, [int(line) for line in program.lines if line != "waiting"
                         and int(line) < killed_ns - MAY_BE_MISSING_NS]


@short_and_long("rounds", 6, 200)
def test_kills_at_random_moments_harm_no_program_and_no_capture(rig, rounds):
    chance = random.Random(rounds)
    checked = set()
    for turn in range(rounds):
        victim = ("daemon", "recorder", "program")[turn % 3]
        delay = chance.uniform(2.5, 3.5) if turn % 16 >= 13 or turn < 3 else chance.uniform(0, 0.5)
        pid, due = kill_at_random(rig, victim, chance.choice(APIS), delay)
        await_rest(rig)

        listing = rig.try_cli("list")
        assert (listing.returncode, "[CAPTURE_" in listing.stderr) == (0, False), listing.stderr
        until(lambda: "recording" not in [each["state"] for each in rig.json("list")], "the end")
        reports = rig.reports(pid)
        stored = [int(row["time_ns"]) for report in reports for row in rig.frames(report)]
        if due and stored and not reports[0]["started_late"]:
            assert len(stored) >= len(due), (turn, victim)
        assert not due or max(stored, default=0) >= due[-1], (turn, victim)
        for report in reports:
            assert report["lost_events"] == 0
            rig.cli("rm", report["id"])
        if due:
            checked.add(victim)
    assert len(checked) == 3


def test_a_client_that_never_reads_holds_up_nobody(rig):
    deaf, other = DeafClient(rig, ALICE), Client(rig, BOB)
    deaf.send("Subscribe")

    # The replies would be more than the bus takes from gfxmond.
    size = len(other.call("Introspect", interface=INTROSPECTABLE))
    for _ in range(20 * 2 ** 20 // size // 40):
        for _ in range(40):
            deaf.send("Introspect", INTROSPECTABLE)
        other.call("Sync")

    for user in (BOB, ALICE):
        until(lambda: rig.try_cli("status", user=user).returncode == 0, "an answer")
        program = rig.draw("glx", "open wait frames=40", user=user).reach_wait()
        rig.cli("list", user=user)
        assert rig.report(program.resume().finish(), user=user)["frames"] == 40
    assert "TOO_MANY_REQUESTS" in rig.codes(user=ALICE)

    # Once it has read, the next thing that it is sent arrives.
    while select.select([deaf], [], [], 1)[0]:
        deaf.recv(1 << 20)
    rig.draw("glx", "open wait", user=ALICE).reach_wait()
    assert select.select([deaf], [], [], PATIENCE)[0]
    deaf.close()


@contextmanager
def hanging(server):
    """Should the machine's forks wait for this file system, only a thread could end that."""
    rescue = threading.Timer(PATIENCE, os.kill, (server.pid, signal.SIGCONT))
    rescue.start()
    try:
        with stopped(server.pid):
            yield
            assert rescue.is_alive(), "the test waited for the file system"
    finally:
        rescue.cancel()


def test_a_library_on_a_file_system_that_hangs_holds_up_no_other_program(manual):
    library = on_fuse(manual, "libGLX.so.0")
    server = manual.processes[-1]
    victim = manual.draw("glx", "open wait frames=3", env={"LD_LIBRARY_PATH": str(library.parent)})
    loader = manual.draw("glx", f"open wait dlopen={library} frames=3")
    victim.reach_wait(), loader.reach_wait()

    with hanging(server):
        loader.resume()
        attaches = [manual.start("gfxmon", "attach", "--background", each.pid,
                                 stderr=subprocess.PIPE) for each in (victim, loader)]
        for api in APIS:
            other = manual.draw(api, "open wait frames=9").reach_wait()
            manual.cli("attach", other.pid, "--background")
            assert manual.report(other.resume().finish())["frames"] == 9

    assert b"[REMOTE_LIBRARY]" in attaches[0].finish(status=1).errors
    victim.resume().finish()
    loader.finish()


def test_once_a_program_has_ended_its_disk_unmounts(rig):
    disk = rig.directory / "disk"
    disk.mkdir()
    subprocess.check_call(["mount", "-t", "tmpfs", "none", disk])
    try:
        for file in (rig.bin / "draw-glx", LIBRARIES / "libGLX.so.0"):
            shutil.copy(file, disk)
        program = rig.start(disk / "draw-glx", "open", "wait", "play=30",
                            env={"LD_LIBRARY_PATH": str(disk)}).reach_wait()
        assert rig.profile_rest(program)["frames"] == 30
        until(lambda: subprocess.run(["umount", disk], capture_output=True).returncode == 0,
              "the disk to be let go")
    finally:
        subprocess.run(["umount", "--lazy", disk], capture_output=True)


def held(rig):
    """What the daemon holds once nothing draws. `make bench` has its memory."""
    await_rest(rig)
    return {kind: len(os.listdir(f"/proc/{rig.daemon.pid}/{kind}")) for kind in ("fd", "task")}


@pytest.fixture
def tidy(rig):
    """A daemon that has to hold no more after the test than before."""
    # The first capture starts the stall sampler, which stays.
    first = rig.draw("glx", "open frames=30 wait").reach_wait()
    rig.cli("detach", first.pid)
    rig.cli("rm", first.finish().pid)
    before = held(rig)
    yield rig
    until(lambda: every(now <= before[kind] for kind, now in held(rig).items()),
          "descriptors and threads to go")


@pytest.mark.alone
@short_and_long("count", 8, 50)
def test_many_programs_draw_at_once(tidy, count):
    programs = [tidy.draw(APIS[i % 3], "open wait frames=100").reach_wait() for i in range(count)]
    for program in programs:
        tidy.await_code(program.pid, "ATTACHED")
    tidy.cli("list")
    for program in programs:
        program.resume()
    for program in programs:
        report = tidy.report(program.finish())
        assert (report["frames"], report["lost_events"]) == (100, 0)


def test_a_program_with_500_threads(tidy):
    program = tidy.draw("glx", "sleepers=500 open wait play=60").reach_wait()
    assert int(proc_status(program.pid)["Threads"]) > 500
    report = tidy.profile_rest(program)
    assert (report["frames"], report["lost_events"]) == (60, 0)


@pytest.mark.alone
@short_and_long("count", 12, 2000)
def test_many_programs_in_a_row(tidy, count):
    pids = set()
    for i in range(count):
        pids.add(tidy.draw(APIS[i % 3], "open frames=40").finish().pid)
        tidy.processes.pop()
    await_rest(tidy)

    # One that gfxmond was too late for has a reason in place of a capture.
    late = {entry["pid"] for entry in tidy.log()
            if entry["code"] in ("STARTED_LATE", "ENDED_DURING_ATTACH")}
    whole = {each["pid"] for each in tidy.json("list") if each["frames"] == 40}
    assert len(whole) > count / 2 and pids == whole | late


@pytest.mark.alone
@pytest.mark.parametrize("api", APIS)
def test_a_program_that_starts_in_a_storm_of_processes_loses_no_frame(rig, api):
    storm = rig.start("sh", "-c", "for i in $(seq 300); do /bin/true; done; echo waiting; "
                      "while :; do /bin/true; done").reach_wait()
    program = rig.draw(api, "open frames=40").finish()
    storm.kill()
    assert_whole(rig.report(program), (api, 40))


@pytest.mark.alone
def test_one_users_flood_of_frames_costs_another_none(rig):
    floods = [rig.draw("glx", "open frames=1 wait burst=1000000000", user=ALICE).reach_wait()
              for _ in range(2)]
    program = rig.draw("glx", "open wait frames=300", user=BOB).reach_wait()
    rig.cli("list", user=ALICE), rig.cli("list", user=BOB)
    for each in (*floods, program):
        each.resume()

    assert_whole(rig.report(program.finish(), user=BOB), ("glx", 300))
    until(lambda: [each["frames"] > 1000 for each in rig.json("ps", user=ALICE)] == [True, True],
          "the floods")
    for flood in floods:
        assert flood.poll() is None
        flood.kill()
