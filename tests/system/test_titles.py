"""The title that people know a program by, and asking for a capture by it."""
import os
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

import identified
from fuzz.seeds.title import godot_pack, love_archive
from rig import some, stopped, until, with_mounts
from runs import Runs

STEPS = ["open", "frames=30", "wait"]
MANIFEST = '"AppState"\n{\n\t"appid"\t\t"620"\n\t"name"\t\t"Café \\"Noir\\" 2"\n' \
           '\t"UserConfig"\n\t{\n\t\t"name"\t\t"other"\n\t}\n}\n'


def identify(rig, *command, user=None, env=None):
    """Only a finished capture is sure to have its title."""
    path = identified.identify(rig, *command, user=user, env=env)["path"]
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as file:
        until(lambda: file.execute("SELECT 1 FROM info WHERE key = 'end_code'").fetchall(),
              "the capture's end")
    return rig.json("report", path, user=user)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def install(rig, path, tail=b""):
    """A program that draws, at this path below the rig's directory."""
    program = write(rig.directory / path, (rig.bin / "draw-glx").read_bytes() + tail)
    program.chmod(0o755)
    return program


def test_a_steam_game_has_the_name_in_its_librarys_manifest(rig):
    game = install(rig, "Library/steamapps/common/Noir/bin/noir.x86_64")
    write(rig.directory / "Library/steamapps/appmanifest_620.acf", MANIFEST)
    report = identify(rig, game, *STEPS, env={"SteamAppId": "620"}, user="nobody")
    assert (report["name"], report["title"]) == ("noir.x86_64", 'Café "Noir" 2')

    options = {"user": "nobody"}
    assert rig.json("report", 'CAFÉ "noir" 2', **options)["id"] == report["id"]
    assert 'Café "Noir" 2' in rig.cli("list", **options)
    assert 'Café "Noir" 2' in rig.cli("completion", "words", "report", "", **options).split("\n")


def test_steams_other_libraries_and_its_shortcuts_are_searched(rig):
    steam, shortcut = rig.home() / ".steam/steam", 0x9abcdef0
    write(steam / "steamapps/libraryfolders.vdf",
          f'"libraryfolders"\n{{\n"0"\n{{\n"path" "/gone"\n}}\n"1"\n{{\n"path" "{rig.directory}"\n')
    write(rig.directory / "steamapps/appmanifest_620.acf", MANIFEST)
    write(steam / "userdata/77/config/shortcuts.vdf", b"\0shortcuts\0" + b"".join(
        b"\0%d\0\2appid\0%s\1appname\0%s\0\x08" % (place, struct.pack("<I", shortcut + place), name)
        for place, name in enumerate([b"First", b"Second"])) + b"\x08\x08")

    assert [identify(rig, "draw-glx", *STEPS, env=env)["title"] for env in (
        {"SteamAppId": "620"}, {"SteamAppId": "621"},
        {"SteamGameId": str((shortcut + 1) << 32 | 0x02000000)})] == [
            'Café "Noir" 2', "draw-glx", "Second"]


@pytest.mark.parametrize("program, files, title", [
    ("u/Game.x86_64", {"u/Game_Data/app.info": "Studio\r\nDeep Sea\r\n"}, "Deep Sea"),
    ("e/Lyra/Binaries/Linux/Lyra-Linux-Shipping", {"e/Lyra/Content/Paks/a.pak": ""}, "Lyra"),
    ("r/lib/py3-linux-x86_64/tale", {"r/game/options.rpy": '\ufeff# config.name = "No"\n'
                                     'define config.name = _("A Tale")\n'}, "A Tale"),
    ("g/game.x86_64", {"g/game.pck": godot_pack("Three", 1)}, "Three"),
    ("g/game.x86_64", {"g/game.pck": godot_pack("Four", 2)}, "Four"),
    ("g/game", {"g/game.pck": godot_pack("Four\x1b[2J", 3)}, "Four\\x1b[2J"),
    ("g/game", {"g/game.pck": godot_pack("Cut", 2)[:-2]}, "game"),
    ("d/racer", {"home-root/.local/share/applications/org.example.Racer.desktop":
                 "[Desktop Entry]\nName[de]=Raser\nName=Road Racer\nExec=/opt/racer %U\n"
                 "[Desktop Action new]\nName=New\n"}, "Road Racer"),
    ("d/racer", {"home-root/.local/share/applications/mod.desktop":
                 "[Desktop Entry]\nName=A Mod\nExec=racer --mod\n"}, "racer"),
    ("x/tool", {"home-root/project.godot": 'config/name="Not Mine"\n'}, "tool"),
])
def test_the_files_around_a_program_tell_its_title(rig, program, files, title):
    for path, content in files.items():
        write(rig.directory / path, content)
    assert identify(rig, install(rig, program), *STEPS)["title"] == title


def test_a_game_at_the_end_of_its_executable_tells_its_title(rig):
    pack = godot_pack("Inside", 2, (rig.bin / "draw-glx").stat().st_size)
    love = love_archive("function love.conf(t) t.title = 'Fused' end")
    games = [install(rig, "one", pack + struct.pack("<Q", len(pack)) + b"GDPC"),
             install(rig, "two", love)]
    assert [identify(rig, game, *STEPS)["title"] for game in games] == ["Inside", "Fused"]


def test_files_are_read_inside_the_programs_own_root_and_with_its_rights(rig):
    game = install(rig, "game")
    (rig.directory / "game_Data").mkdir()
    inside = with_mounts(f"mount -t tmpfs none {rig.directory}/game_Data && "
                         f"printf 'Studio\\nBoxed' > {rig.directory}/game_Data/app.info")
    assert identify(rig, *inside, game, *STEPS)["title"] == "Boxed"

    write(rig.directory / "game_Data/app.info", "Studio\nSecret").chmod(0o600)
    assert identify(rig, game, *STEPS, user="nobody")["title"] == "game"


def hiding(folder):
    return with_mounts(f"mount -t tmpfs none {folder}")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize("name, target", [
    ("game_Data/app.info", "{}/hidden/app.info"),
    ("game_Data/app.info", "../hidden/app.info"),
    ("game_Data", "{}/hidden"),
    ("game_Data", "../" * 20 + "{}/hidden"),
    ("home-root/.steam/steam/steamapps/appmanifest_620.acf", "{}/hidden/app.info"),
])
def test_a_link_is_followed_but_not_to_a_file_that_is_hidden_from_the_program(rig, name, target):
    game = install(rig, "game")
    hidden = write(rig.directory / "hidden/app.info", '"name" "Private"\nPrivate\n').parent
    link(rig.directory / name, target.format(rig.directory))
    assert [identify(rig, *prefix, game, *STEPS, env={"SteamAppId": "620"})["title"]
            for prefix in ([], hiding(hidden))] == ["Private", "game"]


def test_steams_files_are_found_even_if_its_container_hides_them(rig):
    steam = write(rig.directory / "Steam/steamapps/appmanifest_620.acf", MANIFEST).parents[1]
    link(rig.home() / ".steam/steam", steam)
    assert identify(rig, *hiding(steam), "draw-glx", *STEPS,
                    env={"SteamAppId": "620"})["title"] == 'Café "Noir" 2'


def test_a_program_in_a_chroot_has_its_title(rig):
    game, root = install(rig, "game"), rig.directory / "root"
    write(rig.directory / "game_Data/app.info", "Studio\nJailed")
    root.mkdir()
    assert identify(rig, *with_mounts(f"mount --rbind / {root}"), "chroot", root, game,
                    *STEPS)["title"] == "Jailed"


def test_a_pipe_in_the_place_of_a_file_is_not_opened(rig):
    game, pipe = install(rig, "game"), rig.directory / "game.pck"
    os.mkfifo(pipe)
    writer = rig.start("sh", "-c", f"exec 3> {pipe}")
    assert identify(rig, game, *STEPS)["title"] == "game" and writer.poll() is None


def test_a_folder_that_hangs_costs_no_stacks(rig):
    source, mount = rig.directory / "source", rig.directory / "mount"
    source.mkdir()
    mount.mkdir()
    server = rig.start("bindfs", "-f", source, mount)
    until(mount.is_mount, "the mount")
    with stopped(server.pid):
        report = rig.report(rig.draw("egl", "open plant=sleep stall=60 every=25 play=130",
                                     env={"XDG_DATA_DIRS": f"{mount}/share"}).finish())
    assert report["title"] == report["name"]
    assert some(stutter for stutter in report["stutters"] if stutter["stack"])


def test_a_short_run_gets_its_title_from_among_many_desktop_files(rig):
    for place in range(1500):
        write(rig.home() / f".local/share/applications/{place}.desktop",
              f"[Desktop Entry]\nName=Brief\nExec={'other' if place else 'draw-glx'}\n")
    assert rig.profile("draw-glx", "open", "frames=2")[0]["title"] == "Brief"


def test_a_flatpak_gives_its_name_to_its_own_program_only(rig):
    box = rig.directory / "box"
    game = install(rig, "box/app/bin/game")
    write(box / "app/share/applications/org.example.Game.desktop", "[Desktop Entry]\nName=Boxed\n")
    sandbox = ["bwrap", "--bind", box / "app", "/app"] + [
        word for folder in ("/usr", "/bin", "/lib", "/lib64", "/etc", "/tmp", "/dev", "/proc")
        for word in ("--dev-bind", folder, folder)]
    assert [identify(rig, *sandbox, "--die-with-parent", program, *STEPS,
                     env={"FLATPAK_ID": "org.example.Game"})["title"]
            for program in ("/app/bin/game", game)] == ["Boxed", "game"]


def test_two_projects_of_one_godot_have_their_own_titles_and_histories(rig):
    for folder, title in (("a", "Cube Quest"), ("b", "Über Ball")):
        write(rig.home() / folder / "project.godot", "config_version=4\n[application]\n"
              f'config/name="{title}"\nrun/main_scene="res://main.tscn"\n'
              '[display]\nwindow/size/width=64\nwindow/size/height=64\n')
        write(rig.home() / folder / "main.tscn",
              '[gd_scene format=2]\n[node name="n" type="Node"]\n')
        report = identify(rig, "godot3-runner", "--path", folder, "--audio-driver", "Dummy",
                          "--video-driver", "GLES2")
        assert (report["name"], report["title"]) == ("godot3-runner", title)

    assert [(run["title"], run["program"]) for run in rig.json("history", "cube quest")] == [
        ("Cube Quest", str(rig.home() / "a"))]
    assert len(rig.json("history", "über ball")) == 1


def test_a_love_game_has_the_title_of_its_window_or_else_of_its_file(rig):
    quiet = "t.modules.audio = false\nt.window.width = 64\nt.window.height = 64\nend"
    named = write(rig.home() / "pong.love", love_archive(
        "function love.conf(t)\n-- t.window.title = 'Old'\nt.window.title = \"Pong Deluxe\"\n"
        + quiet))
    plain = write(rig.home() / "snake.love", love_archive(f"function love.conf(t)\n{quiet}"))
    shutil.unpack_archive(named, rig.home() / "source", "zip")
    assert [identify(rig, "love", game)["title"] for game in (named, plain, "source")] == [
        "Pong Deluxe", "snake", "Pong Deluxe"]


def test_a_title_stands_for_its_newest_capture_unless_two_programs_have_it(rig):
    runs = Runs(rig)
    ids = [runs.keep([10] * 50, title="Pong", executable="/opt/a/game") for _ in range(2)]
    assert rig.json("report", "pONG")["id"] == ids[1]
    assert "A: Pong, " in rig.cli("compare", ids[0], "pong")

    other = runs.keep([10] * 50, title="PONG", executable="/opt/b/game")
    assert f"{other} is of /opt/b/game, and {ids[1]} of /opt/a/game" in rig.refusal(
        "CAPTURE_AMBIGUOUS", "report", "pong")
    assert "Pong (/opt/a/game)" in rig.cli("history", "pong")
