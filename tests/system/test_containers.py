"""Programs in containers, on odd file systems, and with libraries that change under them."""
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rig import (LIBRARIES, assert_whole, changed_code, children, counts, function_offset,
                 innermost, proc_status, until, vulkan_driver, with_mounts)

OWN_LIBRARIES = {
    "glx": ["libGLX.so.0", "libGLX_mesa.so.0"],
    "egl": ["libEGL.so.1", "libEGL_mesa.so.0"],
    "vulkan": ["libvulkan.so.1", "libvulkan_lvp.so"],
}


def copy_libraries(rig, api, folder="libraries"):
    (rig.directory / folder).mkdir(parents=True)
    for name in OWN_LIBRARIES[api]:
        shutil.copy(LIBRARIES / name, rig.directory / folder)
    return rig.directory / folder


def use_libraries(rig, directory):
    return {"LD_LIBRARY_PATH": str(directory), **vulkan_driver(rig, "libvulkan_lvp.so")}


def bubblewrap(rig, libraries):
    """A container whose libraries lie at a path that does not exist outside."""
    return ["bwrap", "--unshare-pid", "--unshare-uts", "--die-with-parent", "--proc", "/proc",
            "--dev", "/dev", "--ro-bind", "/usr", "/usr", "--ro-bind", "/etc", "/etc",
            "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
            "--bind", "/tmp", "/tmp", "--ro-bind", libraries, "/app/lib"]


def second_capture(rig, command, **options):
    """A Vulkan driver's file has to be seen once before a capture has its first frames."""
    first = rig.start(*command, "open", "wait", **options).reach_wait()
    rig.cli("list", user=options.get("user"))  # which waits for that user's probes
    first.finish()
    rig.start(*command, "open", "frames=80", **options).finish()
    return rig.json("report", "last", user=options.get("user"))


@pytest.mark.parametrize("api", OWN_LIBRARIES)
@pytest.mark.parametrize("user", [None, "nobody"])
def test_a_container_with_its_own_pids_mounts_and_libraries(rig, api, user):
    env = {**use_libraries(rig, "/app/lib"), "FLATPAK_ID": "org.example.Game", "SteamAppId": "620"}
    command = [*bubblewrap(rig, copy_libraries(rig, api)), f"draw-{api}"]
    report = second_capture(rig, command, env=env, user=user)

    assert_whole(report, (api, 80))
    assert (report["name"], report["flatpak_id"], report["steam_app_id"]) == (
        f"draw-{api}", "org.example.Game", 620)
    assert report["launchers"][-1] == "bwrap"


@pytest.mark.parametrize("api", OWN_LIBRARIES)
def test_attach_to_a_container_takes_the_pid_from_outside(manual, api):
    container = manual.start(*bubblewrap(manual, copy_libraries(manual, api)), f"draw-{api}",
                             "open", "frames=3", "wait", "frames=9",
                             env=use_libraries(manual, "/app/lib")).reach_wait()
    pid = innermost(container.pid)
    assert proc_status(pid)["NSpid"].split() == [str(pid), "2"]
    assert f"/app/lib/{OWN_LIBRARIES[api][0]}" in open(f"/proc/{pid}/maps").read()

    manual.cli("attach", pid, "--background")
    container.resume().finish()
    assert [counts(report) for report in manual.reports(pid)] == [[(api, 9)]]


@pytest.mark.parametrize("api", OWN_LIBRARIES)
@pytest.mark.parametrize("layer", ["lower", "upper"])
def test_libraries_on_an_overlay_mount(rig, api, layer):
    copy_libraries(rig, api, f"overlay/{layer}")
    top = rig.directory / "overlay"
    for name in ("lower", "upper", "work", "merged"):
        (top / name).mkdir(exist_ok=True)
    holder = rig.start(*with_mounts(
        f"mount -t tmpfs none {top}/work && cp -a {top}/upper {top}/work && cd {top} && "
        "mkdir work/work && mount -t overlay none merged "
        "-o lowerdir=lower,upperdir=work/upper,workdir=work/work"),
        "sh", "-c", "echo waiting; exec cat").reach_wait()

    command = ["nsenter", "--mount", "--target", holder.pid, f"draw-{api}"]
    assert_whole(second_capture(rig, command, env=use_libraries(rig, top / "merged")), (api, 80))


@pytest.mark.parametrize("api", OWN_LIBRARIES)
@pytest.mark.parametrize("upgraded", [False, True])
def test_libraries_that_were_deleted_or_upgraded_under_the_program(manual, api, upgraded):
    directory = copy_libraries(manual, api)
    program = manual.draw(api, "open wait frames=20 wait frames=20",
                          env=use_libraries(manual, directory)).reach_wait()
    for library in directory.iterdir():
        library.unlink()
        if upgraded:
            shutil.copy(LIBRARIES / "libXau.so.6", library)

    manual.cli("attach", program.pid, "--background")
    program.step()
    shutil.rmtree(directory)
    assert counts(manual.report(program.resume().finish())) == [(api, 40)]


def test_a_library_is_overwritten_by_one_with_its_functions_elsewhere(rig):
    library = rig.directory / "libengine.so"
    for api, frames in (("glx", 40), ("egl", 50), ("glx", 60)):
        library.write_bytes((LIBRARIES / OWN_LIBRARIES[api][0]).read_bytes())
        program = rig.draw(api, f"open wait frames={frames}", env={"LD_PRELOAD": str(library)})
        program.reach_wait()
        rig.cli("list")
        assert counts(rig.report(program.resume().finish())) == [(api, frames)]


@pytest.mark.alone
def test_a_library_is_overwritten_while_the_kernel_still_has_its_old_instruction(idle):
    """Without multi links, the probes of a program that has ended stay for a while."""
    idle.start_daemon(env={"LD_PRELOAD": str(idle.bin / "libno_multi_links.so")})
    directory = copy_libraries(idle, "glx")
    library, env = directory / "libGLX.so.0", use_libraries(idle, directory)
    sound = library.read_bytes()
    entry = function_offset(library, "glXSwapBuffers")

    # The probed branch, turned round.
    library.write_bytes(sound[:entry] + sound[entry:].replace(b"\x85\xf6\x74", b"\x85\xf6\x75", 1))
    idle.draw("glx", "open", env=env).finish()
    library.write_bytes(sound)
    assert_whole(idle.report(idle.draw("glx", "open frames=60", env=env).finish()), ("glx", 60))


def test_a_library_that_is_overwritten_under_its_probes_ends_the_capture(rig):
    directory = copy_libraries(rig, "glx")
    program = rig.draw("glx", "open frames=40 wait dlopen=libZydis.so wait",
                       env=use_libraries(rig, directory)).reach_wait()
    with open(directory / "libGLX.so.0", "r+b") as library:
        library.write(b"\x7fELF")
    program.step()

    assert "libGLX.so.0" in rig.await_code(program.pid, "LIBRARY_CHANGED")["message"]
    assert rig.report(program.resume().finish())["frames"] == 40


def app_image(rig, own_gl):
    """Mounts a squashfs through FUSE, which is all that an AppImage's runtime does."""
    content, mount = rig.directory / "content", rig.directory / "mount"
    copy_libraries(rig, "glx", "content/lib") if own_gl else content.mkdir()
    shutil.copy(rig.bin / "draw-glx", content / "game")
    subprocess.run(["mksquashfs", content, rig.directory / "image", "-quiet", "-no-progress"],
                   check=True)
    mount.mkdir()
    rig.start("squashfuse", "-f", rig.directory / "image", mount)
    until(mount.is_mount, "the FUSE mount")
    return rig.start(mount / "game", "open", "frames=40", "wait",
                     env={"LD_LIBRARY_PATH": str(mount / "lib")}).reach_wait()


def test_an_appimage_that_uses_the_systems_gl(rig):
    assert_whole(rig.report(app_image(rig, own_gl=False).finish()), ("glx", 40))


def test_an_appimage_that_brings_its_own_gl_gets_a_reason(rig):
    program = app_image(rig, own_gl=True)
    assert "libGLX" in rig.await_code(program.pid, "REMOTE_LIBRARY")["message"]
    assert rig.programs()[program.pid]["code"] == "REMOTE_LIBRARY"
    assert changed_code(program.pid) == set()
    program.finish()


class TestGfxmonInAContainer:
    @pytest.fixture
    def inside(self, idle):
        """A prefix that joins a pid namespace, in which the daemon runs."""
        holder = idle.start("unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "sh",
                            "-c", "echo waiting; exec cat").reach_wait()
        init, = children(holder.pid)
        yield ["nsenter", "--pid", "--mount", "--target", init]
        holder.stdin.close()

    def test_pids_and_thread_ids_are_the_containers(self, idle, inside):
        script = """
            "$@" --only-tree $$ 2>/dev/null & until gfxmon status >/dev/null 2>&1; do :; done
            draw-glx fork open frames=40; gfxmon report --json last; kill $!; wait"""
        shell = idle.start(*inside, "sh", "-c", script, "sh", *idle.daemon_command())
        output = shell.finish().lines
        pid, report = int(output[0].split()[1]), json.loads(output[1])

        assert_whole(report, ("glx", 40))
        assert report["pid"] == pid < 1000
        with closing(sqlite3.connect(report["path"])) as capture:
            assert capture.execute("SELECT DISTINCT ifnull(tid, value) FROM frames, info "
                                   "WHERE key = 'frame_tid'").fetchall() == [(pid,)]

    def test_a_command_in_a_container_names_pids_as_it_sees_them(self, manual, inside):
        program = manual.start(*inside, "draw-glx", "open", "wait", "frames=9").reach_wait()
        outer, inner = proc_status(innermost(program.pid))["NSpid"].split()

        manual.cli("attach", inner, "--background", prefix=inside)
        program.resume().finish()
        assert [counts(report) for report in manual.reports(int(outer))] == [[("glx", 9)]]
        assert manual.json("run", "draw-egl", "open", "frames=5", prefix=inside)["frames"] == 5
