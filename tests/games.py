"""Real games that play by themselves on the rig, under auto-detect and without a network.

Each keeps its settings and its shader cache in the rig's home, so its first run on a rig compiles
every shader, and later runs find them in the cache. The windows are tiny, because llvmpipe draws.
"""
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rig import PATIENCE, SOURCE, Program, Rig, until

PROJECTS = SOURCE / "tests/real"
ENV = {"SDL_AUDIODRIVER": "dummy", "ALSOFT_DRIVERS": "null", "MESA_SHADER_CACHE_DISABLE": "false"}

# Minetest's client reaches its own server through the loopback device.
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


class Game(NamedTuple):
    name: str
    executable: str
    prepare: Callable[[Path], Sequence[object]]  # Writes settings into a home; gives the command.
    loading_frames: int = 60  # The game is playing once it has drawn this many.
    quit_command: bytes = b""  # The game reads this on its console. Without it, it gets SIGTERM.


def write_settings(file: Path, line: str, **settings: object) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(line.format(*setting) + "\n" for setting in settings.items()))
    return file


def openarena(home: Path) -> Sequence[object]:
    write_settings(home / ".openarena/baseoa/autoexec.cfg", 'set {} "{}"', r_fullscreen=0,
                   r_mode=-1, r_customwidth=160, r_customheight=120, r_vertexlight=1, r_picmip=2,
                   loop="set nextdemo vstr loop; demo demo088-test1")
    return ("/usr/games/openarena +set net_enabled 0 +set s_initsound 0 +set com_hunkMegs 256 "
            "+set timedemo 1 +vstr loop").split()


def neverball(home: Path) -> Sequence[object]:
    """With anisotropic filtering, llvmpipe can take seconds for a frame, which would dwarf all
    other lost time."""
    write_settings(home / ".neverball/neverballrc", "{} {}", fullscreen=0, width=320, height=240,
                   aniso=0)
    return ["/usr/games/neverball", "--replay", "/usr/share/games/neverball/gui/demo1.nbr"]


def minetest(home: Path) -> Sequence[object]:
    world = home / "world"
    shutil.rmtree(world, ignore_errors=True)
    shutil.copytree(PROJECTS / "minetest", world / "worldmods/flight")
    write_settings(world / "world.mt", "{} = {}", gameid="minetest", backend="sqlite3")
    config = write_settings(home / "minetest.conf", "{} = {}", screen_w=320, screen_h=240,
                            viewing_range=30, fixed_map_seed=1, enable_damage="false",
                            fps_max_unfocused=60, serverlist_url="", update_information_url="",
                            contentdb_url="")
    return ["/usr/games/minetest", "--go", "--name", "player", "--world", world, "--config", config]


def supertuxkart(home: Path) -> Sequence[object]:
    """In its profile mode, the computer drives every kart."""
    return ("/usr/games/supertuxkart --windowed --screensize=320x240 --no-sound --track=sandtrack "
            "--numkarts=4 --profile-laps=20 --disable-dynamic-lights --disable-addon-karts").split()


def supertux(home: Path) -> Sequence[object]:
    """Tux runs through a level behind the title screen."""
    return ("/usr/games/supertux2 --renderer opengl --window --geometry 320x240 --disable-sound "
            "--disable-music").split()


# ioquake3 shuts down inside its handler of SIGTERM, where it can deadlock.
OPENARENA = Game("openarena", "/usr/lib/ioquake3/ioquake3", openarena, 150, b"quit\n")
NEVERBALL = Game("neverball", "/usr/games/neverball", neverball)
MINETEST = Game("minetest", "/usr/games/minetest", minetest, 200)

# The rules of analysis were developed on these.
GAMES = (OPENARENA, NEVERBALL, MINETEST)

# These are held out: no rule may be changed to suit them, so that their scores say how well the
# rules carry over to other games.
SUPERTUXKART = Game("supertuxkart", "/usr/games/supertuxkart", supertuxkart)
SUPERTUX = Game("supertux", "/usr/games/supertux2", supertux)
HELD_OUT_GAMES = (SUPERTUXKART, SUPERTUX)

GODOT = Game("godot", "/usr/bin/godot3-runner", lambda home: [
    "godot3-runner", "--audio-driver", "Dummy", "--path",
    shutil.copytree(PROJECTS / "godot", home / "godot", dirs_exist_ok=True)])
LOVE = Game("love", "/usr/bin/love", lambda home: ["love", PROJECTS / "love"])

# SDL 2.26 crashes under a compositor that has no keyboard. These options give weston that of Xvfb.
WESTON_ON_X11 = ("--backend=x11-backend.so", "--use-pixman", "--width=320", "--height=240")
SDL_ON_WAYLAND = Game("sdl", "sdl-game", lambda _: ["env", "SDL_VIDEODRIVER=wayland", "sdl-game"])


def output_of(rig: Rig, game: Game) -> str:
    return (rig.directory / f"{game.name}.log").read_text(errors="replace")


def await_frames(rig: Rig, game: Game, program: Program, count: int) -> None:
    until(lambda: program.poll() is not None
          or rig.programs().get(program.pid, {}).get("frames", 0) >= count, f"{game.name}'s frames")
    assert program.returncode is None, output_of(rig, game)


@contextmanager
def started(rig: Rig, game: Game, prefix: Sequence[object] = ()) -> Iterator[Program]:
    """Starts the game, and ends it afterwards. Its capture is then `rig.report(program)`."""
    log = rig.directory / f"{game.name}.log"

    # Mesa takes the home from the account, and not from HOME.
    program = rig.start(*prefix, *OFFLINE, "sh", "-c", f'exec "$@" > {log} 2>&1', "sh",
                        *game.prepare(rig.home()), stderr=subprocess.DEVNULL,
                        env={**ENV, "XDG_CACHE_HOME": str(rig.home() / ".cache")})
    yield program
    if not game.quit_command:
        program.terminate()
    program.communicate(game.quit_command, PATIENCE)


@contextmanager
def playing(rig: Rig, game: Game, prefix: Sequence[object] = ()) -> Iterator[Program]:
    """This is like started(), but waits until the game has loaded."""
    with started(rig, game, prefix) as program:
        await_frames(rig, game, program, game.loading_frames)
        yield program
