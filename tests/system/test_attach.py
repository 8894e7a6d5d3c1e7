"""attach, detach and auto, and what they say when they cannot."""
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from rig import (LIBRARIES, changed_code, counts, every, notes, on_fuse, proc_status, until,
                 vulkan_driver)

APIS = ["glx", "egl", "vulkan"]


def attach_in_foreground(rig, *arguments):
    command = rig.start("gfxmon", "attach", "--json", *arguments, stderr=subprocess.PIPE)
    assert command.read_line(command.stderr).startswith("Recording ")
    return command


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("leave", ["", "leave"])
def test_attach_gets_every_later_frame_and_no_earlier_one(fresh, api, leave):
    fresh.start_daemon("[Detect]\nAuto=no\n")
    program = fresh.draw(api, f"open frames=25 {leave} wait frames=77").reach_wait()
    command = attach_in_foreground(fresh, program.pid)
    program.resume().finish()

    report = json.loads(command.finish().lines[0])
    assert (counts(report), report["via"], report["lost_events"]) == ([(api, 77)], "attach", 0)
    assert fresh.codes(program.pid) == ["AUTO_OFF", "ATTACHED", "PROGRAM_ENDED"]


def test_attach_finds_a_damage_function_that_was_fetched_long_ago(manual):
    program = manual.draw("egl", "open damage=EXT frames=5 wait frames=9").reach_wait()
    manual.cli("attach", program.pid, "--background")
    assert counts(manual.report(program.resume().finish())) == [("egl", 9)]


@pytest.mark.parametrize("order", ["", "destroy-first"])
def test_windows_from_before_the_attach_keep_their_series_through_a_resize(manual, order):
    steps = "use=0 frames=5 use=1 frames=2 resize=90x60 frames=2 use=0 resize=70x50 frames=5"
    program = manual.draw("vulkan", f"{order} open open wait {steps}").reach_wait()
    manual.cli("attach", program.pid, "--background")
    report = manual.report(program.resume().finish())
    assert [(s["frames"], s["width"]) for s in report["surfaces"]] == [(10, 70), (4, 90)]


def test_attach_by_name_to_a_running_vkcube_for_a_while(fresh):
    cube = fresh.start("vkcube")
    until(lambda: "libLLVM" in Path(f"/proc/{cube.pid}/maps").read_text(), "the driver")
    fresh.start_daemon("[Detect]\nAuto=no\n")
    fresh.cli("attach", "vkcube", "--background")
    until(lambda: fresh.json("ps")[0]["frames"], "frames")
    fresh.cli("detach", "vkcube")

    copy = fresh.home() / "cube.gfxmon"
    report = fresh.json("attach", "vkcube", "--duration", "0.5", "-o", copy)
    assert report["end_code"] == "TIME_UP" and report["duration_s"] >= 0.5
    assert fresh.json("report", copy)["surfaces"] == report["surfaces"]
    assert cube.poll() is None


def test_attach_takes_over_from_auto_detect(rig):
    program = rig.draw("glx", "open frames=40 wait frames=7").reach_wait()
    rig.cli("attach", program.pid, "--background")
    program.resume().finish()
    assert [(r["via"], r["frames"], r["end_code"]) for r in rig.reports(program.pid)] == [
        ("auto", 40, "TAKEN_OVER"), ("attach", 7, "PROGRAM_ENDED")]


def test_no_frame_falls_between_auto_detect_and_the_attach(rig):
    program = rig.draw("glx", "open frames=40 wait times pace=100 frames=10000 wait").reach_wait()
    program.resume()
    rig.cli("attach", program.pid, "--background")
    program.reach_wait().finish()
    times = {row["time_ns"] for report in rig.reports(program.pid) for row in rig.frames(report)}
    assert len(times) >= 10040


def test_an_attach_that_fails_leaves_auto_detect_recording(idle):
    replace_inspector(idle, "exit 1")
    idle.start_daemon()
    program = idle.draw("glx", "open frames=40 wait frames=10").reach_wait()
    idle.cli("list")
    shutil.rmtree(idle.state / "offsets/0")
    idle.refusal("HELPER_FAILED", "attach", program.pid)
    report = idle.report(program.resume().finish())
    assert (report["via"], report["frames"]) == ("auto", 50)


def test_attach_before_the_driver_is_loaded_warns_and_then_records(manual):
    program = manual.draw("egl", "wait open frames=12").reach_wait()
    assert "[NO_GRAPHICS]" in manual.try_cli("attach", program.pid, "--background").stderr
    report = manual.report(program.resume().finish())
    assert (counts(report), report["started_late"]) == ([("egl", 12)], False)


@pytest.mark.parametrize("api, probed", [("glx", "libGLX"), ("egl", "libEGL"),
                                         ("vulkan", "libvulkan_lvp")])
def test_detach_finishes_the_capture_and_restores_the_code(manual, api, probed):
    program = manual.draw(api, "open wait frames=10 wait frames=10").reach_wait()
    assert changed_code(program.pid) == set()
    manual.cli("attach", program.pid, "--background")
    assert probed in changed_code(program.pid)
    program.step()
    assert manual.report(program)["state"] == "recording"

    manual.cli("detach", program.pid)
    assert changed_code(program.pid) == set()
    report = manual.report(program.resume().finish())
    assert (counts(report), report["state"], report["end_code"]) == (
        [(api, 10)], "finished", "DETACHED")


def test_detach_waits_for_a_starting_helper_that_has_inherited_the_probes(manual):
    """The program's first frames start the removal of its compute probes. Its other probes go after
    those. By then the helper for the finished capture is starting, and strace holds that helper
    up."""
    program = manual.draw("vulkan", "open wait frames=10 wait").reach_wait()
    manual.cli("attach", program.pid, "--background")
    brake = manual.start("strace", "-f", "-b", "execve", "-o", "/dev/null", "-p", manual.daemon.pid,
                         "--inject=close_range:delay_enter=2s", stderr=subprocess.PIPE)
    assert "attached" in brake.read_line(brake.stderr)
    program.step()
    manual.cli("detach", program.pid)
    assert changed_code(program.pid) == set()
    brake.kill()  # on SIGTERM it would wait for ever for the helper's parent
    brake.wait()


def test_only_the_chosen_process_is_probed(manual):
    chosen, other = (manual.draw("glx", "open wait").reach_wait() for _ in range(2))
    manual.cli("attach", chosen.pid, "--background")
    assert changed_code(other.pid) == set()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_detaches_and_prints_the_report(manual, number):
    program = manual.draw("glx", "open wait frames=10 wait").reach_wait()
    command = attach_in_foreground(manual, program.pid)
    program.step()
    command.send_signal(number)
    assert counts(json.loads(command.finish().lines[0])) == [("glx", 10)]
    assert changed_code(program.pid) == set()


def test_a_background_attach_writes_its_output_file_at_the_end(manual):
    program = manual.draw("glx", "open wait frames=10 wait").reach_wait()
    output = manual.home() / "out.gfxmon"
    manual.cli("attach", program.pid, "--background", "-o", output)
    manual.refusal("CAPTURE_IN_USE", "run", "-o", output, "true")
    program.step()
    manual.cli("detach", program.pid)
    assert manual.json("report", output)["frames"] == 10
    until(lambda: not output.is_symlink(), "the copy")
    assert manual.json("report", output)["frames"] == 10


def test_auto_off_and_on_apply_to_running_programs_and_outlast_the_daemon(rig):
    program = rig.draw("glx", "open frames=30 wait frames=5 wait frames=40").reach_wait()
    rig.cli("auto", "off")
    assert [(p["state"], p["code"]) for p in rig.json("ps")] == [("unwatched", "AUTO_OFF")]
    program.step()

    rig.stop_daemon()
    rig.start_daemon()
    assert rig.json("auto") == {"auto": False}
    rig.cli("auto", "on")
    program.resume().finish()
    assert [report["frames"] for report in rig.reports(program.pid)] == [30, 40]


@pytest.mark.parametrize("frames, note", [(0, "NO_FRAMES"), (1, "NO_FRAME_TIMES")])
def test_a_capture_of_no_frame_or_one_says_why_it_is_empty(manual, frames, note):
    program = manual.draw("glx", f"open wait frames={frames}").reach_wait()
    manual.cli("attach", program.pid, "--background")
    report = manual.report(program.resume().finish())
    text = manual.cli("report", "last")

    assert notes(report) == [note] and f"[{note}]" in text
    assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)
    assert [(s["avg_fps"], s["frame_ms"]["p99"]) for s in report["surfaces"]] == [
        (None, None)] * frames


@pytest.fixture(params=["daemon", "no daemon"])
def either(request, idle):
    if request.param == "daemon":
        idle.start_daemon("[Detect]\nAuto=no\n")
    return idle


class TestRefusals:
    """Each has its own code, on the terminal and in the log, whether a daemon runs or not."""

    def refused(self, rig, code, word):
        message = rig.refusal(code, "attach", word)
        entry = rig.log()[-1]
        assert (entry["code"], entry["level"], entry["via"]) == (code, "error", "attach")
        assert entry["message"] in message and entry["fix"] in message
        return message

    @pytest.mark.parametrize("pid", [0, 4194304, 2147483647])
    def test_no_such_process(self, either, pid):
        self.refused(either, "NO_SUCH_PROCESS", pid)

    def test_zombie(self, either):
        zombie = either.start("true")
        until(lambda: proc_status(zombie.pid)["State"].startswith("Z"), "a zombie")
        self.refused(either, "ZOMBIE_PROCESS", zombie.pid)

    def test_kernel_thread(self, either):
        self.refused(either, "KERNEL_THREAD", 2)

    def test_thread_id(self, either):
        program = either.draw("glx", "leave wait").reach_wait()
        thread = max(int(name) for name in os.listdir(f"/proc/{program.pid}/task")
                     if int(name) != program.pid)
        assert f"process {program.pid}" in self.refused(either, "THREAD_ID", thread)

    def test_name_of_none(self, either):
        self.refused(either, "NAME_NOT_FOUND", "no-such-game")

    def test_name_of_several(self, either):
        name = f"twin{os.getpid()}"
        twins = [either.draw("glx", f"name={name} wait").reach_wait() for _ in range(2)]
        message = self.refused(either, "NAME_AMBIGUOUS", name)
        assert every(str(twin.pid) in message for twin in twins)


def test_a_number_too_large_for_a_pid_is_no_name(manual):
    manual.refusal("NO_SUCH_PROCESS", "attach", 10 ** 30)


def test_twice_attached_and_never_attached(manual):
    program = manual.draw("glx", "open wait").reach_wait()
    manual.refusal("NOT_ATTACHED", "detach", program.pid)
    manual.cli("attach", program.pid, "--background")
    manual.refusal("ALREADY_ATTACHED", "attach", program.pid)


def test_only_tree_leaves_everything_else_alone(idle):
    tree = idle.start("cat")
    idle.start_daemon(tree=tree.pid)
    outsider = idle.draw("glx", "open frames=40 wait").reach_wait()
    assert idle.json("ps") == [] and changed_code(outsider.pid) == set()
    idle.refusal("OUTSIDE_TREE", "attach", outsider.pid)
    idle.refusal("OUTSIDE_TREE", "run", "--", "true")


def replace_inspector(rig, script):
    """Gives the rig its own programs, with this shell script for an inspector."""
    own = rig.directory / "bin"
    subprocess.run(["cp", "-a", rig.bin, own], check=True)
    (own / "gfxmon-inspect").write_text(f"#!/bin/sh\n{script}\n")
    rig.env["PATH"] = f"{own}:{rig.env['PATH']}"


def test_a_process_that_ends_during_the_attach(fresh):
    gate = fresh.directory / "gate"
    replace_inspector(fresh, f"until [ -e {gate} ]; do /bin/sleep 0.01; done; "
                             f'exec {fresh.bin}/gfxmon-inspect "$@"')
    fresh.start_daemon("[Detect]\nAuto=no\n")
    program = fresh.draw("glx", "open wait").reach_wait()
    command = fresh.start("gfxmon", "attach", program.pid, stderr=subprocess.PIPE)
    until(lambda: "waiting" in [p["state"] for p in fresh.json("top", "-n", 1)], "the attach")

    program.finish()
    assert b"[ENDED_DURING_ATTACH]" in command.finish(status=1).errors
    gate.touch()
    assert fresh.json("list") == []
    assert fresh.codes(program.pid)[-1] == "ENDED_DURING_ATTACH"


def test_an_inspector_that_crashes_fails_the_attach_and_not_the_daemon(fresh):
    replace_inspector(fresh, "kill -SEGV $$")
    fresh.start_daemon()
    program = fresh.draw("glx", "open frames=40 wait").reach_wait()
    fresh.refusal("HELPER_FAILED", "attach", program.pid)
    assert [p["code"] for p in fresh.json("ps")] == ["HELPER_FAILED"]


def test_a_library_without_the_present_function_is_named(manual):
    fake = manual.directory / "libGLX.so.0"
    fake.write_bytes((LIBRARIES / "libXau.so.6").read_bytes())
    program = manual.draw("glx", "wait", env={"LD_PRELOAD": str(fake)}).reach_wait()
    message = manual.refusal("FUNCTION_NOT_FOUND", "attach", program.pid)
    assert "glXSwapBuffers in libGLX.so.0" in message


def test_a_library_that_is_no_elf_file_is_named(manual):
    fake = manual.directory / "libEGL.so.1"
    fake.write_text("not a library\n")
    program = manual.start("python3", "-c", f"""
import mmap
code = mmap.mmap((file := open("{fake}")).fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC)
input("waiting\\n")""").reach_wait()
    assert "libEGL.so.1" in manual.refusal("LIBRARY_UNREADABLE", "attach", program.pid)


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("api, library, env", [
    ("glx", "libGLX.so.0", {}),
    ("vulkan", "libvulkan_lvp.so", {}),
    ("vulkan", "libVkLayer_MESA_overlay.so", {"VK_INSTANCE_LAYERS": "VK_LAYER_MESA_overlay",
                                              "VK_LAYER_MESA_OVERLAY_CONFIG": "no_display"}),
])
def test_a_library_on_fuse_is_probed_only_where_that_is_allowed(fresh, allowed, api, library, env):
    env = {**env, "LD_LIBRARY_PATH": str(on_fuse(fresh, library).parent)}
    if "lvp" in library:
        env |= vulkan_driver(fresh, library)
    fresh.start_daemon(f"[Detect]\nAuto=no\n[Probes]\nAllowRemoteFiles={allowed}\n")
    program = fresh.draw(api, "open wait frames=9", env=env).reach_wait()

    if allowed:
        fresh.cli("attach", program.pid, "--background")
        assert counts(fresh.report(program.resume().finish())) == [(api, 9)]
    else:
        assert library in fresh.refusal("REMOTE_LIBRARY", "attach", program.pid)
        until(lambda: not changed_code(program.pid), "the probes to go")


def test_a_pointer_into_the_middle_of_a_function_gets_no_probe(manual):
    program = manual.draw("vulkan", "open spoil wait").reach_wait()
    shutil.rmtree(manual.state / "offsets/0")
    assert "vkQueuePresentKHR" in manual.refusal("FUNCTION_NOT_FOUND", "attach", program.pid)
