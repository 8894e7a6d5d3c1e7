"""GPU time per frame under `gfxmon run`, which the Vulkan layer measures, on lavapipe.

tests/unit/test-vulkan-layer.c has the queues, clocks and failures that lavapipe lacks.
"""
import shutil
import subprocess
from statistics import median

import pytest

from rig import (BUILD, LIBRARIES, api_calls, assert_whole, every, launches, vulkan_driver,
                 with_mounts)

VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer"}
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
HEAD_START = {"HEAD_START_MS": "400"}
REAL_TIME = ("sh", "-c", 'chrt --fifo --pid 1 $$; exec "$@"', "sh")
LAYER = "VK_LAYER_GFXMON_gpu_time"


def gpu_times(rig, report):
    """The GPU time in milliseconds, or None, of each frame after a surface's first."""
    return [float(frame["gpu_ms"]) if frame["gpu_ms"] else None
            for frame in rig.frames(report) if frame["frame_ms"]]


def run(rig, *command, env):
    """Gives the report, and all that the program and the loader have printed."""
    result = rig.try_cli("run", "--", *command, env=env)
    assert result.returncode == 0, result.stderr
    return rig.json("report", "last"), result.stdout + result.stderr


def learn_functions(rig, *steps, env=None):
    """Shows the daemon a device's functions at each wait, so that the next run need not race it."""
    program = rig.start("gfxmon", "run", "timed-vulkan", *steps, env=env, stderr=subprocess.PIPE)
    for _ in range(steps.count("wait")):
        program.reach_wait()
        rig.cli("list")
        program.resume()
    program.finish()


def assert_timed_and_valid(rig, report, output, frames):
    """The loader lists the layers from the program down, so validation sees the layer's calls."""
    assert_whole(report, ("vulkan", frames))
    assert every(gpu_times(rig, report))
    stack = output[output.index("vkCreateDevice layer callstack"):]
    assert stack.index(LAYER) < stack.index("VK_LAYER_KHRONOS_validation")
    assert "Validation " not in output, output


@pytest.mark.alone
def test_gpu_time_is_the_programs_own_without_the_idle_time(manual):
    """Lavapipe's device is a thread. Where Linux allows a real-time priority, that keeps it from
    being preempted between the layer's timestamps and the program's."""
    steps = [step for kind in range(4) for step in (f"submit={kind}", "frames=15")]
    report, lines = manual.profile("--", *REAL_TIME, "timed-vulkan", "open", *steps, "close",
                                   env=HEAD_START)
    assert_whole(report, ("vulkan", 60))
    errors = [abs(measured * 1e6 / float(truth) - 1)
              for measured, truth in zip(gpu_times(manual, report), lines[1:], strict=True)]
    assert max(median(errors[start:start + 14]) for start in (0, 15, 30, 45)) < 0.05, errors


def test_each_kind_of_submit_passes_validation(manual):
    """There are enough frames for timers to be used again."""
    steps = [step for kind in range(4) for step in (f"submit={kind}", "frames=10")]
    report, output = run(manual, "timed-vulkan", "open", *steps, "close", env=VALIDATION)
    assert_timed_and_valid(manual, report, output, 40)


@pytest.mark.alone
def test_vkcube_passes_validation_from_the_users_own_layer_path(manual):
    report, output = run(manual, "vkcube", "--c", 40,
                         env=VALIDATION | {"VK_LAYER_PATH": "/usr/share/vulkan/explicit_layer.d"})
    assert_timed_and_valid(manual, report, output, 40)


def test_below_an_overlay_each_frame_counts_once_and_has_its_time(manual):
    env = {"MANGOHUD": "1", "MANGOHUD_CONFIG": "no_display"}
    learn_functions(manual, "open", "wait", env=env)
    report, _ = run(manual, "timed-vulkan", "open", "frames=8", "close", env=env)
    assert_whole(report, ("vulkan", 8))
    assert every(gpu_times(manual, report))


def test_devices_of_two_drivers_each_have_their_window_and_times(manual):
    """The layer gives both devices the same functions for submit and present."""
    manifests = []
    for name in "ab":
        copy = shutil.copy(LIBRARIES / "libvulkan_lvp.so",
                           manual.directory / f"libvulkan_{name}.so")
        manifest = vulkan_driver(manual, copy)["VK_ICD_FILENAMES"]
        manifests.append(shutil.move(manifest, f"{copy}.json"))
    env = {"VK_ICD_FILENAMES": ":".join(manifests)}
    learn_functions(manual, "open", "wait", "device=1", "open", "wait", env=env)
    report, _ = manual.profile("timed-vulkan", "fills=0", "open", "frames=4", "device=1",
                               "open", "frames=4", env=env)
    assert [(each["frames"], each["width"], bool(each["gpu_ms"]))
            for each in report["surfaces"]] == [(4, 64, True)] * 2


def test_gl_frames_on_zink_count_once_and_have_times(manual):
    report, _ = run(manual, "draw-glx", "open", "pace=5000", "frames=30", env=ZINK)
    assert_whole(report, ("glx", 30))
    assert any(gpu_times(manual, report))


def test_compute_calls_through_the_layer_count_once(manual):
    learn_functions(manual, "open", "wait")
    report, _ = manual.profile("timed-vulkan", "open", "compute=5", "submit=3", "compute=2")
    assert launches(report) == {"[pipeline 1]": 5, "[pipeline 2]": 2}
    assert api_calls(report) == {
        "vkCreateComputePipelines": 2, "vkBeginCommandBuffer": 7, "vkCmdBindPipeline": 7,
        "vkCmdDispatch": 7, "vkQueueSubmit": 5, "vkQueueSubmit2": 2, "vkQueueWaitIdle": 7}


def test_the_layer_can_be_left_out_and_the_report_says_so(manual):
    report, output = run(manual, "timed-vulkan", "open", "frames=12", "close",
                         env={"GFXMON_NO_VULKAN_LAYER": "1", "VK_LOADER_DEBUG": "layer"})
    assert set(gpu_times(manual, report)) == {None}
    assert LAYER not in output and "did not load gfxmon's Vulkan layer" in output


def test_a_frame_with_too_many_batches_has_no_time_and_the_next_has(manual):
    report, _ = manual.profile("timed-vulkan", "open", "fills=0", "frames=2", "burst=600",
                               "frames=2", "close")
    assert [time is not None for time in gpu_times(manual, report)] == [True, False, True, True]

    output = run(manual, "timed-vulkan", "open", "frames=1", "burst=600", "close", env={})[1]
    assert "more batches of commands" in output


def test_a_container_that_cannot_see_the_layer_starts_without_a_word(manual):
    program = shutil.copy(manual.bin / "timed-vulkan", manual.directory)
    report, output = run(manual, *with_mounts(f"mount -t tmpfs none {manual.bin}"), program, "open",
                         "frames=12", env={"VK_LOADER_DEBUG": "error,warn"})
    assert_whole(report, ("vulkan", 12))
    assert str(manual.bin) not in output and LAYER not in output


def test_the_users_data_folders_keep_their_place(manual):
    for own, kept in (("", "/usr/local/share:/usr/share"), ("/a:/b", "/a:/b")):
        output = manual.cli("run", "--env", f"XDG_DATA_DIRS={own}", "printenv", "XDG_DATA_DIRS")
        assert output == f"{kept}:{manual.bin}\n"


def test_the_layer_needs_only_libc_and_exports_three_names(machine):
    layer = machine.bin / "gfxmon-vulkan.so"
    names = subprocess.check_output(["nm", "-D", "--defined-only", "-j", layer], text=True)
    assert names.split() == ["gfxmon_mark", "gfxmon_vkQueuePresentKHR",
                             "vkNegotiateLoaderLayerInterfaceVersion"]
    headers = subprocess.check_output(["objdump", "-p", layer], text=True).splitlines()
    assert [line.split()[1] for line in headers if "NEEDED" in line] == ["libc.so.6"]


@pytest.mark.slow
def test_a_32_bit_program_starts_without_a_word(manual):
    _, output = run(manual, "draw-vulkan32", "open", "pace=5000", "frames=200",
                    env={"VK_LOADER_DEBUG": "error,warn"})
    assert "gfxmon-vulkan.so" not in output and LAYER not in output
    assert "did not load gfxmon's Vulkan layer" in output


@pytest.mark.slow
@pytest.mark.parametrize("env", [
    {}, {"VK_IMPLICIT_LAYER_PATH": "/usr/share/vulkan/implicit_layer.d"}])
def test_a_later_version_of_the_loader(manual, env):
    loader = shutil.copytree(BUILD / "other-loader/lib", manual.directory / "other-loader")
    report, _ = run(manual, "vkcube", "--c", 40, env={"LD_LIBRARY_PATH": str(loader), **env})
    assert_whole(report, ("vulkan", 40))
    assert every(gpu_times(manual, report))
