"""The drivers and translators of the Debian sid root, for the tests in real/sid/.

Mesa's drm-shim stands in for an AMD GPU that does nothing. The drivers above it are the real ones,
and their shaders really compile. OpenGL can swap there only on a surfaceless EGL pbuffer.
"""
import shutil
from pathlib import Path

RADEONSI = {"LD_PRELOAD": "libamdgpu_noop_drm_shim.so", "AMDGPU_GPU_ID": "navi21",
            "LIBGL_ALWAYS_SOFTWARE": "0", "EGL_PLATFORM": "surfaceless"}
RADV = {**RADEONSI, "MESA_VK_WSI_DEBUG": "sw,linear"}
ZINK = {**RADV, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "MESA_VK_ENABLE_SUBMIT_THREAD": "1"}


def with_dxvk(wine: dict[str, str]) -> dict[str, str]:
    """Puts DXVK into the prefix of the fixture `wine`, and gives the variables that choose it."""
    libraries = ("d3d11", "dxgi")
    for name in libraries:
        shutil.copy(f"/usr/lib/dxvk/wine64/{name}.dll.so",
                    Path(wine["WINEPREFIX"], f"drive_c/windows/system32/{name}.dll"))
    return {**wine, "WINEDLLOVERRIDES": f"{wine['WINEDLLOVERRIDES']};{','.join(libraries)}=n"}
