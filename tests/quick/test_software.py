"""The warning of software rendering is about the driver that drew."""
import pytest

from synthetic import Call, Capture, runs

RADV, LAVAPIPE, GALLIUM = "libvulkan_radeon.so", "libvulkan_lvp.so", "libgallium-26.1.so"


@pytest.mark.parametrize("api, drivers, on_stack, threads, has_gpu_open, expected", [
    ("vulkan", f"{RADV} -{LAVAPIPE}", LAVAPIPE, "llvmpipe-0=1", False, False),
    ("vulkan", f"-{RADV} {LAVAPIPE}", None, "", False, True),
    ("vulkan", f"{RADV} {LAVAPIPE}", None, "", False, False),
    ("vulkan", f"{RADV} {LAVAPIPE}", LAVAPIPE, "", False, True),
    ("vulkan", f"{RADV} {LAVAPIPE}", None, "llvmpipe-0=300", False, True),
    ("vulkan", f"{RADV} swrast_dri.so", None, "", False, False),
    ("egl", "libvk_swiftshader.so", None, "", False, True),
    ("glx", f"radeonsi_dri.so {LAVAPIPE}", None, "", False, False),
    ("glx", "radeonsi_dri.so swrast_dri.so", "swrast_dri.so", "", False, True),
    ("glx", GALLIUM, None, "game=900", False, True),
    ("glx", GALLIUM, None, "game=900", True, False),
    ("glx", GALLIUM, None, "game=900 game:gdrv0=0", False, False),
    ("egl", f"{GALLIUM} libnvidia-eglcore.so.550.78", None, "game=900", False, False),
])
def test_the_driver_that_drew_decides(report, api, drivers, on_stack, threads, has_gpu_open,
                                      expected):
    """A driver with a dash is dormant. A thread has its CPU time in milliseconds."""
    capture = Capture([10] * 400).change(
        f"UPDATE surfaces SET api = '{api}'; DELETE FROM builds WHERE role = 'driver'")
    for file in drivers.split():
        capture.insert("builds", file=file.lstrip("-"),
                       role="dormant" if file[0] == "-" else "driver")
    for tid, thread in enumerate(threads.split(), 900):
        name, cpu_ms = thread.split("=")
        capture.insert("threads", tid=tid, name=name, cpu_ns=int(cpu_ms) * 10 ** 6)
    if on_stack:
        capture.add_activities("game", 10, runs(10, "main", Call("draw", on_stack, "driver")))
    if has_gpu_open:
        capture.insert("notes", code="GPU_UNREADABLE", message="nouveau")
    kinds = [warning["kind"] for warning in report(capture)["warnings"]]
    assert ("software-rendering" in kinds) == expected
