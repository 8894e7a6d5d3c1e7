"""`gfxmon symbolize` on recorded programs, with a real debuginfod, and in the window."""
import json
import shutil
from pathlib import Path

import pytest

import planted
from desktop import await_gone, open_window
from rig import BUILD, until, with_mounts
from shipped import Build, Stripped, names_in, run

SERVER = "http://127.0.0.1:8002"


@pytest.fixture
def build(fresh):
    return Build(fresh.directory / "build")


@pytest.mark.alone
def test_stalls_in_a_stripped_game_are_named_afterwards(rig):
    naming = planted.play_and_score("cpp", rig, 3)
    assert naming.percent("named") >= 85, naming.faults


def test_a_recorded_capture_keeps_its_owner_and_last_keeps_its_meaning(rig):
    earlier = rig.start("dungeon", 1, user="nobody")
    until(lambda: rig.json("list", user="nobody"), "the first capture")
    with_later_start = rig.draw("glx", "open frames=45", user="nobody").finish()
    path = Path(rig.report(earlier.finish(), user="nobody")["path"])
    assert rig.json("report", "last", user="nobody")["pid"] == with_later_start.pid

    before = path.stat()
    assert rig.json("symbolize", path, "--symbols", BUILD / "symbols")["changed"]
    assert (path.stat().st_uid, path.stat().st_mtime_ns) == (before.st_uid, before.st_mtime_ns)
    assert rig.json("report", "last", user="nobody")["pid"] == with_later_start.pid
    assert "physics::" in rig.cli("export", path, "--format", "folded", user="nobody")


def test_a_debug_file_that_the_user_may_not_read_is_named(fresh, build):
    capture = Stripped(build).save(fresh.home("nobody") / "game.gfxmon")
    shutil.chown(capture, "nobody")
    build.path.chmod(0o600)
    result = fresh.try_cli("symbolize", capture, "--symbols", build.folder, user="nobody")
    assert f"{build.path} (you may not read it)" in result.stderr


def test_a_full_disk_leaves_the_capture_whole(fresh, build):
    capture = Stripped(build).save(fresh.directory / "game.gfxmon")
    disk = fresh.directory / "disk"
    disk.mkdir()
    script = fresh.start(*with_mounts(
        f"mount -t tmpfs -o size={capture.stat().st_size * 3 // 2} none {disk}"), "sh", "-c",
        f"cd {disk}; cp {capture} .; gfxmon symbolize ./game.gfxmon --symbols {build.path} 2>&1;"
        f"cmp game.gfxmon {capture} && ls").finish()
    assert "No space left on device). [CAPTURE_UNCHANGED]" in script.lines[0]
    assert script.lines[2:] == ["game.gfxmon"]


def test_debuginfod_is_asked_only_on_request(fresh, build):
    """debuginfod listens on every address, so it gets a network that has only the loopback."""
    served, log = fresh.directory / "served", fresh.directory / "requests"
    files = [build.copy(served / name, "--only-keep-debug") for name in ("one", "two")]
    run("dwz", "-m", served / "common", "-M", "/nowhere/common", *files)
    with open(log, "w") as output:
        server = fresh.start(
            "unshare", "--net", "sh", "-c", 'ip link set lo up && echo && exec "$@" >&2', "sh",
            "debuginfod", "-vvv", "-d", ":memory:", "-p", 8002, "-F", served, stderr=output,
            env={"DEBUGINFOD_URLS": ""})
    server.read_line()
    until(lambda: log.read_text().count("recorded buildid") >= 3, "the server's scan")

    def symbolize(*options, url=SERVER):
        shutil.rmtree(fresh.home() / ".cache", ignore_errors=True)
        result = fresh.try_cli("symbolize", "--json", capture, *options,
                               prefix=["nsenter", "--net", "--target", server.pid],
                               env={"DEBUGINFOD_URLS": url})
        return [module["reason"] and module["reason"]["code"]
                for module in json.loads(result.stdout)["modules"]]

    stripped = Stripped(build)
    library = stripped.insert("modules", file="libother.so", format="elf", build_id="ab" * 20)
    stripped.insert("stacks", function=1, module=library, address=1)
    capture = stripped.save(fresh.directory / "game.gfxmon")
    assert symbolize() == ["NO_DEBUG_FILE"] * 2
    assert symbolize("--debuginfod", url="http://127.0.0.1:8003") == ["DEBUGINFOD_UNAVAILABLE"] * 2
    assert "GET /buildid" not in log.read_text()

    assert symbolize("--debuginfod") == [None, "NO_DEBUG_FILE"]
    assert ("main", "world::Terrain::build", "world::Terrain::erode", "mix") in names_in(capture)
    until(lambda: f"GET /buildid/{build.id}/debuginfo" in log.read_text(), "the server's log")


def test_no_program_links_libdebuginfod_and_the_unwinder_never_loads_it(manual):
    for program in manual.bin.glob("gfxmon*"):
        assert "debuginfod" not in run("ldd", program)

    program = manual.draw("glx", "open wait work=2000 play=100 wait").reach_wait()
    capture = manual.json("attach", program.pid, "--background")
    program.step()
    until(lambda: "+0x" in manual.try_cli("export", capture["id"], "--format", "folded").stdout,
          "a stripped library on a stack")
    maps = Path(f"/proc/{manual.recorder('gfxmon-unwind')}/maps").read_text()
    assert "libdw" in maps and "debuginfod" not in maps


def test_the_window_adds_names_and_shows_them(desktop, manual, build):
    capture = Stripped(build).save(manual.directory / "game.gfxmon")
    open_window(desktop, manual, capture)
    desktop.press("Add names…")
    desktop.await_focus("Add names")
    desktop.press("Add names")
    desktop.find(f".*No debug file was found.*{build.id}.*")
    desktop.press(".*OK")
    desktop.await_focus("gfxmon")

    desktop.press("Add names…")
    desktop.await_focus("Add names")
    desktop.press("Choose…")
    desktop.await_focus("Folder with debug files")
    desktop.keys("ctrl+l")
    desktop.type(str(build.folder))
    until(lambda: desktop.find(".*(Open|Select)", "button").has("sensitive"), "the folder")
    desktop.keys("Return")
    desktop.find(str(build.folder))
    desktop.press("Add names")
    await_gone(desktop, ".*have only addresses.*")
    assert ("main", "nir_optimize", "mix") in names_in(capture)


def test_the_window_does_not_ask_to_link_a_library_of_the_system_anew(desktop, manual, build):
    stripped = Stripped(build, "driver")
    library = stripped.insert("modules", file="ntdll.dll", format="pe")
    function = stripped.insert("functions", name="ntdll.dll+0x1", module="ntdll.dll", role="system")
    stripped.insert("stacks", function=function, module=library, address=1)
    open_window(desktop, manual, stripped.save(manual.directory / "game.gfxmon"))
    desktop.press("Add names…")
    desktop.await_focus("Add names")
    desktop.press("Add names")
    desktop.find(f".*No debug file was found.*{build.id}.*")
