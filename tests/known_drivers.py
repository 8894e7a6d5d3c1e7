"""Hides the machine's other drivers, layers and GPUs from the tests. Variables cannot do that: the
Vulkan loader always looks into /etc, and some tests clear the environment."""
import ctypes
import os
import subprocess
from pathlib import Path

CLONE_NEWNS = 0x20000

# Where the loaders look, and which manifests there belong to the packages that the tests install.
# Mesa's drivers for hardware stay, as programs usually load some that do not draw, but find no GPU.
KNOWN = {
    "/etc/OpenCL/vendors": ["pocl.icd"],
    "/etc/OpenCL/layers": [],
    "/usr/share/vulkan/icd.d": ["lvp_icd*", "intel_*", "radeon_icd*"],
    "/usr/share/vulkan/implicit_layer.d": ["MangoHud*", "VkLayer_MESA_device_select.json"],
    "/usr/share/vulkan/explicit_layer.d": ["VkLayer_MESA_overlay.json"],
    "/usr/local/share/vulkan": [],
    "/usr/local/etc/vulkan": [],
    "/etc/vulkan": [],
    "/etc/xdg/vulkan": [],
    "/usr/share/glvnd/egl_vendor.d": ["50_mesa.json"],
    "/etc/glvnd/egl_vendor.d": [],
    "/dev/dri": [],
}


def hide_other_drivers():
    """For this process and those that it starts from now on. Nothing else sees the mounts."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "the tests need a mount namespace of their own")
    subprocess.run(["mount", "--make-rslave", "/"], check=True)

    for directory in filter(os.path.isdir, KNOWN):
        kept = {file: file.read_bytes()
                for pattern in KNOWN[directory] for file in Path(directory).glob(pattern)}
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", directory], check=True)
        for file, content in kept.items():
            file.write_bytes(content)
            file.chmod(0o644)
