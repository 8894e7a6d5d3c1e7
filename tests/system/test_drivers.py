"""Other ways to the screen: layers, Zink, unknown names, 32-bit code, another loader."""
import shutil
import subprocess

import pytest

from rig import BUILD, LIBRARIES, assert_whole, counts, vulkan_driver

MESA_OVERLAY = {"VK_INSTANCE_LAYERS": "VK_LAYER_MESA_overlay",
                "VK_LAYER_MESA_OVERLAY_CONFIG": "no_display"}
MANGOHUD = {"MANGOHUD": "1", "MANGOHUD_CONFIG": "no_display"}
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}


def maps(program):
    with open(f"/proc/{program.pid}/maps") as file:
        return file.read()


def check_attach_and_auto(rig, api, command, env, mapped=()):
    """An attach gets each later frame, and then auto-detect each frame of a new process."""
    program = rig.start(*command, "open", "frames=3", "wait", "frames=40", env=env).reach_wait()
    assert [name for name in mapped if name not in maps(program)] == []
    rig.cli("attach", program.pid, "--background")
    assert counts(rig.reports(program.resume().finish().pid)[-1]) == [(api, 40)]

    program = rig.start(*command, "open", "frames=70", env=env).finish()
    assert_whole(rig.report(program), (api, 70))


@pytest.mark.parametrize("env, mapped", [
    (MESA_OVERLAY, ["MESA_overlay"]),
    (MANGOHUD, ["libMangoHud"]),
    (MESA_OVERLAY | MANGOHUD, ["MESA_overlay", "libMangoHud"]),
])
def test_with_vulkan_layers_each_frame_counts_once(rig, env, mapped):
    check_attach_and_auto(rig, "vulkan", ["draw-vulkan"], env, mapped)


@pytest.mark.alone
def test_a_layer_that_is_remembered_counts_nothing_twice_under_another(rig):
    for layers in (MESA_OVERLAY, MANGOHUD, MESA_OVERLAY | MANGOHUD):
        program = rig.draw("vulkan", "open wait", env=layers).reach_wait()
        rig.cli("attach", program.pid, "--background")
        program.finish()
    for layers in (MESA_OVERLAY | MANGOHUD, MESA_OVERLAY, MANGOHUD):
        report = rig.report(rig.start("vkcube", "--c", 60, env=layers).finish())
        assert_whole(report, ("vulkan", 60))


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_with_mangohuds_gl_hooks_each_frame_counts_once(rig, api):
    check_attach_and_auto(rig, api, ["mangohud", "--dlsym", f"draw-{api}"], MANGOHUD, ["MangoHud"])


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_gl_on_zink_counts_once_and_as_gl(rig, api):
    check_attach_and_auto(rig, api, [f"draw-{api}"], ZINK, ["libvulkan_lvp"])


def test_a_vulkan_driver_with_an_unknown_name(rig):
    driver = shutil.copy(LIBRARIES / "libvulkan_lvp.so", rig.directory / "acme-gpu.so")
    check_attach_and_auto(rig, "vulkan", ["draw-vulkan", "pace=1000"], vulkan_driver(rig, driver),
                          ["acme-gpu"])


@pytest.mark.parametrize("api, library", [("glx", "libGLX.so.0"), ("egl", "libEGL.so.1"),
                                          ("vulkan", "libvulkan.so.1")])
def test_a_front_end_with_an_unknown_name_is_found_by_its_exports(rig, api, library):
    copy = shutil.copy(LIBRARIES / library, rig.directory / "libengine.so")
    check_attach_and_auto(rig, api, [f"draw-{api}"], {"LD_PRELOAD": str(copy)}, ["libengine"])


def test_an_api_that_is_linked_in_is_found_by_its_symbol_table(rig):
    assert b"glXSwapBuffers" not in subprocess.check_output(["nm", "-D", rig.bin / "draw-builtin"])
    check_attach_and_auto(rig, "glx", ["draw-builtin"], {})


def test_a_driver_without_a_present_function_to_be_found_says_so(fresh):
    fresh.start_daemon("[Detect]\nAuto=no\n")
    program = fresh.draw("glx", "dlopen=libvulkan_lvp.so wait").reach_wait()
    assert "libvulkan_lvp.so" in fresh.refusal("NO_PRESENT_FUNCTION", "attach", program.pid)


def test_a_program_that_renders_and_never_presents_is_attached_and_says_just_that(rig):
    program = rig.start("glmark2", "--off-screen", "--run-forever", "-s", "64x48", "-b", "clear")
    rig.await_code(program.pid, "NEVER_PRESENTS")
    assert rig.codes(program.pid) == ["ATTACHED", "NEVER_PRESENTS"]
    assert rig.programs()[program.pid]["state"] == "waiting" and rig.json("list") == []


@pytest.mark.slow
@pytest.mark.parametrize("api", ["glx", "egl", "vulkan"])
def test_a_32_bit_program(rig, api):
    check_attach_and_auto(rig, api, [f"draw-{api}32"], {}, ["i386-linux-gnu"])


@pytest.mark.slow
@pytest.mark.parametrize("api, steps, state", [
    ("vulkan", "mailbox open=70x50 open frames=10 use=0 resize=90x80 frames=40", "mailbox"),
    ("egl", "wayland open=70x50 interval=0 resize=90x80 damage=KHR frames=40", "immediate"),
])
def test_a_32_bit_programs_size_and_mode(manual, api, steps, state):
    manual.cli("run", f"draw-{api}32", "open", "pace=1000", "frames=100")
    surface = manual.json("run", f"draw-{api}32", *steps.split())["surfaces"][0]
    assert [surface[key] for key in ("frames", "width", "height", "present_mode")] == [
        40, 90, 80, state]


@pytest.mark.slow
@pytest.mark.parametrize("layers", [{}, MESA_OVERLAY])
def test_a_later_version_of_the_vulkan_loader(rig, layers):
    loader = shutil.copytree(BUILD / "other-loader/lib", rig.directory / "other-loader")
    check_attach_and_auto(rig, "vulkan", ["draw-vulkan"],
                          {"LD_LIBRARY_PATH": str(loader), **layers}, ["other-loader/libvulkan"])
