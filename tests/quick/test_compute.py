"""The totals of a compute job and the rules of advice, as docs/compute.md states them."""
import pytest
from pytest import approx

from rig import api_calls, launches, transfers
from synthetic import Job

MIB = 1 << 20


def repeat(count, step, **device):
    job = Job(**device)
    for _ in range(count):
        step(job)
    return job


def rules(report):
    return [advice["rule"] for advice in report["advice"]]


def times(entry):
    return tuple(entry[key] for key in ("timing", "timed_calls", "total_ms", "max_ms"))


def test_kernels_have_their_totals_and_the_heaviest_is_first(report):
    found = report(Job().launch("blur", 2).launch("scan", 7).launch("blur", 3))
    assert launches(found) == {"scan": 1, "blur": 2}
    assert [times(kernel) for kernel in found["kernels"]] == [("device", 1, 7, 7),
                                                              ("device", 2, 5, 3)]


def test_a_kernels_sizes_are_counted_and_the_commonest_is_first(report):
    job = Job().launch("blur", 1, 4096, 32).launch("blur", 1).launch("blur", 1)
    kernel, = report(job)["kernels"]
    assert [(size["global"], size["local"], size["calls"]) for size in kernel["sizes"]] == [
        ("65536", "64", 2), ("4096", "32", 1)]


def test_a_kernel_that_was_not_timed_has_no_time(report):
    kernel, = report(Job().launch("blur", 5, timing=None))["kernels"]
    assert times(kernel) == ("none", 0, None, None)


def test_a_total_has_the_weakest_timing_of_its_parts(report):
    kernel, = report(Job().launch("blur", 2).launch("blur", 3, timing="upper-bound"))["kernels"]
    assert times(kernel) == ("upper-bound", 2, 5, 3)


def test_upper_bounds_that_overlap_count_once(report):
    kernel, = report(repeat(3, lambda job: job.launch("blur", 10, timing="upper-bound")))["kernels"]
    assert kernel["total_ms"] == approx(10 + 2 * Job.CALL_MS)


def test_transfers_have_their_bytes_and_rate_in_each_direction(report):
    found = report(Job().transfer("to-device", MIB, 1).transfer("to-device", 3 * MIB, 1)
                   .transfer("from-device", MIB, 4))
    assert transfers(found) == {"to-device": (2, 4 * MIB), "from-device": (1, MIB)}
    assert [each["rate_mb_s"] for each in found["transfers"]] == approx([2000, 250])


def test_calls_have_their_errors_and_times(report):
    job = Job()
    job.call("clBuildProgram", "build", ms=30)
    job.call("clBuildProgram", "build", ms=12, error="CL_BUILD_PROGRAM_FAILURE")
    call, = report(job)["api_calls"]
    assert [call[key] for key in ("calls", "errors", "total_ms", "max_ms")] == [2, 1, 42, 30]


def test_the_ten_longest_launches_are_listed(report):
    job = Job()
    for ms in 5, 12, 1, 9, 3, 11, 7, 2, 10, 4, 8, 6:
        job.launch("blur", ms)
    assert [each["duration_ms"] for each in report(job)["longest"]["kernels"]] == list(
        range(12, 2, -1))


def test_a_part_has_only_its_own_calls(report):
    job = Job().launch("blur", 100).transfer("to-device", 64, 100).launch("scan", 100)
    found = report(job, "--from", 0.15)
    assert (launches(found), transfers(found)) == ({"scan": 1}, {})
    assert api_calls(found) == {"clEnqueueNDRangeKernel": 1}


@pytest.mark.parametrize("options, calls", [
    ("", [1, 2, 3, 4]), ("--kernels", [2]), ("--transfers", [1]), ("--failed", [4]),
    ("--kernels --failed", [2, 4]), ("--grep ^cl(Finish|Flush)", [3, 4]), ("-i --grep BLUR", [2]),
    ("-n 2", [1, 2])])
def test_the_trace_is_filtered(gfxmon, save, options, calls):
    job = Job().transfer("to-device", 64, 1).launch("blur", 1).finish()
    job.call("clFlush", error="CL_INVALID_COMMAND_QUEUE")
    assert [call["call"] for call in gfxmon.trace({"path": save(job)}, *options.split())] == calls


def test_a_sound_job_gets_no_advice(report):
    job = repeat(20, lambda job: job.transfer("to-device", MIB, 1).launch("blur", 5).finish())
    assert rules(report(job)) == []


def test_a_rule_gives_at_most_five_messages(report):
    job = Job()
    for number in range(7):
        job.call(f"clFunction{number}", error="CL_INVALID_VALUE")
    assert rules(report(job)) == ["failing-call"] * 5


def test_a_failing_call_is_told_with_its_commonest_error(report):
    job = Job()
    for error in "CL_INVALID_VALUE", "CL_OUT_OF_RESOURCES", "CL_OUT_OF_RESOURCES", None:
        job.call("clCreateBuffer", error=error)
    advice, = report(job)["advice"]
    assert "3 of 4" in advice["message"] and "CL_OUT_OF_RESOURCES" in advice["message"]


def test_a_leak_is_told_with_the_function_that_made_it(report):
    job = Job()
    job.call("clCreateBuffer")
    job.insert("leaks", function=job.ids["clCreateBuffer"], count=2, bytes=MIB, type="buffer")
    advice, = report(job)["advice"]
    assert advice["rule"] == "leaked-object" and "clCreateBuffer" in advice["message"]


def test_a_deprecated_call_is_told_with_its_successor(report):
    job = Job()
    job.call("clEnqueueMarker")
    advice, = report(job.change("UPDATE api_functions SET successor = 'clNewMarker'"))["advice"]
    assert advice["rule"] == "deprecated-call" and "clNewMarker" in advice["message"]


@pytest.mark.parametrize("count, direction, blocking, advised", [
    (10, "to-device", True, True), (9, "to-device", True, False), (10, "to-device", False, False),
    (10, "from-device", True, False)])
def test_ten_blocking_writes_before_a_launch(report, count, direction, blocking, advised):
    job = repeat(count, lambda job: job.transfer(direction, 64, 0.1, blocking).launch("blur", 2))
    assert rules(report(job)) == ["needless-blocking"] * advised


@pytest.mark.parametrize("waits, advised", [(10, True), (9, False)])
def test_ten_waits_for_a_queue_that_is_empty(report, waits, advised):
    job = repeat(waits, lambda job: job.launch("blur", 2).finish().finish())
    assert rules(report(job)) == ["needless-sync"] * advised


@pytest.mark.parametrize("between, ms, advised", [(10, 0.9, True), (9, 0.9, False), (10, 1, False)])
def test_ten_waits_between_launches_of_under_1_ms(report, between, ms, advised):
    job = repeat(between + 1, lambda job: job.launch("blur", ms).finish())
    assert rules(report(job)) == ["needless-sync"] * advised


@pytest.mark.parametrize("count, is_cpu, units, items, advised", [
    (10, True, 8, 7 * 32, True), (9, True, 8, 7 * 32, False), (10, True, 8, 8 * 32, False),
    (10, False, 8, 15 * 32, True), (10, False, 8, 16 * 32, False),
    (10, False, 2, 7 * 32, True), (10, False, 2, 8 * 32, False)])
def test_ten_launches_that_cannot_fill_the_device(report, count, is_cpu, units, items, advised):
    job = repeat(count, lambda job: job.launch("blur", 2, items, 32), is_cpu=is_cpu,
                 compute_units=units)
    assert rules(report(job)) == ["small-launch"] * advised


@pytest.mark.parametrize("group_items, advised", [(23, True), (24, False), (47, True), (48, False)])
def test_a_group_that_fills_under_75_percent_of_the_devices_multiple(report, group_items, advised):
    job = Job().launch("blur", 2, 1000 * group_items, group_items)
    assert rules(report(job)) == ["work-group-size"] * advised


@pytest.mark.parametrize("direction, ms, timing, kernel_ms, advised", [
    ("to-device", 10, "device", 9, True), ("from-device", 10, "device", 9, True),
    ("to-device", 9.9, "device", 1, False), ("to-device", 10, "device", 11, False),
    ("on-device", 10, "device", 1, False), ("to-device", 10, "upper-bound", 1, False)])
def test_transfers_of_10_ms_that_outlast_the_kernels(report, direction, ms, timing, kernel_ms,
                                                     advised):
    job = Job().launch("blur", kernel_ms).transfer(direction, MIB, ms, timing=timing)
    assert rules(report(job)) == ["transfer-time"] * advised
