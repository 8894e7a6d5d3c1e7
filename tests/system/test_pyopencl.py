"""Less usual ways to use OpenCL, in PyOpenCL scripts that are attached to late."""
import sys

import pytest

from rig import change, transfers

PRELUDE = """import ctypes, sys, numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 65536)
program = cl.Program(context, '''
    kernel void slow(global float *a) { for (int i = 0; i < 4000000; i++) a[0] = a[0] * 0.9f + 1; }
    kernel void fast(global float *a) { a[0] = 1; }''').build()
slow, fast = program.slow, program.fast
def launch(kernel, on=queue, size=1, **options):
    return kernel(on, (size,), (1 if size == 1 else 7,), buffer, **options)
launch(slow), launch(fast), queue.finish()
"""
WAIT = "print('waiting', flush=True), sys.stdin.readline()\n"
NO_RETURNS = "ctypes.CDLL('libboost_context.so')\n"


def attach(rig, script, before=""):
    program = rig.start(sys.executable, "-c", PRELUDE + before + WAIT + script)
    return rig.profile_rest(program.reach_wait())


@pytest.mark.parametrize("before, mishap", [
    (NO_RETURNS, "try: launch(fast, size=10)\nexcept cl.Error: pass"),
    ("", "gate = cl.UserEvent(context); launch(fast, wait_for=[gate]); gate.set_status(-1)"),
], ids=["rejected", "cancelled"])
def test_a_launch_that_never_runs_takes_no_other_kernels_time(manual, before, mishap):
    report = attach(
        manual, f"{mishap}\nfor _ in range(5): launch(slow), launch(fast)\nqueue.finish()", before)
    calls = manual.trace(report, "--kernels")
    assert [(call["kernels"], call["timing"]) for call in calls[1:]] == [
        ("slow", "device"), ("fast", "device")] * 5
    assert calls[0]["timing"] != "device"
    assert len(report["contexts"]) == 1


def test_upper_bounds_of_two_queues_count_once(manual):
    report = attach(manual, """
queues = [cl.CommandQueue(context, properties=1) for _ in range(2)]
for i in range(20): launch(slow, queues[i % 2])
for each in queues: each.finish()""")
    kernel, = report["kernels"]
    assert kernel["timing"] == "upper-bound"
    assert kernel["total_ms"] <= report["duration_s"] * 1000


def test_mappings_of_one_buffer_each_count_without_return_probes(manual):
    report = attach(manual, """
maps = [cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, i * 4096, (1000 + i,), 'u1')[0]
        for i in range(8)]
for each in maps: each.base.release(queue)
queue.finish()""", NO_RETURNS)
    assert transfers(report) == {"to-device": (8, 8028)}


def test_images_sub_buffers_and_shared_memory(manual):
    report = attach(manual, """
image = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, shape=(64, 32),
                 format=cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT),
                 hostbuf=numpy.zeros((32, 64, 4), 'f'))
image.release(), buffer.get_sub_region(0, 1024).release()
first, second = (cl.SVMAllocation(context, 4096, 0, cl.svm_mem_flags.READ_WRITE) for _ in 'ab')
first.release(), second.enqueue_release(queue), launch(fast), queue.finish()""")
    assert transfers(report) == {"to-device": (1, 64 * 32 * 16)}
    assert [(each["buffers"], each["buffer_bytes"]) for each in report["contexts"]] == [
        (3, 64 * 32 * 16 + 8192)]
    assert [each for each in report["advice"] if "buffer" in each["message"]] == []


def test_a_linked_kernel_has_its_source_and_all_of_its_options(manual):
    options = [f"-DNUMBER_{i}={i}" for i in range(200)] + ['-DTYPE="unsigned int"']
    report = attach(manual, f"""
source = 'kernel void linked(global TYPE *a) {{ a[0] = NUMBER_199; }}'
part = cl.Program(context, source).compile({options})
launch(cl.link_program(context, [part]).linked), queue.finish()""")
    assert " ".join(options) in report["programs"][0]["options"]
    assert "i32 199" in manual.json("kernel", "last", "--target", "gfx1030", "--ir")[0]["ir"]

    for directive in ("#/**/include", "#inc\\\nlude", "%: include"):
        change(report["path"], f"UPDATE sources SET text = '{directive} <stddef.h>'")
        assert "only if you give -I" in manual.refusal("COMPILE_FAILED", "kernel", "last")
