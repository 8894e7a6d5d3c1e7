"""Finds the devices on which each API's workload can run.

Each function that is named after an API gives its devices, or raises Skipped to say why there is
none. A device that cannot be used is given too, with its obstacle, so that a working software
renderer never hides a GPU that does not work. The drivers themselves are asked, through
list-devices or through the workload.
"""
from __future__ import annotations

import itertools
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Callable

from session import Failed, Hung, Process, Session, Skipped

EXIT_ABSENT = 77
EXIT_UNKNOWN_STEP = 2
EGL_DEVICES_MAX = 16

SOFTWARE_RENDERERS = re.compile("llvmpipe|softpipe|swrast|swiftshader|software", re.IGNORECASE)

NEEDS_X11 = "Run it in a desktop session, or install Xvfb."
NEEDS_GL = "Install libglvnd and the GPU's GL driver. In a container, pass the GPU's device files."
NEEDS_VULKAN = "Install the Vulkan loader and the GPU's Vulkan driver, or set VK_DRIVER_FILES."
NEEDS_CUDA = "Run it on a machine with an NVIDIA GPU and NVIDIA's driver, version 525 or later."

Variables = dict[str, str]


@dataclass(frozen=True)
class Device:
    name: str
    driver: str
    is_software: bool
    workload: str
    opening: str  # These steps of the workload choose the device and open it.
    env: Variables = field(default_factory=dict)
    obstacle: Skipped | Failed | None = None

    @property
    def uses_nvml(self) -> bool:
        return "NVIDIA" in self.driver and "Mesa" not in self.driver

    def arguments(self, steps: str) -> list[str]:
        return f"{self.opening} {steps}".split()

    def start(self, session: Session, steps: str) -> Process:
        return session.start(self.workload, *self.arguments(steps), env=self.env)


def absence(process: Process, remedy: str) -> Skipped:
    return Skipped(process.last_words().rpartition(f"{process.name}: ")[2], remedy)


def attempt(label: str, find: Callable[[], list[Device]]) -> list[Device]:
    """Tries one of several ways to a device. One that leads nowhere goes by its label."""
    try:
        return find()
    except Hung:
        raise
    except (Skipped, Failed) as obstacle:
        return [Device(label, "", False, "", "", obstacle=obstacle)]


def listed(session: Session, question: str, workload: str, remedy: str, steps: str = "",
           env: Variables | None = None) -> list[Device]:
    """Asks list-devices. The workload is to take `steps` before it opens a device."""
    lister = session.start("list-devices", question, env=env)
    if lister.wait() == EXIT_ABSENT:
        raise absence(lister, remedy)

    # A driver may print lines of its own.
    rows = [line.split("\t") for line in lister.finish() if line.count("\t") == 4]
    return [Device(name.strip(), driver.strip(), kind == "cpu", workload, f"{choice} {steps} open",
                   env or {}, Skipped(obstacle, remedy) if obstacle else None)
            for name, driver, kind, choice, obstacle in rows]


def renderer(process: Process, choice: str, env: Variables) -> list[Device]:
    """The device of a GL workload that was told to identify it. Only a crash is a failure."""
    if process.wait() > 0:
        raise absence(process, NEEDS_GL)
    name, version = process.finish()[-1].split("\t")
    return [Device(name, version, bool(SOFTWARE_RENDERERS.search(name)), process.name,
                   f"{choice} open", env)]


def window_renderers(session: Session, workload: str, choice: str) -> list[Device]:
    """In a window, GL offers one device. The variables for hybrid graphics choose the others."""
    variants: dict[str, Variables] = {"default": {}}
    if len(list(Path("/dev/dri").glob("renderD*"))) > 1:
        variants["second GPU"] = {"DRI_PRIME": "1"}
    if os.path.exists("/dev/nvidiactl"):
        variants["NVIDIA's"] = {"__GLX_VENDOR_LIBRARY_NAME": "nvidia"}
        variants["NVIDIA's, by offload"] = {**variants["NVIDIA's"],
                                            "__NV_PRIME_RENDER_OFFLOAD": "1"}

    found: list[Device] = []
    for label, env in variants.items():
        process = session.start(workload, choice, "open", "identify", env=env)
        found += attempt(label, lambda: renderer(process, choice, env))
    return found


def require_x11(session: Session) -> None:
    if not session.env.get("DISPLAY"):
        raise Skipped("no X display", NEEDS_X11)


def glx(session: Session) -> list[Device]:
    require_x11(session)
    return window_renderers(session, "draw-glx", "unmanaged")


def egl_x11(session: Session) -> list[Device]:
    require_x11(session)
    return window_renderers(session, "draw-egl", "unmanaged")


def egl_wayland(session: Session) -> list[Device]:
    if not session.env.get("WAYLAND_DISPLAY"):
        raise Skipped("no Wayland display", "Run it in a Wayland session.")

    # The workload's surface is never shown, so a swap that waits for the compositor would hang.
    return [replace(device, opening="wayland open interval=0")
            for device in window_renderers(session, "draw-egl", "wayland")]


def egl_offscreen(session: Session) -> list[Device]:
    """The workload refuses the step `device=N` when N is past the last device."""
    found: list[Device] = []
    for choice in map("device={}".format, range(EGL_DEVICES_MAX)):
        process = session.start("draw-egl", choice, "open", "identify")
        if process.wait() == EXIT_UNKNOWN_STEP:
            break
        if "cannot open shared object" in process.last_words():
            raise absence(process, NEEDS_GL)
        found += attempt(choice, lambda: renderer(process, choice, {}))
    if not found:
        raise Skipped("no EGL driver offers a device", NEEDS_GL)
    return found


def vulkan_x11(session: Session) -> list[Device]:
    require_x11(session)
    remedy = f"{NEEDS_VULKAN} A GPU also needs an X server that can show its images."
    return listed(session, "vulkan-x11", "draw-vulkan", remedy, "unmanaged")


def vulkan_offscreen(session: Session) -> list[Device]:
    """Each driver is asked alone: the loader offers VK_EXT_headless_surface if any one has it,
    and the others can crash on such a surface."""
    remedy = "Install a Vulkan driver that has VK_EXT_headless_surface, such as a recent Mesa."
    found: list[Device] = []
    for driver in session.gfxmon("about")["vulkan_drivers"]:
        env = dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), driver["manifest"])
        if driver["state"] not in ("no-device", "32-bit"):
            found += attempt(Path(driver["manifest"]).stem, lambda: listed(
                session, "vulkan-headless", "draw-vulkan", remedy, "headless", env))
    if not found:
        raise Skipped("no Vulkan driver finds a device", NEEDS_VULKAN)
    return found


def vulkan_compute(session: Session) -> list[Device]:
    return listed(session, "vulkan-compute", "compute-vulkan", NEEDS_VULKAN)


def opencl(session: Session) -> list[Device]:
    return listed(session, "opencl", "compute-opencl",
                  "Install an OpenCL loader and the GPU's OpenCL driver, or set OCL_ICD_VENDORS.")


def cuda_library(session: Session) -> list[Device]:
    return listed(session, "cuda-library", "list-devices", NEEDS_CUDA)


def cuda(session: Session) -> list[Device]:
    """The workload takes the first device, so CUDA_VISIBLE_DEVICES has to choose for it."""
    found = listed(session, "cuda", "compute-cuda", NEEDS_CUDA)
    visible = session.env.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else map(str, itertools.count())
    return [replace(device, opening="open", env={"CUDA_VISIBLE_DEVICES": name})
            for device, name in zip(found, names)]
