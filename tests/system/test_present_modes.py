"""The present mode in force: when a present switches it, and when Mesa's variables override it."""
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig import change, until
from runs import capture_of_frames

WSI = "MESA_VK_WSI_PRESENT_MODE"
RADV, RADEONSI, NVIDIA = "libvulkan_radeon.so", "libgallium-25.1.so", "libnvidia-glcore.so.550.78"


def modes(report):
    return [(surface["requested_present_mode"], surface["present_mode"])
            for surface in report["surfaces"]]


@pytest.mark.parametrize("program", ["draw-vulkan",
                                     pytest.param("draw-vulkan32", marks=pytest.mark.slow)])
def test_a_present_switches_each_swapchains_mode_from_then_on(manual, program):
    report, _ = manual.profile(program, *"open open together=3 switch=01 together=4 switch "
                                         "together=5 switch=21 together=1".split())
    with closing(sqlite3.connect(report["path"])) as capture:
        assert capture.execute(
            "SELECT surface, (SELECT count(*) FROM frames WHERE surface = state.surface AND "
            "time_ns < state.time_ns), present_mode FROM surface_states AS state ORDER BY 1, 2"
        ).fetchall() == [(1, 0, "fifo"), (1, 3, "immediate"), (1, 12, "fifo"),
                         (2, 0, "fifo"), (2, 3, "mailbox")]
    assert sorted(modes(report)) == [("fifo", "fifo"), ("mailbox", "mailbox")]


def test_mesas_variable_overrides_vkcubes_mode(manual):
    report, _ = manual.profile("--env", f"{WSI}=immediate", "vkcube", "--c", 100)
    assert (modes(report), report["variables"]) == ([("fifo", "immediate")], {WSI: "immediate"})
    text = manual.cli("report", "last")
    assert f", immediate (set by {WSI})\n" in text and f"  Variables   {WSI}=immediate\n" in text


def test_auto_detect_keeps_only_listed_variables_that_hold_no_path(rig):
    program = rig.draw("glx", "open frames=40 wait", env={
        "vblank_mode": "0", "DXVK_FRAME_RATE": "/srv/x", "VKD3D_FRAME_RATE": "x" * 16,
        "__GL_SYNC_TO_VBLANK": "C:\\y", "MESA_UNLISTED": "hidden"}).reach_wait()
    until(lambda: [build for report in rig.reports(program.pid) for build in report["builds"]
                   if build["role"] == "driver"], "the driver to be known")
    report = rig.report(program.resume().finish())
    assert (modes(report), report["variables"]) == ([(None, "immediate")], {"vblank_mode": "0"})
    stored = Path(report["path"]).read_bytes()
    assert [word for word in (b"/srv/x", b"x" * 15, b"C:\\y", b"hidden") if word in stored] == []


@pytest.mark.parametrize("api, asked, variable, drivers, info, in_force", [
    ("vulkan", "fifo", f"{WSI}=relaxed", [RADV], "window_system=x11", "fifo-relaxed"),
    ("vulkan", "fifo", f"{WSI}=mailbox", [RADV], "window_system=wayland", "mailbox"),
    ("vulkan", "fifo", f"{WSI}=immediate", [RADV], "window_system=wayland", None),
    ("vulkan", "fifo", f"{WSI}=Immediate", [RADV], "window_system=x11", "fifo"),
    ("vulkan", "fifo", f"{WSI}=immediate", [NVIDIA], "window_system=x11", "fifo"),
    ("vulkan", "fifo", f"{WSI}=immediate", [NVIDIA, RADV], "window_system=x11", None),
    ("vulkan", "fifo", f"{WSI}=fifo", [], "", "fifo"),
    ("vulkan", None, f"{WSI}=fifo", [RADV], "", "fifo"),
    ("vulkan", "fifo", "vblank_mode=0", [RADV, RADEONSI], "", "fifo"),
    ("glx", "fifo", f"{WSI}=immediate", [RADEONSI], "", "fifo"),
    ("glx", "fifo", f"{WSI}=immediate", [RADEONSI, RADV], "", None),
    ("glx", "fifo", "vblank_mode=0", [RADEONSI], "", "immediate"),
    ("glx", "fifo", "vblank_mode=0", [NVIDIA], "", "fifo"),
    ("glx", "fifo", "vblank_mode=0", [], "", None),
    ("glx", "fifo", "vblank_mode=1", [RADEONSI], "", "fifo"),
    ("glx", "fifo", "vblank_mode=4", [RADEONSI], "", "fifo"),
    ("egl", None, "vblank_mode=1", [RADEONSI], "", "immediate"),
    ("egl", None, "vblank_mode=2", [RADEONSI], "started_late=1", None),
    ("egl", "immediate", "vblank_mode=3", [RADEONSI], "", "fifo"),
    ("glx", None, "vblank_mode=3", ["swrast_dri.so"], "", None),
])
def test_a_variable_counts_only_where_mesa_obeys_it(gfxmon, api, asked, variable, drivers, info,
                                                    in_force):
    capture = capture_of_frames(gfxmon, [4] * 10)
    change(capture, f"UPDATE surfaces SET api = '{api}'; DELETE FROM surface_states; "
                    "DELETE FROM builds")
    with closing(sqlite3.connect(capture)) as database, database:
        database.execute("INSERT INTO surface_states VALUES (1, 0, NULL, NULL, ?)", [asked])
        database.executemany("INSERT INTO builds (file, role) VALUES (?, 'driver')", zip(drivers))
        database.executemany("REPLACE INTO info VALUES (?, ?)",
                             [pair.split("=") for pair in f"variable.{variable} {info}".split()])
    assert modes(gfxmon.json("report", capture)) == [(asked, in_force)]
    if asked and not in_force:
        assert f"present mode not known ({variable.split('=')[0]} may have changed it)" in \
            gfxmon.cli("report", capture)
