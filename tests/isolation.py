"""Mounts that hide parts of this machine from the tests: its drivers, and an installed gfxmon.

Variables cannot do that. The Vulkan loader always looks into /etc, gfxmon always looks into
/var/lib/gfxmon, and some tests clear the environment. Only the process that calls these functions
sees the mounts, and the processes that it starts afterwards.
"""
import ctypes
import os
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_REC, MS_SLAVE = 0x4000, 0x80000

INSTALLED_STATE = ("/var/lib/gfxmon", "/var/log/gfxmon")

# Where the loaders look, and which manifests there belong to the packages that the tests install.
# Mesa's drivers for hardware stay, as programs usually load some that do not draw, but find no GPU.
KNOWN = {
    "/etc/OpenCL/vendors": ["pocl.icd"],
    "/etc/OpenCL/layers": [],
    "/usr/share/vulkan/icd.d": ["lvp_icd*", "intel_*", "radeon_icd*"],
    "/usr/share/vulkan/implicit_layer.d": ["MangoHud*", "VkLayer_MESA_device_select.json"],
    "/usr/share/vulkan/explicit_layer.d": ["VkLayer_MESA_overlay.json", "*_validation.json"],
    "/usr/local/share/vulkan": [],
    "/usr/local/etc/vulkan": [],
    "/etc/vulkan": [],
    "/etc/xdg/vulkan": [],
    "/usr/share/glvnd/egl_vendor.d": ["50_mesa.json"],
    "/etc/glvnd/egl_vendor.d": [],
    "/dev/dri": [],
}


def check(result: int, purpose: str) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), f"the tests need a mount namespace to {purpose}")


def enter_mount_namespace(purpose: str) -> None:
    """An ordinary user gets one inside a user namespace, and keeps the same ids there."""
    uid, gid = os.geteuid(), os.getegid()
    check(LIBC.unshare(CLONE_NEWNS | (CLONE_NEWUSER if uid else 0)), purpose)
    if uid:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"),
                           ("gid_map", f"{gid} {gid} 1")):
            Path("/proc/self", name).write_text(text)
    check(LIBC.mount(None, b"/", None, MS_REC | MS_SLAVE, None), purpose)


def cover(directory: str) -> None:
    check(LIBC.mount(b"none", directory.encode(), b"tmpfs", 0, b"mode=755"), f"hide {directory}")


def hide_installed_gfxmon() -> None:
    """Tests list and delete the user's captures, which must never include real ones."""
    directories = list(filter(os.path.isdir, INSTALLED_STATE))
    if directories:
        enter_mount_namespace("keep away from the captures of the installed gfxmon")
    for directory in directories:
        cover(directory)


def hide_other_drivers() -> None:
    enter_mount_namespace("hide this machine's drivers")
    for directory in filter(os.path.isdir, KNOWN):
        kept = {file: file.read_bytes()
                for pattern in KNOWN[directory] for file in Path(directory).glob(pattern)}
        cover(directory)
        for file, content in kept.items():
            file.write_bytes(content)
            file.chmod(0o644)
