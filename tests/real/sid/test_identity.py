"""Which driver drew and what the frames went through, where one library holds all of Mesa's OpenGL
drivers and every Vulkan driver is installed."""
import pytest

from identified import identify, packaged, translators
from rig import PATIENCE, with_mounts
from sid import RADEONSI, RADV, ZINK, with_dxvk

PBUFFER = ("draw-egl", "device=0", "open", "frames=100000000")
ZINK_ON_LAVAPIPE = {"GALLIUM_DRIVER": "zink", "MESA_LOADER_DRIVER_OVERRIDE": "zink"}


def is_software(report):
    return "software-rendering" in [warning["kind"] for warning in report["warnings"]]


@pytest.mark.parametrize("command, env, in_software, through", [
    pytest.param(("vkcube", "--wsi", "xcb"), RADV, False, [], id="radv"),
    pytest.param(PBUFFER, RADEONSI, False, [], id="radeonsi"),
    pytest.param(PBUFFER, ZINK, False, ["Zink"], id="zink-on-radv"),
    pytest.param(("vkcube", "--wsi", "xcb"), {}, True, [], id="lavapipe"),
    pytest.param(("glxgears",), {}, True, [], id="llvmpipe"),
    pytest.param(("glxgears",), {"LP_NUM_THREADS": "0"}, True, [], id="llvmpipe-without-threads"),
    pytest.param(("glxgears",), {"GALLIUM_DRIVER": "softpipe"}, True, [], id="softpipe"),
    pytest.param(("glxgears",), ZINK_ON_LAVAPIPE, True, ["Zink"], id="zink-on-lavapipe"),
])
def test_the_driver_that_drew_decides(rig, command, env, in_software, through):
    report = identify(rig, *command, table="checkups", env=env)
    assert is_software(report) == in_software
    assert [(name, version.partition("-")[0]) for name, version in translators(report)] == [
        (name, packaged("mesa-libgallium")) for name in through]


def test_run_does_not_warn_of_a_lavapipe_that_only_started(manual):
    report, _ = manual.profile("vkcube", "--wsi", "xcb", "--c", 300, env=RADV)
    assert "libvulkan_lvp.so" in [build["file"] for build in report["builds"]]
    assert not is_software(report)


def test_mangohud_over_opengl_has_its_version(rig):
    """MangoHud aborts on a machine that lacks these folders."""
    folders = with_mounts("mount -t tmpfs none /sys/class && mkdir /sys/class/drm /sys/class/hwmon")
    report = identify(rig, *folders, "mangohud", "glxgears", table="checkups")
    assert translators(report) == [("MangoHud", packaged("mangohud"))]


def test_a_change_from_wined3d_to_dxvk_is_in_the_history(rig, wine):
    version = packaged("wine")
    rig.start("wine", rig.bin / "direct3d.exe", env=wine).wait(PATIENCE)
    rig.start("wine", rig.bin / "direct3d.exe", env=with_dxvk(wine)).wait(PATIENCE)
    assert {"aspect": "translators", "from": f"Wine {version}, wined3d {version}",
            "to": f"Wine {version}, DXVK {packaged('dxvk-wine64')}"} in \
        rig.json("history", "direct3d.exe")[-1]["changes"]
