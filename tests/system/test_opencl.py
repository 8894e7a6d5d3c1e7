"""OpenCL programs on PoCL: launched, attached to late, and found by auto-detect."""
import csv
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from rig import (LIBRARIES, SOURCE, api_calls, change, changed_code, every, function_offset,
                 launches, notes, some, transfers, until)

LOADER = (LIBRARIES / "libOpenCL.so.1").resolve()
JOB = [sys.executable, SOURCE / "tests/workloads/pyopencl_job.py"]
MOVES = "write=1000 read=2000 copy=300 rect image map-read=64 map-write=128 host=256"
IMAGE = 32 * 16 * 16
MOVED = {"to-device": (4, 1000 + IMAGE + 128 + 256), "from-device": (4, 2000 + 256 + IMAGE + 64),
         "on-device": (1, 300)}


def run(rig, steps, *options):
    return rig.profile(*options, "compute-opencl", *steps.split())[0]


def start(rig, steps, **options):
    return rig.start("compute-opencl", *steps.split(), **options).reach_wait()


def timings(report):
    return {(each["timing"], each["timed_calls"] == each["calls"]) for each in report["kernels"]}


def advice(report):
    rules = {}
    for each in report["advice"]:
        rules.setdefault(each["rule"], []).append(each["message"])
    return rules


def other_vendor(rig):
    """PoCL under a name that gfxmon does not know, so that it looks at no function of its."""
    driver = rig.directory / "lib" / LIBRARIES.name / "libvendor.so"
    driver.parent.mkdir(parents=True)
    shutil.copy(LIBRARIES / "libpocl.so.2", driver)
    (driver.parent / "pocl").symlink_to(LIBRARIES / "pocl")
    (rig.directory / "share").symlink_to("/usr/share")
    return {"OCL_ICD_VENDORS": str(driver)}


def test_a_run_has_every_call_from_the_first_with_its_result(manual):
    report = run(manual, "open scale=3 fail=2 close")
    assert (report["apis"], report["lost_events"], notes(report)) == (["opencl"], 0, [])
    assert api_calls(report) == {
        "clGetPlatformIDs": 1, "clGetDeviceIDs": 1, "clCreateContext": 1, "clCreateCommandQueue": 1,
        "clCreateBuffer": 1, "clCreateProgramWithSource": 1, "clBuildProgram": 1,
        "clCreateKernel": 3, "clSetKernelArg": 3, "clEnqueueNDRangeKernel": 5, "clFinish": 1,
        "clReleaseKernel": 3, "clReleaseProgram": 1, "clReleaseMemObject": 1,
        "clReleaseCommandQueue": 1, "clReleaseContext": 1}
    assert {each["name"]: each["errors"] for each in report["api_calls"] if each["errors"]} == {
        "clEnqueueNDRangeKernel": 2}
    assert launches(report) == {"scale": 3}

    trace = manual.trace(report)
    assert trace[0]["function"] == "clGetPlatformIDs"
    assert every(call["thread"] == report["pid"] and call["duration_ms"] > 0 for call in trace)
    assert [call["result"] for call in trace if call["failed"]] == [
        "CL_INVALID_WORK_GROUP_SIZE"] * 2
    assert "global_size=4096, local_size=7," in manual.trace(report, "--failed")[0]["arguments"]


def test_kernels_have_sizes_local_memory_and_builds_and_namesakes_stay_apart(manual):
    report = run(manual, "open spin=20 twin spin=10 close")
    first, second = sorted(report["kernels"], key=lambda kernel: kernel["id"])
    assert [(each["name"], each["calls"], each["program"]) for each in (first, second)] == [
        ("spin", 20, 1), ("spin", 10, 2)]
    assert timings(report) == {("device", True)}
    assert first["sizes"] == [{"global": "64", "local": "64", "groups": None, "calls": 20}]
    assert first["local_memory_bytes"] == 1024
    assert [(each["options"], each["result"]) for each in report["programs"]] == [
        ("-DFACTOR=3", "CL_SUCCESS")] * 2
    assert every(each["build_ms"] > 0 for each in report["programs"])

    sources, listings = ([manual.cli("kernel", "last", kernel, *options) for kernel in (1, 2)]
                         for options in (["--source"], ["--target", "cpu"]))
    assert "void scale(" in sources[0] and "void scale(" not in sources[1]
    assert listings[0] != listings[1]
    for listing in listings:
        assert listing.count("; _pocl_kernel_spin_workgroup, as it ran: 64-1-1") == 1
        assert re.search(r"(?m)^ +[0-9a-f]+:  ret$", listing)
    assert "1 spin, 2 spin" in manual.refusal("NO_SUCH_KERNEL", "kernel", "last", "spin")


@pytest.mark.alone
def test_samples_and_counters_go_to_the_kernel_that_ran(manual):
    report = run(manual, "open spin=100 twin spin=100 close", "--counters", "page-faults")
    assert sum(kernel["samples"] for kernel in report["kernels"]) >= 0.9 * sum(
        count for stack, count in manual.folded("last").items() if "_pocl_kernel_spin" in stack)
    for kernel in some(report["kernels"]):
        assert kernel["samples"] > 0
        assert kernel["counters"]["page-faults"] is not None
        assert kernel["counters"]["cycles"] is None


def test_a_return_probe_hides_no_caller(manual):
    """A build stays within one probed call for many samples."""
    run(manual, "open" + " twin" * 5)
    inside = {stack: count for stack, count in manual.folded("last").items() if "libpocl" in stack}
    whole = sum(count for stack, count in inside.items() if ";make_program;" in stack)
    assert whole > sum(inside.values()) / 2


def test_transfers_have_direction_bytes_and_rate(manual):
    report = run(manual, f"open {MOVES} close")
    assert transfers(report) == MOVED
    assert every(each["timing"] == "device" and each["rate_mb_s"] > 0
                 for each in report["transfers"])
    assert [call["bytes"] for call in manual.trace(report, "--transfers")] == [
        1000, 2000, 300, 256, IMAGE, IMAGE, 64, 128, 256]
    context, = report["contexts"]
    assert (context["queues"], context["transfers"]["calls"]) == (1, 8)
    assert context["device"]
    assert list(advice(report)) == ["deprecated-call"]


@pytest.mark.parametrize("kind", ["", "properties", "profiling", "properties unordered"])
def test_queues_and_events_behave_as_without_the_layer(manual, kind):
    steps = f"{kind} open behave close".split()
    report, lines = manual.profile("compute-opencl", *steps)
    assert lines == manual.start("compute-opencl", *steps).finish().lines
    assert timings(report) == {("device", True)}


def test_threads_and_their_queues_stay_apart(manual):
    report = run(manual, "open threads=200 close")
    assert (launches(report), timings(report)) == ({"scale": 400}, {("device", True)})
    pairs = {(call["thread"], call["queue"]) for call in manual.trace(report, "--kernels")}
    assert len(pairs) == len(dict(pairs)) == len({queue for _, queue in pairs}) == 2


def test_a_late_attach_has_names_and_times_and_ignores_what_was_queued_before(manual):
    program = start(manual, f"open spin=1 backlog=8 wait spin=10 {MOVES}")
    report = manual.profile_rest(program)
    assert (launches(report), transfers(report)) == ({"spin": 10}, MOVED)
    assert timings(report) == {("device", True)}

    # Those of the backlog would have ended long before the wait for all did.
    finish, = manual.trace(report, "--grep", "^clFinish", "-n", 1)
    rows = list(csv.DictReader(manual.cli("export", "last", "--format", "kernels").splitlines()))
    with closing(sqlite3.connect(report["path"])) as capture:
        last_slow, = capture.execute(
            "SELECT max(time_ns) FROM samples JOIN stacks ON stacks.id = stack JOIN functions ON "
            "functions.id = function WHERE name LIKE '%kernel_slow%'").fetchone()
    assert finish["result"] == "CL_SUCCESS"
    assert min(int(row["time_ns"]) for row in rows) > (last_slow or 0)
    assert "source of spin" in manual.refusal("NO_CODE", "kernel", "last")


def test_another_vendors_times_are_upper_bounds_unless_the_program_asks_for_them(manual):
    program = start(manual, "profiling open wait spin=5 wait timed=4 wait",
                    env=other_vendor(manual))
    manual.cli("attach", program.pid, "--background")
    program.step().step()
    report = manual.json("report", manual.json("detach", program.pid)["path"])
    calls = manual.trace(report, "--kernels")
    assert [call["timing"] for call in calls] == ["upper-bound"] * 5 + ["device"] * 4
    assert sum(call["device_ms"] for call in calls[5:]) == pytest.approx(
        int(program.lines[0]) / 1e6, abs=1e-4)

    # The five wait for each other, which counts once.
    kernel, = report["kernels"]
    assert kernel["timing"] == "upper-bound"
    assert kernel["total_ms"] == pytest.approx(
        calls[0]["device_ms"] + int(program.lines[0]) / 1e6, abs=1e-4)


def test_a_run_has_device_times_from_any_vendor(manual):
    report = run(manual, "unordered open spin=5", "--env",
                 "OCL_ICD_VENDORS=" + other_vendor(manual)["OCL_ICD_VENDORS"])
    assert (launches(report), timings(report)) == ({"spin": 5}, {("device", True)})


def test_pyopencl_under_run(manual):
    report, lines = manual.profile("sh", "-c", 'exec "$@" </dev/null', "sh", *JOB)
    assert (report["name"], launches(report)) == ("pyopencl_job.py", {"churn": 12})
    assert transfers(report) == {"to-device": (12, 12 * 32768), "from-device": (1, 32768)}
    assert (timings(report), notes(report)) == ({("device", True)}, [])
    assert report["kernels"][0]["total_ms"] == pytest.approx(int(lines[-1]) / 1e6, abs=1e-4)


@pytest.mark.alone
def test_pyopencl_attached_to_late(manual):
    program = manual.start(*JOB, "pause").reach_wait()
    manual.cli("attach", program.pid, "--background")
    program.step()
    report = manual.json("report", manual.json("detach", program.pid)["path"])
    assert changed_code(program.pid) == set()
    assert (launches(report), timings(report)) == ({"churn": 12}, {("device", True)})
    assert transfers(report) == {"to-device": (12, 12 * 32768), "from-device": (1, 32768)}
    assert report["kernels"][0]["total_ms"] == pytest.approx(
        int(program.resume().finish().lines[-1]) / 1e6, rel=0.02)


@pytest.mark.alone
def test_clpeak_has_the_launches_that_it_makes(manual):
    report, _ = manual.profile("clpeak", "--kernel-latency")
    assert launches(report) == {"global_bandwidth_v1_local_offset": 20002}
    assert (report["lost_events"], timings(report)) == (0, {("device", True)})
    assert api_calls(report)["clGetEventProfilingInfo"] == 40000
    assert "needless-sync" in advice(report)


def watched(rig, steps):
    """Starts a program that goes on once auto-detect's probes are in, and runs long enough for its
    capture to be kept."""
    program = start(rig, f"open wait {steps} sleep=1100")
    until(lambda: program.pid in rig.programs(), "auto-detect")
    return program


def test_auto_detect_counts_launches_and_transfers(rig):
    program = watched(rig, "scale=7 spin=2 write=10 map-write=7 host=9 image wait").step()
    until(lambda: rig.programs()[program.pid]["launches"] == 9, "the count")
    assert rig.programs()[program.pid]["state"] == "recording"
    assert "compute calls" in rig.cli("doctor", program.pid)

    report = rig.report(program.resume().finish())
    assert (launches(report), timings(report)) == ({"scale": 7, "spin": 2}, {("none", False)})
    assert transfers(report) == {"to-device": (4, 26), "from-device": (1, None)}
    assert {each["errors"] for each in report["api_calls"]} == {None}
    assert [kernel["total_ms"] for kernel in report["kernels"]] == [None, None]
    assert "[NO_CALLS]" in rig.try_cli("trace", "last").stderr
    assert rig.cli("export", "last", "--format", "kernels").splitlines()[1:] == [
        "1,scale,opencl,,,7,,,none,,,,", "2,spin,opencl,,,2,,,none,,,,"]


def test_auto_detect_keeps_nothing_of_a_program_that_launches_nothing(rig):
    program = watched(rig, "write=10").resume().finish()
    assert rig.reports(program.pid) == []


def test_auto_detect_backs_off_from_a_flood_and_comes_back(rig):
    program = watched(rig, "storm=100000 wait spin=3").step()
    rig.await_code(program.pid, "CALLS_BACKED_OFF")
    until(lambda: changed_code(program.pid) == set(), "the probes to go")
    until(lambda: changed_code(program.pid) == {"libOpenCL"}, "the probes to come back")
    rig.cli("list")
    report = rig.report(program.resume().finish())
    assert "CALLS_BACKED_OFF" in notes(report)
    assert launches(report)["scale"] < 100000
    assert launches(report)["spin"] == 3


def test_a_go_program_gets_no_return_probe(manual):
    report, lines = manual.profile("compute-go", "open", "launch=400")
    assert (lines, notes(report)) == (["done"], ["NO_RETURN_PROBES"])
    assert (launches(report), timings(report)) == ({"scale": 400}, {("device", True)})
    entry = manual.await_code(report["pid"], "NO_RETURN_PROBES")
    assert "compute-go has Go code" in entry["message"]
    assert {(call["result"], call["duration_ms"]) for call in manual.trace(report)[1:]} == {
        (None, None)}
    manual.refusal("NO_CODE", "kernel", "last", "--source")


def code_of_loader(pid):
    """Gives the first and last address of the loader's code, and its offset in the file."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    line = re.search(rf"(?m)^(\w+)-(\w+) r-xp (\w+) .*{LOADER.name}$", maps)
    return (int(number, 16) for number in line.groups())


def breakpoints(pid):
    """Gives the offsets in the loader that have a breakpoint."""
    begin, end, offset = code_of_loader(pid)
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(begin)
        pairs = zip(memory.read(end - begin), LOADER.read_bytes()[offset:])
    return {offset + i for i, (loaded, stored) in enumerate(pairs) if loaded != stored}


@pytest.mark.parametrize("attached", [False, True])
def test_a_go_program_beside_a_profile_shares_no_probe_with_it(rig, attached):
    bystander = rig.start("compute-go", "open", "wait", "launch=400").reach_wait()
    profiled = start(rig, "open wait scale=5")
    for program in (profiled, bystander)[:1 + attached]:
        rig.cli("attach", program.pid, "--background")
    until(lambda: len(breakpoints(bystander.pid)) > 20, "its probes")
    until(lambda: not breakpoints(bystander.pid) & breakpoints(profiled.pid), "auto-detect's to go")
    assert len(breakpoints(profiled.pid)) > 100
    assert bystander.resume().finish().lines == ["done"]
    profiled.resume().finish()


def test_return_probes_go_when_a_library_brings_coroutines(manual):
    program = start(manual, "open wait scale=1 coroutine wait scale=2")
    manual.cli("attach", program.pid, "--background")
    program.step()
    assert "libboost_context" in manual.await_code(program.pid, "NO_RETURN_PROBES")["message"]
    report = manual.report(program.resume().finish())
    results = [call["result"] for call in manual.trace(report, "--kernels")]
    assert (results[0], results[2:], launches(report)) == ("CL_SUCCESS", [None, None], {"scale": 4})


def test_a_seccomp_filter_does_not_kill_the_program(manual):
    assert launches(run(manual, "open seccomp scale=5")) == {"scale": 5}


@pytest.mark.parametrize("steps, rule, words", [
    ("fail=3", "failing-call", "3 of 3 calls, most often with CL_INVALID_WORK_GROUP_SIZE"),
    ("leak", "leaked-object", "1 buffer from clCreateBuffer with 4.00 KiB was never released"),
    ("old", "deprecated-call", "clEnqueueBarrier is deprecated"),
    ("feed=12", "needless-blocking", "12 times"),
    ("finish=13", "needless-sync", "12 times the program waited for a queue"),
    ("tiny=12", "small-launch", "12 launches of scale"),
    ("odd=1", "work-group-size", "scale runs in work-groups of 7"),
    ("scale=30 scale=30 write=100 read=100", None, None),
])
def test_advice(manual, steps, rule, words):
    report = run(manual, f"properties open {steps} close")
    change(report["path"], "UPDATE kernels SET group_multiple = 32;"
                           "UPDATE queues SET compute_units = 2;"
                           "UPDATE timings SET end_ns = start_ns + 1000")
    found = advice(manual.json("report", "last"))
    assert list(found) == ([rule] if rule else [])
    assert not rule or words in found[rule][0]


@pytest.mark.parametrize("timing, advised", [("device", True), ("upper-bound", False)])
def test_advice_on_time_that_goes_to_transfers(manual, timing, advised):
    report = run(manual, "properties open write=1000 scale=1 close")
    change(report["path"], f"UPDATE timings SET timing = '{timing}', end_ns = start_ns + "
                           "iif(call IN (SELECT call FROM commands WHERE kernel), 1e6, 5e7)")
    found = advice(manual.json("report", "last")).get("transfer-time", [])
    assert ["50.0 ms" in text and "1.00 ms" in text for text in found] == [True] * advised


def test_the_summary_has_totals_and_the_worst_ten(manual):
    report = run(manual, "open spin=15 feed=12 close")
    assert {kind: len(each) for kind, each in report["longest"].items()} == {
        "calls": 10, "kernels": 10, "transfers": 10}
    for kind, option, key in (("calls", [], "duration_ms"), ("kernels", ["--kernels"], "device_ms"),
                              ("transfers", ["--transfers"], "device_ms")):
        assert [each["duration_ms"] for each in report["longest"][kind]] == sorted(
            (call[key] for call in manual.trace(report, *option)), reverse=True)[:10]

    text = manual.cli("report", "last")
    assert re.search(r"\n +1 +spin +15 .* device +64 / 64 +1.00 KiB\n", text)
    assert re.search(r"\n  to-device +12 +12.0 MiB ", text)
    for title in "Calls: 10 of ", "Contexts", "Builds", "Advice":
        assert f"\n{title}" in text
    assert re.search(r" opencl +0 +27 +run ", manual.cli("list"))


def test_trace_searches(manual):
    report = run(manual, "open scale=2 spin=1 write=5 fail=1")

    def found(*options):
        return [call["function"] for call in manual.trace(report, *options)]
    assert found("--grep", "^cl(Build|Finish)") == ["clBuildProgram", "clFinish", "clFinish"]
    assert found("--grep", "CLBUILD") == []
    assert found("--grep", "CLBUILD", "-i") == ["clBuildProgram"]
    assert len(found("--kernels", "--grep", ": scale")) == 2
    assert found("--transfers", "--failed") == ["clEnqueueWriteBuffer", "clEnqueueNDRangeKernel"]
    assert re.search(
        r'clCreateKernel\(program=0x\w+, kernel_name="spin", \S+\) -> 0x\w+ = CL_SUCCESS\n',
        manual.cli("trace", "last"))
    manual.refusal("BAD_PATTERN", "trace", "last", "--grep", "clFinish(")


def test_a_captures_texts_stay_text(manual):
    report = run(manual, "open scale=1")
    change(report["path"], """UPDATE kernels SET name = '=cmd|"x",' || char(27, 10);
        UPDATE calls SET arguments = char(27); UPDATE sources SET text = char(27) || text;
        UPDATE programs SET options = char(27)""")
    row, = csv.DictReader(manual.cli("export", "last", "--format", "kernels").splitlines())
    assert row["name"] == r"""'=cmd|"x",\x1b\n"""
    for command in (["report", "last"], ["trace", "last"], ["kernel", "last", "--source"]):
        assert r"\x1b" in (text := manual.cli(*command)) and "\x1b" not in text


def test_a_kernel_out_of_a_capture_is_analysed_with_its_options(manual):
    report = run(manual, "open scale=1 spin=1")
    source = manual.directory / "same.cl"
    source.write_text(manual.cli("kernel", "last", "scale", "--source"))
    whole = manual.json("kernel", source, "-D", "FACTOR=3", "--target", "gfx1030")
    assert manual.json("kernel", report["path"], "scale", "--target", "gfx1030") == [
        each for each in whole if each["name"] == "scale"]
    assert "@spin(" in manual.json("kernel", "last", "spin", "--target", "cpu", "--ir")["ir"]

    # A capture may be a stranger's.
    change(report["path"],
           f"UPDATE programs SET options = '-DFACTOR=3 -o {source} -include {source}'")
    assert manual.json("kernel", "last", "scale", "--target", "gfx1030")
    change(report["path"], f"""UPDATE sources SET text = '#include "{source}"'""")
    assert "only if you give -I" in manual.refusal("COMPILE_FAILED", "kernel", "last", "scale")
    assert manual.json("kernel", "last", "scale", "--target", "gfx1030", "-I", "/")


def test_a_source_past_the_limit_is_noted(manual):
    script = """import pyopencl
context = pyopencl.create_some_context(interactive=False)
for size in (1500000, 2200000):
    source = '__kernel void k%d() {} //' % size + 'x' * size
    program = pyopencl._cl._Program(context, source)
    program.build(b'')
    queue = pyopencl.CommandQueue(context)
    pyopencl.enqueue_nd_range_kernel(queue, program.all_kernels()[0], (1,), None).wait()"""
    report, _ = manual.profile(sys.executable, "-c", script)
    assert notes(report) == ["SOURCE_NOT_RECORDED"]
    assert manual.cli("kernel", "last", "k1500000", "--source").count("x") == 1500000
    manual.refusal("NO_CODE", "kernel", "last", "k2200000", "--source")


def test_a_driver_without_the_loader_is_named(manual):
    program = manual.start(sys.executable, "-c", "import ctypes; ctypes.CDLL('libpocl.so.2');"
                           "print('waiting', flush=True); input()").reach_wait()
    assert "libpocl" in manual.refusal("NO_OPENCL_LOADER", "attach", program.pid)


def test_a_function_that_is_hooked_is_named_and_left_alone(manual):
    program = start(manual, "open wait scale=2")
    begin, _, offset = code_of_loader(program.pid)
    with open(f"/proc/{program.pid}/mem", "r+b", buffering=0) as memory:
        memory.seek(begin - offset + function_offset(LOADER, "clFlush"))
        memory.write(b"\x90" * 14)
    report = manual.profile_rest(program)
    assert "clFlush in libOpenCL" in manual.await_code(program.pid, "CALL_UNPROBED")["message"]
    assert launches(report) == {"scale": 2}
