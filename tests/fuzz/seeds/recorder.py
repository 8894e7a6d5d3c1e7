"""Scripts, as script.h describes them, of programs that draw, annotate and compute."""
import re
import struct
from pathlib import Path

GRAPHICS, ANNOTATION, NAME, CALL, RETURN, DATA, BREAK, MESSAGE, ROWS = range(9)
GRAPHICS_ROLES, ANNOTATION_KINDS, FUNCTIONS = 15, 14, 320
FUNCTIONS_PER_SEED = 32
WATCH = 1
SCHEMA = Path(__file__).parents[3] / "include/capture-schema.h"

# Vulkan's functions have the first numbers, then OpenCL's, then PoCL's, and then the layer's one.
CALLS = Path(__file__).parents[3] / "daemon/apis"
NUMBERS = {name: number for number, name in enumerate(
    re.findall(r'{"(\w+)",', (CALLS / "vulkan.c").read_text() + (CALLS / "opencl.c").read_text()))}


def step(action, *own):
    return bytes([action, 0, 1, len(own), *own])


def present(api):
    return step(GRAPHICS, 3 if api == 2 else 0, api, 2, 3)


def draw(api):
    return b"".join(step(GRAPHICS, role, api, 2, 3, 64, 48, 1) + present(api)
                    for role in range(4, GRAPHICS_ROLES))


def interact():
    """Each key is followed by a frame with feedback, which is displayed or else dropped."""
    attach, commit, _, feedback, listen, presented, discarded, _, *keys = range(11)
    stamp = (0xdf, *struct.pack("<Q", 10000))
    return b"".join(
        step(MESSAGE, key, *stamp) + step(MESSAGE, feedback, 1) + step(MESSAGE, listen, 2)
        + present(1) + step(MESSAGE, attach, 1) + step(MESSAGE, commit, 1)
        + step(MESSAGE, answer, 2, 0, 2) for key in keys for answer in (presented, discarded))


def annotate():
    return step(NAME, 1, *b"engine") + b"".join(step(ANNOTATION, kind, 2, 0, 1, 1, 1)
                                                for kind in range(1, ANNOTATION_KINDS))


def call(function, paired=1):
    """Every argument is 2, and so is what it makes. Its data is a list with that handle."""
    return (step(DATA, *struct.pack("<Q", 2))
            + step(CALL, *struct.pack("<H", function), paired, 0, *[2] * 20)
            + step(DATA, *struct.pack("<Q", 2)) + step(RETURN, 0, 2))


def begin(name, *words):
    return step(CALL, *struct.pack("<H", NUMBERS.get(name, len(NUMBERS))), 1, 0, *words)


def end(made=0, data=b"", status=0):
    return (step(DATA, *data) if data else b"") + step(RETURN, status, made)


def opencl():
    context, queue, buffer, image, program, kernel, event, mapping = range(10, 18)
    launch = begin("clEnqueueNDRangeKernel", queue, kernel, 1, 0, 1, 1, 0, 0, 1, *[8] * 16)
    return b"".join([
        begin("layer", 1, 1, 1, 1, 1),
        begin("clCreateContext"), end(context),
        begin("clCreateCommandQueue", context, 1, 2), begin("layer", 1, 2, 1, 8), end(queue),
        begin("clCreateBuffer", context, 32, 64, 1), end(buffer),
        begin("clCreateImage2D", context, 0, 1, 8, 8), end(image),
        begin("clCreateProgramWithSource", context, 1, 1), end(program, b"kernel void k() {}"),
        begin("clBuildProgram", program, 0, 0, 1), end(data=b"-w"),
        begin("clCreateKernel", program, 1), end(kernel, b"k"),
        launch, begin("pocl_update_event_running", 1, *[1, 1, queue] * 3),
        begin("pocl_update_event_complete", 0, 0, 1), end(event),
        begin("clWaitForEvents", 1, 1), end(data=struct.pack("<Q", event)),
        *(begin("clGetEventProfilingInfo", event, 0xdf, *struct.pack("<Q", question), 8, 1)
          + end(question & 255) for question in (0x1282, 0x1283)),
        launch, begin("layer", 1, 3, event, 0, 8, program), end(event),
        begin("layer", 1, 4, event, 5, 50),
        launch, end(status=0xff),
        begin("clEnqueueMapBuffer", queue, buffer, 1, 2, 0, 64), end(mapping),
        begin("clEnqueueUnmapMemObject", queue, buffer, mapping), end(),
        begin("clEnqueueReadImage", queue, image, 1, 1, 1, *[2] * 16), end(),
        begin("clFinish", queue), end(),
        begin("clReleaseKernel", kernel), end()])


def rows():
    """A row of each table that helpers may send, with 1 for a number and "own" for a text."""
    tables = re.split(r"^TABLE\(", SCHEMA.read_text(), flags=re.MULTILINE)[1:]
    return b"".join(
        step(ROWS, number, *b"".join(
            b"own\0" if kind in ("TEXT", "NONEMPTY", "NULLABLE") else struct.pack("<q", 1)
            for kind in re.findall(r"COLUMN\(\w+, (\w+)", table)))
        for number, table in enumerate(tables) if ".senders" in table)


def seeds():
    dispatch = b"".join(map(call, (2, 3, 4, 5, 8, 0, 9)))
    scripts = {f"draw-{api}": b"\0" + draw(api) for api in range(3)}
    scripts["annotate"] = b"\0" + annotate() + step(BREAK, 0, 9, 1) + annotate()
    scripts["interact"] = b"\0" + interact()
    scripts["rows"] = b"\0" + draw(0) + rows()
    scripts["dispatch"] = b"\0" + dispatch + step(BREAK, 2) + step(BREAK, 3)
    scripts["opencl"] = b"\0" + opencl()
    scripts["game"] = b"\0" + call(2) + step(BREAK, 3) + draw(2)
    for first in range(0, FUNCTIONS, FUNCTIONS_PER_SEED):
        for flags in (0, WATCH):
            scripts[f"calls-{first}-{flags}"] = bytes([flags]) + present(0) + b"".join(
                call(function, 1 - flags) for function in range(first, first + FUNCTIONS_PER_SEED))
    # fuzz-recorder.c reads the captures of those whose size is a multiple of eight.
    return {name: script + step(GRAPHICS, *bytes(-(len(script) + 4) % 8))
            for name, script in scripts.items()}
