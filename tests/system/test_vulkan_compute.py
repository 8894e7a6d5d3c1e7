"""Vulkan programs that never present, on lavapipe."""
import json
import re

import pytest

from rig import api_calls, assert_whole, every, launches, notes, until

STEPS = "record=3 submit=10 pipeline nested=2 submit2=5 indirect submit=1 idle count".split()
DISPATCHES = {"[pipeline 1]": 30, "[pipeline 2]": 21}


@pytest.mark.first_sight
def test_a_run_has_the_exact_dispatches_even_on_a_driver_that_is_new(fresh):
    fresh.start_daemon()
    report, lines = fresh.profile("compute-vulkan", "open", *STEPS, "close")
    assert (launches(report), lines, notes(report)) == (DISPATCHES, ["51"], [])

    # Mesa builds some of these on the others, which does not count.
    assert api_calls(report) == {
        "vkCreateComputePipelines": 2, "vkBeginCommandBuffer": 4, "vkCmdBindPipeline": 3,
        "vkCmdDispatch": 5, "vkCmdDispatchIndirect": 1, "vkCmdExecuteCommands": 1,
        "vkQueueSubmit": 11, "vkQueueSubmit2": 5, "vkWaitForFences": 11, "vkQueueWaitIdle": 5,
        "vkDeviceWaitIdle": 1}
    assert {(each["timing"], each["sizes"][0]["groups"]) for each in report["kernels"]} == {
        ("upper-bound", "8x4x1")}
    assert every(each["build_ms"] > 0 for each in report["programs"])


def test_a_layer_counts_nothing_twice(manual):
    program = manual.start("compute-vulkan", "open", "wait", *STEPS,
                           env={"VK_INSTANCE_LAYERS": "VK_LAYER_MESA_overlay"}).reach_wait()
    assert "MESA_overlay" in open(f"/proc/{program.pid}/maps").read()
    report = manual.profile_rest(program)
    assert launches(report) == DISPATCHES
    assert api_calls(report)["vkQueueSubmit"] == 11


def test_auto_detect_finds_it(rig):
    program = rig.start("compute-vulkan", "open", "wait", *STEPS, "sleep=1100").reach_wait()
    rig.cli("list")
    report = rig.report(program.resume().finish())
    assert (report["apis"], report["via"], launches(report)) == (["vulkan"], "auto", DISPATCHES)
    assert (api_calls(report)["vkQueueSubmit"], api_calls(report)["vkWaitForFences"]) == (11, 11)
    assert "NEVER_PRESENTS" not in rig.codes(program.pid)


def test_a_late_attach_says_that_it_has_missed_what_was_recorded_before(fresh):
    fresh.start_daemon("[Detect]\nAuto=no\n")
    program = fresh.start("compute-vulkan", "open", "record=3", "wait", "submit=4", "record=2",
                          "submit=5").reach_wait()
    report = fresh.profile_rest(program)
    assert (launches(report), api_calls(report)["vkQueueSubmit"]) == ({"[pipeline 1]": 10}, 9)
    assert notes(report) == ["DISPATCHES_UNSEEN"]


def test_calls_are_seen_on_a_kernel_without_multi_links(idle):
    idle.start_daemon("[Detect]\nAuto=no\n",
                      env={"LD_PRELOAD": str(idle.bin / "libno_multi_links.so")})
    program = idle.start("compute-vulkan", "open", "wait", "record=2", "submit=3").reach_wait()
    report = idle.profile_rest(program)
    assert launches(report) == {"[pipeline 1]": 6}
    assert {call["result"] for call in idle.trace(report, "--kernels")} == {"VK_SUCCESS"}


def probes(rig, program):
    checks = json.loads(rig.try_cli("doctor", "--json", program.pid).stdout)
    message, = (check["message"] for check in checks if check["check"] == "probes")
    return int(re.search(r"\d+", message)[0])


def test_a_game_loses_the_probes_on_its_calls_with_its_first_frame(rig):
    program = rig.draw("vulkan", "open wait frames=40 wait").reach_wait()
    rig.cli("list")
    before = probes(rig, program)
    program.step()
    until(lambda: probes(rig, program) < before - 8, "the probes to go")
    report = rig.report(program.resume().finish())
    assert_whole(report, ("vulkan", 40))
    assert (report["api_calls"], report["kernels"], notes(report)) == ([], [], [])


def test_a_program_that_computes_and_then_draws_keeps_both(manual):
    report = manual.profile_rest(manual.start("compute-vulkan", "open", "egl", "wait", "record=2",
                                              "submit=3", "draw", "submit=1").reach_wait())
    assert (launches(report), report["frames"]) == ({"[pipeline 1]": 6}, 1)
    assert "VULKAN_CALLS_ENDED" in notes(report)
