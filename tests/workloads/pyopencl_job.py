"""Waits after its start, and then prints the nanoseconds that its own events give its kernels."""
import sys

import numpy
import pyopencl

SOURCE = """
__kernel void churn(__global float *values) {
    float x = values[get_global_id(0)];
    for (int i = 0; i < 4000; i++)
        x = x * 0.999f + 1;
    values[get_global_id(0)] = x;
}
"""

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context,
                              properties=pyopencl.command_queue_properties.PROFILING_ENABLE)
values = numpy.zeros(8192, numpy.float32)
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, values.nbytes)
program = pyopencl.Program(context, SOURCE).build()
print("waiting", flush=True)
sys.stdin.readline()

events = []
for _ in range(12):
    pyopencl.enqueue_copy(queue, buffer, values)
    events.append(program.churn(queue, values.shape, (64,), buffer))
pyopencl.enqueue_copy(queue, values, buffer)

# Only afterwards, so that gfxmon cannot have its times from these questions.
if sys.argv[1:]:
    print("waiting", flush=True)
    sys.stdin.readline()
print(sum(event.profile.end - event.profile.start for event in events))
