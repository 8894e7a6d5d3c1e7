"""Crashes, stops and overflows: the program is unharmed, and nothing is lost in silence."""
import json
import os
import resource
import shutil
import signal
import sqlite3
import struct
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from rig import (LIBRARIES, PATIENCE, changed_code, counts, function_offset, notes, stopped,
                 until, with_mounts)


def stored_frames(path):
    """Without the daemon, and without asking anything to be written first."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
        return capture.execute("SELECT count(*) FROM frames").fetchone()[0]


def untimed(rig, report):
    """The frames that have no frame time."""
    return [int(row["frame"]) for row in rig.frames(report) if not row["frame_ms"]]


@pytest.mark.parametrize("api", ["glx", "egl", "vulkan"])
def test_killing_the_daemon_loses_no_frame_and_spares_the_program(rig, api):
    program = rig.draw(api, "open frames=40 wait frames=25 wait frames=50").reach_wait()
    path = rig.report(program)["path"]
    program.step()
    rig.daemon.kill()
    rig.daemon.wait()

    until(lambda: rig.json("report", path)["state"] == "finished", "the recorder")
    report = rig.json("report", path)
    assert (counts(report), notes(report)) == ([(api, 65)], ["DAEMON_LOST"])
    assert os.listdir(os.path.dirname(path)) == [os.path.basename(path)]
    until(lambda: not changed_code(program.pid), "the kernel to remove the probes")
    program.resume().finish()


def test_a_foreground_attach_reports_what_it_has_when_the_daemon_dies(manual):
    program = manual.draw("glx", "open wait frames=10 wait").reach_wait()
    command = manual.start("gfxmon", "attach", "--json", program.pid, stderr=subprocess.PIPE)
    command.read_line(command.stderr)
    program.step()
    manual.daemon.kill()
    manual.daemon.wait()
    assert b"[DAEMON_LOST]" in command.finish(status=1).errors
    assert json.loads(command.lines[0])["frames"] == 10


def test_sigterm_finishes_captures_and_restores_the_code(rig):
    program = rig.draw("vulkan", "open frames=40 wait frames=5").reach_wait()
    path = rig.report(program)["path"]
    rig.stop_daemon()
    report = rig.json("report", path)
    assert (report["frames"], report["state"], report["end_code"]) == (
        40, "finished", "DAEMON_STOPPED")
    assert changed_code(program.pid) == set()
    program.resume().finish()


def assert_resumed(earlier, later):
    assert notes(later).count("RESUMED") == 1
    assert any(earlier["id"] in note["message"] for note in later["notes"])
    assert [gap["kind"] for gap in later["gaps"]] == ["unwatched"]


def test_frames_outlast_a_killed_recorder_and_the_rest_follow_a_gap(rig):
    program = rig.draw("glx", "open frames=40 wait frames=25 wait frames=50").reach_wait()
    path = rig.report(program)["path"]
    program.step()
    until(lambda: stored_frames(path) == 65, "the next commit")
    os.kill(rig.recorder(), signal.SIGKILL)

    until(lambda: "RECORDER_DIED" in rig.codes(program.pid), "the log entry")
    earlier, later = rig.reports(program.resume().finish().pid)
    assert (earlier["frames"], earlier["state"], notes(earlier)) == (
        65, "finished", ["RECORDER_DIED"])
    assert (later["frames"], later["end_code"]) == (50, "PROGRAM_ENDED")
    assert_resumed(earlier, later)
    until(lambda: not os.path.exists(path + "-wal"), "the capture to stand alone")


def test_a_short_rest_after_a_killed_recorder_is_kept_with_its_crash(rig):
    program = rig.draw("glx", "open frames=40 wait frames=5 signal=11").reach_wait()
    rig.cli("list")
    os.kill(rig.recorder(), signal.SIGKILL)
    rig.await_code(program.pid, "RECORDER_DIED")
    program.resume().finish(status=-signal.SIGSEGV)
    last = rig.json("report", "last")
    assert (last["frames"], last["exit"]["signal"]) == (5, 11)


def test_a_foreground_attach_follows_the_capture_that_goes_on(manual):
    program = manual.draw("glx", "open wait frames=10 wait frames=20").reach_wait()
    command = manual.start("gfxmon", "attach", "--json", program.pid, stderr=subprocess.PIPE)
    command.read_line(command.stderr)
    program.step()
    manual.cli("list")
    os.kill(manual.recorder(), signal.SIGKILL)
    manual.await_code(program.pid, "RECORDER_DIED")
    program.resume().finish()

    assert b"[RECORDER_DIED]" in command.finish().errors
    assert json.loads(command.lines[0])["frames"] == 20


@pytest.mark.parametrize("frames_after", [0, 10])
def test_an_overflow_is_counted_and_is_no_frame_time(rig, frames_after):
    steps = f"open frames=30 wait burst=40000 wait frames={frames_after}"
    program = rig.draw("glx", steps).reach_wait()
    rig.cli("list")
    with stopped(rig.recorder()):
        program.step()
        neighbour = rig.draw("glx", "open frames=50").finish()
    rig.cli("list")
    report = rig.report(program.resume().finish())

    assert report["lost_events"] > 0
    assert report["frames"] + report["lost_events"] == 40030 + frames_after
    assert [(g["kind"], g["lost_events"]) for g in report["gaps"]] == [
        ("lost", report["lost_events"])]
    assert untimed(rig, report) == [0, report["frames"] - 10][:2 if frames_after else 1]
    assert "EVENTS_LOST" in notes(report) and "EVENTS_LOST" in rig.codes(program.pid)
    assert rig.report(neighbour)["frames"] == 50


def test_a_stop_is_marked_and_is_no_frame_time(rig):
    program = rig.draw("glx", "open frames=30 wait frames=30 wait frames=30").reach_wait()
    program.send_signal(signal.SIGCONT)
    program.step()
    with stopped(program.pid):
        time.sleep(0.2)

    report = rig.report(program.resume().finish())
    assert counts(report) == [("glx", 90)] and untimed(rig, report) == [0, 60]
    assert [(gap["kind"], gap["duration_ms"] >= 200) for gap in report["gaps"]] == [
        ("stopped", True)]
    assert "the program was stopped" in rig.cli("report", "last")


def test_a_frozen_control_group_is_marked_like_a_stop(rig):
    program, other = (rig.draw("glx", "open frames=30 wait frames=30").reach_wait()
                      for _ in range(2))
    rig.cli("list")
    groups = rig.directory / "groups"
    groups.mkdir()
    rig.start("unshare", "--mount", "sh", "-ec", f"""mount -t cgroup2 none {groups}
        before={groups}$(sed -n 's/^0:://p' /proc/{program.pid}/cgroup)
        outer=$before/{rig.directory.name}
        mkdir -p $outer/inner
        echo {program.pid} > $outer/inner/cgroup.procs
        echo 1 > $outer/cgroup.freeze
        sleep 0.2
        echo 0 > $outer/cgroup.freeze
        echo {program.pid} > $before/cgroup.procs
        rmdir $outer/inner $outer""").finish()

    report = rig.report(program.resume().finish())
    assert [(gap["kind"], gap["duration_ms"] >= 200) for gap in report["gaps"]] == [
        ("stopped", True)]
    assert rig.report(other.resume().finish())["gaps"] == []


def test_time_in_a_debugger_is_marked(rig):
    program = rig.draw("glx", "open frames=30 wait frames=30").reach_wait()
    debugger = rig.start("gdb", "-q", "-nx", "-readnever", "-p", program.pid,
                         stderr=subprocess.DEVNULL)
    until(lambda: rig.report(program)["gaps"], "the pause")
    debugger.finish()
    report = rig.report(program.resume().finish())
    assert untimed(rig, report) == [0, 30] and report["gaps"][0]["kind"] == "stopped"


@pytest.mark.alone
def test_a_suspend_is_marked_and_is_no_frame_time(rig):
    """No test can suspend its machine. This one makes the probe remember an hour less of sleep."""
    program = rig.draw("glx", "open frames=30 wait frames=30").reach_wait()

    def bpftool(*words):
        return json.loads(subprocess.check_output(["bpftool", "-j", "map", *map(str, words)],
                                                  env=rig.env))

    slots, = [m["id"] for m in bpftool("show") if m.get("name") == "slots" and any(
        f"map_id:\t{m['id']}\n" in open(entry).read()
        for entry in os.scandir(f"/proc/{rig.daemon.pid}/fdinfo") if os.path.exists(entry))]
    slot = bytearray(int(b, 16) for b in bpftool("lookup", "id", slots, "key", 0, 0, 0, 0)["value"])
    time_asleep = int(subprocess.check_output(
        ["gdb", "-batch", "-ex", "output (long)&((Slot *)0)->time_asleep", rig.bin / "gfxmond"]))
    struct.pack_into("q", slot, time_asleep,
                     struct.unpack_from("q", slot, time_asleep)[0] - 3600 * 10 ** 9)
    bpftool("update", "id", slots, "key", 0, 0, 0, 0, "value", *slot)

    report = rig.report(program.resume().finish())
    assert untimed(rig, report) == [0, 30]
    assert [gap["kind"] for gap in report["gaps"]] == ["suspended"]


class SmallDisk:
    """A daemon with a file system of its own for one folder of its state."""

    def __init__(self, rig, folder):
        path = rig.state / folder
        path.mkdir(exist_ok=True)
        rig.start_daemon(prefix=with_mounts(f"mount -t tmpfs -o size=8m,mode=711 none {path}"))
        self.inside = ["nsenter", f"--mount=/proc/{rig.daemon.pid}/ns/mnt"]
        self.filler = Path(f"/proc/{rig.daemon.pid}/root{path}/filler")

    @contextmanager
    def full(self):
        with pytest.raises(OSError, match="No space"):
            self.filler.write_bytes(bytes(9 << 20))
        yield
        self.filler.unlink()


def test_recording_goes_on_when_a_full_disk_has_room_again(idle):
    disk = SmallDisk(idle, "captures")
    program = idle.draw("glx", "open frames=40 wait burst=5000 wait frames=50").reach_wait()
    idle.cli("list")
    with disk.full():
        program.step()
        idle.await_code(program.pid, "CAPTURE_UNWRITABLE")
        waiting = idle.programs()[program.pid]
        assert (waiting["state"], waiting["code"]) == ("waiting", "CAPTURE_UNWRITABLE")
    idle.await_code(program.pid, "RESUMED")

    earlier, later = idle.reports(program.resume().finish().pid, prefix=disk.inside)
    assert earlier["frames"] >= 40 and later["frames"] >= 50
    assert_resumed(earlier, later)
    assert idle.codes(program.pid).count("CAPTURE_UNWRITABLE") == 1


def test_an_attach_that_fails_on_a_full_disk_leaves_auto_detect_at_work(idle):
    disk = SmallDisk(idle, "captures")
    program = idle.draw("glx", "open frames=40 wait frames=50").reach_wait()
    idle.cli("list")
    with disk.full():
        idle.refusal("CAPTURE_UNWRITABLE", "attach", program.pid)
    assert idle.programs()[program.pid]["via"] == "auto"
    reports = idle.reports(program.resume().finish().pid, prefix=disk.inside)
    assert sum(report["frames"] for report in reports) == 90


def test_a_program_that_starts_on_a_full_disk_is_recorded_later(idle):
    disk = SmallDisk(idle, "captures")
    with disk.full():
        program = idle.draw("glx", "open frames=40 wait frames=50").reach_wait()
        idle.await_code(program.pid, "CAPTURE_UNWRITABLE")
    until(lambda: idle.programs()[program.pid].get("id"), "a capture")

    report = idle.report(program.resume().finish(), prefix=disk.inside)
    assert report["frames"] >= 50 and [gap["kind"] for gap in report["gaps"]] == ["unwatched"]


@pytest.mark.parametrize("setting", ["ignore draw-glx", "unignore kept", "auto off"])
def test_a_setting_that_cannot_be_saved_fails_and_changes_nothing(idle, setting):
    disk = SmallDisk(idle, "preferences")
    for name in ("kept", "also-kept"):
        idle.cli("ignore", name)
    before = idle.json("ignore"), idle.json("auto")
    program = idle.draw("glx", "open frames=40 wait").reach_wait()

    with disk.full():
        assert "No space left" in idle.refusal("SETTING_NOT_SAVED", *setting.split())
    assert (idle.json("ignore"), idle.json("auto")) == before
    assert idle.report(program)["state"] == "recording"
    idle.cli(*setting.split())
    assert (idle.json("ignore"), idle.json("auto")) != before


@pytest.mark.parametrize("step, ending", [
    ("exit=0", {"exit_status": 0}), ("exit=7", {"exit_status": 7}),
    ("signal=11", {"exit_signal": 11}), ("signal=9", {"exit_signal": 9}),
    ("leave exit=3", {"exit_status": 3})])
def test_a_capture_stores_how_its_program_ended(rig, step, ending):
    program = rig.draw("glx", f"open frames=40 wait {step}").reach_wait()
    rig.cli("list")
    program.resume().wait(PATIENCE)
    with closing(sqlite3.connect(rig.report(program)["path"])) as capture:
        info = dict(capture.execute("SELECT key, value FROM info"))
    assert {key: info[key] for key in ("exit_status", "exit_signal") if key in info} == ending
    assert info["start_ns"] < info["exit_ns"] < info["end_ns"]


def test_the_log_tells_of_a_crash_that_left_no_capture(rig):
    program = rig.draw("glx", "open wait frames=3 signal=11").reach_wait()
    rig.cli("list")
    program.resume().finish(status=-signal.SIGSEGV)
    assert "by signal 11" in rig.await_code(program.pid, "PROGRAM_ENDED")["message"]


def test_a_program_that_dies_of_a_copied_probe_is_spared_from_then_on(rig):
    steps = "open frames=40 wait copy-code frames=40"
    victim = rig.draw("glx", steps).reach_wait().resume().finish(status=-signal.SIGTRAP)
    assert rig.report(victim)["end_code"] == "PROBE_KILLED_PROGRAM"
    assert "draw-glx" in rig.await_code(victim.pid, "PROBE_KILLED_PROGRAM")["message"]

    rig.stop_daemon()
    rig.start_daemon()
    spared = rig.draw("glx", steps).reach_wait()
    rig.await_code(spared.pid, "IGNORED")
    spared.resume().finish()

    rig.cli("unignore", "draw-glx")
    assert rig.report(rig.draw("glx", "open frames=40").finish())["frames"] == 40


def test_a_forked_child_that_dies_of_its_parents_copy_counts_too(rig):
    steps = "load wait copy-code fork open frames=40"
    parent = rig.draw("glx", steps).reach_wait()
    rig.cli("list")
    parent.resume().finish(status=1)
    rig.await_code(parent.pid, "PROBE_KILLED_PROGRAM")
    until(lambda: "draw-glx" in rig.cli("ignore"), "the rule")
    rig.draw("glx", steps).reach_wait().resume().finish()


def test_a_victim_is_spared_even_if_that_cannot_be_saved(idle):
    with SmallDisk(idle, "preferences").full():
        program = idle.draw("glx", "open frames=40 wait copy-code frames=1").reach_wait()
        program.resume().finish(status=-signal.SIGTRAP)
        until(lambda: "SETTING_NOT_SAVED" in idle.codes(), "the failure to save")
        assert "draw-glx" in idle.cli("ignore")


def test_a_trap_of_the_programs_own_is_not_blamed_on_a_probe(rig):
    program = rig.draw("glx", "open frames=40 trap").finish(status=-signal.SIGTRAP)
    assert rig.report(program)["end_code"] == "PROGRAM_ENDED"
    assert [rule for rule in rig.json("ignore") if rule["source"] == "user"] == []


def test_a_users_captures_are_capped(idle):
    idle.start_daemon("[Captures]\nMaxSizePerUser=500K\n")
    program = idle.draw("glx", "open wait burst=20000 repeat").reach_wait()
    for _ in range(3):
        program.step()
        idle.cli("list")
    until(lambda: "DISK_LIMIT" in idle.codes(program.pid), "the log entry")
    assert idle.report(program)["end_code"] == "DISK_LIMIT"

    idle.cli("pin", program.pid)
    idle.refusal("DISK_LIMIT", "attach", program.pid)
    assert notes(idle.json("run", "--", "draw-glx", "open", "frames=50")) == ["DISK_LIMIT"]
    idle.cli("rm", "--force", program.pid)
    idle.cli("attach", program.pid, "--background")


def test_the_daemon_ends_with_its_bus_and_says_so(rig):
    program = rig.draw("glx", "open frames=40 wait").reach_wait()
    path = rig.report(program)["path"]
    rig.bus.terminate()
    assert rig.daemon.wait(PATIENCE) == 1 and "BUS_UNAVAILABLE" in rig.daemon_errors()
    assert rig.json("report", path)["frames"] == 40


def test_a_program_that_came_and_went_while_the_daemon_stalled_is_logged(rig):
    program = rig.draw("glx", "wait open frames=40").reach_wait()
    with stopped(rig.daemon.pid):
        program.resume()
        os.waitid(os.P_PID, program.pid, os.WEXITED | os.WNOWAIT)
    assert rig.codes(program.pid) == ["ENDED_DURING_ATTACH"]


def test_frames_after_an_exec_stay_out_even_if_the_daemon_stalls(manual):
    steps = f"load wait exec {manual.bin}/draw-glx open frames=40 wait"
    program = manual.draw("glx", steps).reach_wait()
    manual.cli("attach", program.pid, "--background")
    with stopped(manual.daemon.pid):
        program.step()
    report = manual.report(program)
    assert (report["frames"], report["end_code"]) == (0, "PROGRAM_REPLACED")


def test_a_run_does_not_wait_for_another_programs_recorder(rig):
    rig.draw("glx", "open frames=40 wait").reach_wait()
    with stopped(rig.recorder()):
        result = rig.try_cli("run", "--json", "--", "draw-glx", "open", "frames=5")
    assert (json.loads(result.stdout)["state"], result.stderr) == ("finished", "")


def test_a_daemon_that_is_stopped_gives_no_answer(rig):
    with stopped(rig.daemon.pid):
        rig.refusal("DAEMON_NO_ANSWER", "status")


def test_a_daemon_out_of_descriptors_says_so_and_recovers(manual):
    program = manual.draw("glx", "open wait frames=5").reach_wait()
    limits = resource.prlimit(manual.daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(manual.daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    manual.refusal("OUT_OF_RESOURCES", "attach", "draw-glx")
    resource.prlimit(manual.daemon.pid, resource.RLIMIT_NOFILE, limits)
    manual.cli("attach", "draw-glx", "--background")
    assert manual.report(program.resume().finish())["frames"] == 5


def test_an_instruction_that_the_kernel_will_not_probe_is_named(manual):
    sound = (LIBRARIES / "libGLX.so.0").read_bytes()
    entry = function_offset(LIBRARIES / "libGLX.so.0", "glXSwapBuffers")
    (manual.directory / "libGLX.so.0").write_bytes(sound[:entry] + b"\xcc" + sound[entry + 1:])
    program = manual.draw("glx", "open wait", env={"LD_LIBRARY_PATH": str(manual.directory)})
    assert "libGLX.so.0" in manual.refusal("PROBE_REFUSED", "attach", program.reach_wait().pid)


def test_copies_of_a_library_past_the_limit_are_named(rig):
    copies = [shutil.copy(LIBRARIES / "libGLX.so.0", rig.directory / f"libGLX.so.{number}")
              for number in range(1, 40)]
    steps = " ".join(f"dlopen={copy}" for copy in copies)
    program = rig.draw("glx", f"open frames=30 wait {steps} wait frames=10").reach_wait()
    rig.await_code(program.step().pid, "TOO_MANY_PROBES")
    assert rig.report(program.resume().finish())["frames"] == 40
