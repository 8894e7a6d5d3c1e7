"""A program that fetches functions as CUDA's static runtime does, on a stand-in driver."""
import pytest

from rig import api_calls, every, launches, notes, transfers, until

SAXPY = "saxpy(int, float, float*, float*)"
STEPS = "launch=5 library=2 graph=4 upload=100 download=200 copy=300 plane sync sync-all".split()
LAUNCHES = {SAXPY: 5, "reduce": 2, "[graph of 3: saxpy]": 4}
TRANSFERS = {"to-device": (2, 1100), "from-device": (1, 200), "on-device": (1, 300)}


@pytest.mark.parametrize("variant, suffix", [([], ""), (["per-thread"], "_ptsz")])
def test_launches_graphs_copies_and_waits(manual, variant, suffix):
    program = manual.start("compute-cuda", *variant, "open", "wait", *STEPS, "fail", "leak")
    report = manual.profile_rest(program.reach_wait())
    assert (report["apis"], launches(report), transfers(report)) == (["cuda"], LAUNCHES, TRANSFERS)
    assert api_calls(report)["cuLaunchKernel" + suffix] == 8
    assert api_calls(report)["cuMemAlloc_v2"] == 2

    kernel = next(each for each in report["kernels"] if each["name"] == SAXPY)
    assert kernel["sizes"] == [
        {"global": "32768x2x1", "local": "256x1x1", "groups": "128x2x1", "calls": 5}]
    assert (kernel["local_memory_bytes"], kernel["timing"]) == (512, "upper-bound")
    streams = {call["kernels"]: call["queue"] for call in manual.trace(report, "--kernels")}
    assert streams[SAXPY] == streams["[graph of 3: saxpy]"] != streams["reduce"]
    assert [call["result"] for call in manual.trace(report, "--failed")] == [
        "CUDA_ERROR_OUT_OF_MEMORY"]
    assert [each["rule"] for each in report["advice"]] == [
        "failing-call", "leaked-object", "work-group-size"]


def test_the_time_of_a_launch_call_is_never_the_kernels(manual):
    program = manual.start("compute-cuda", "open", "wait", "launch=3")
    report = manual.profile_rest(program.reach_wait())
    assert [(each["timing"], each["total_ms"]) for each in report["kernels"]] == [("none", None)]
    assert every(call["duration_ms"] >= 1 and call["device_ms"] is None
                 for call in manual.trace(report, "--kernels"))


def test_auto_detect_has_names_without_a_return_probe(rig):
    program = rig.start("compute-cuda", "open", "wait", *STEPS, "sleep=1100").reach_wait()
    until(lambda: program.pid in rig.programs(), "auto-detect")
    report = rig.report(program.resume().finish())
    assert (launches(report), transfers(report)) == (LAUNCHES, TRANSFERS)


def test_a_kernel_from_before_the_attach_has_a_number(manual):
    program = manual.start("compute-cuda", "open", "launch=1", "wait", "launch=4", "sync")
    report = manual.profile_rest(program.reach_wait())
    assert (launches(report), notes(report)) == ({"[kernel 1]": 4}, ["KERNEL_NAMES_UNKNOWN"])
