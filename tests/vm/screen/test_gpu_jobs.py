"""GPU time per frame from Linux's real scheduler, against the engines of the simulated GPU."""
# in-guest: --icount
import statistics
import subprocess

import pytest

from rig import some, stopped, until
from simulated_gpu import (RAW_TRACEPOINT, descriptors, jobs, program_runs, simulated_gpu,
                           true_gpu_ms)

OPEN = {"egl": "device=0 open=8x8", "vulkan": "headless open=8x8"}

# The first frame has no time, and GL's next few have none until the end of a present can be seen.
WARM_UP = 10


@pytest.fixture
def gpu(rig):
    """The scheduler's module comes after the daemon has started."""
    with simulated_gpu(rig):
        yield


def attach(rig, api, steps, **options):
    program = rig.draw(api, f"{OPEN[api]} wait {steps} wait", **options).reach_wait()
    return program, rig.json("attach", program.pid, "--background")["id"]


def gpu_ms(rig, capture):
    frames = rig.frames(rig.json("report", capture))
    return {number: float(frame["gpu_ms"]) for number, frame in enumerate(frames)
            if frame["gpu_ms"]}


def assert_true(measured, pid, expected_frames):
    truth = true_gpu_ms(pid)
    errors = some(abs(time_ms / truth[frame] - 1) for frame, time_ms in measured.items())
    print(f"{len(errors)} frames off by {statistics.median(errors):.2%}, at most {max(errors):.2%}")
    assert set(expected_frames) - set(measured) == set()
    assert max(errors) <= 0.05


def await_frame(rig, capture, number):
    until(lambda: number in gpu_ms(rig, capture), "the GPU to finish")


def why_unknown(report):
    surface, = report["surfaces"]
    assert (surface["gpu_ms"], surface["unknown"]["gpu_ms"]["code"]) == (None, "NO_GPU_TIMES")
    return surface["unknown"]["gpu_ms"]["message"]


def is_loaded(rig):
    return bool(program_runs(rig.daemon.pid, RAW_TRACEPOINT))


def is_attached(rig):
    return any("drm_" in info.get("tp_name", "") for info in descriptors(rig.daemon.pid))


def test_two_competing_programs_each_get_their_own_time(rig, gpu):
    clients = [attach(rig, api, "frames=300") for api in OPEN]
    for program, _ in clients:
        program.resume()
    for program, capture in clients:
        program.reach_wait()
        await_frame(rig, capture, 299)
        assert_true(gpu_ms(rig, capture), program.pid, range(WARM_UP, 300))

    graphics = [job for job in jobs() if job.ring == 0]
    assert sum(job.pid != before.pid and job.start_ns == before.end_ns
               for before, job in zip(graphics, graphics[1:])) > 100, "they have not competed"


@pytest.mark.parametrize("command", ["vkcube --wsi xcb --width 32 --height 32", "es2gears_x11"])
def test_a_real_program_beside_one_that_is_not_profiled(rig, command):
    """The Vulkan layer is off, because it would time lavapipe and not the simulated GPU."""
    rig.start_display("320x320x24")
    with simulated_gpu(rig):
        rival = rig.draw("egl", f"{OPEN['egl']} frames=40 wait frames=60 wait").reach_wait()
        runner = rig.start("gfxmon", "run", "--", *command.split(), stderr=subprocess.DEVNULL,
                           env={"SOFTPIPE_DEBUG": "no_rast", "GFXMON_NO_VULKAN_LAYER": "1"})

        def find_job(frame):
            assert runner.poll() is None
            later = (job for job in jobs() if job.pid != rival.pid and job.frame >= frame)
            return next(later, None)

        pid = until(lambda: find_job(WARM_UP), "the first frames").pid
        rival.step()
        until(lambda: find_job(50), "more frames")
        with stopped(pid):
            report, = rig.reports(pid)
            assert_true(gpu_ms(rig, report["id"]), pid, range(WARM_UP, 45))
            assert "gfxmon attach" in why_unknown(rig.report(rival))


def test_a_job_that_never_ends_costs_only_its_own_frame(rig, gpu):
    program, capture = attach(rig, "vulkan", "frames=100", env={"ENDLESS_FRAME": "20"})
    program.step()
    await_frame(rig, capture, 99)
    measured = gpu_ms(rig, capture)
    assert set(range(100)) - set(measured) == {0, 20}
    assert_true(measured, program.pid, ())


def test_the_hooks_are_attached_only_while_a_profiled_program_draws(rig, gpu):
    assert not is_loaded(rig)
    program, capture = attach(rig, "vulkan", "frames=20 wait pace=20000 frames=150")
    assert is_attached(rig)
    program.step()
    until(lambda: not is_attached(rig), "the hooks to go")

    program.step()
    await_frame(rig, capture, 169)
    assert_true(gpu_ms(rig, capture), program.pid, range(100, 170))
    program.resume().finish()
    until(lambda: not is_attached(rig) and not is_loaded(rig), "the programs to go")


def test_another_driver_is_named_and_not_timed(rig):
    with simulated_gpu(rig, driver="xe"):
        program, capture = attach(rig, "vulkan", "frames=20")
        program.step()
        assert "the xe driver does not show" in why_unknown(rig.json("report", capture))


@pytest.mark.parametrize("priority", ["low", "high"])
def test_a_ring_that_two_schedulers_share_is_not_timed(rig, gpu, priority):
    program, capture = attach(rig, "vulkan", "frames=20", env={"GRAPHICS_PRIORITY": priority})
    program.step()
    assert "share the graphics ring" in why_unknown(rig.json("report", capture))


def test_a_profile_says_what_is_missing_until_the_program_uses_the_scheduler(rig):
    def explanation():
        program, capture = attach(rig, "vulkan", "frames=20", env=software)
        program.step()
        return why_unknown(rig.json("report", capture))

    software = {"VK_ICD_FILENAMES": "/usr/share/vulkan/icd.d/lvp_icd.json"}
    assert "no GPU here has the amdgpu driver" in explanation()
    with simulated_gpu(rig):
        assert "gave the scheduler of amdgpu no work" in explanation()
