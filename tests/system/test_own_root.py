"""The unwinder looks for debug files as the program sees them, and not as the host does."""
import shutil
import subprocess

import pytest

from rig import with_mounts


def seen_only_by(side, file):
    """Gives a prefix under which only the "host" or the "program" finds this file's content."""
    other = file.with_name("other")
    if side == "program":
        file.rename(other)
    file.touch()
    other.touch()
    return with_mounts(f"mount --bind {other} {file}")


def functions(rig, *command, **options):
    report, _ = rig.profile(*command, **options)
    return {name for stack in rig.folded(report["path"]) for name in stack.split(";")}


def split_plugin(rig, *options):
    """Gives a stripped library, and the debug file that it links to."""
    library, debug = rig.directory / "linked.so", rig.directory / "names.debug"
    for arguments in ([*options, rig.bin / "libplugin.so", library],
                      ["--only-keep-debug", library, debug],
                      ["--strip-all", f"--add-gnu-debuglink={debug}", library]):
        subprocess.run(["objcopy", *arguments], check=True)
    return library, debug


def plugin_is_named(rig, library, *prefix):
    names = functions(rig, "--", *prefix, "draw-glx", "open", "plant=plugin", "stall=150",
                      f"code={library}", "play=30")
    is_named = "physics::solver::step" in names
    assert is_named or [name for name in names if name.startswith("linked.so+0x")]
    return is_named


@pytest.mark.parametrize("side", ["host", "program"])
def test_a_debug_link_leads_to_the_programs_file(manual, side):
    library, debug = split_plugin(manual)
    assert plugin_is_named(manual, library, *seen_only_by(side, debug)) == (side == "program")


def test_without_a_build_id_the_checksum_must_match(manual):
    library, debug = split_plugin(manual, "--remove-section=.note.gnu.build-id")
    assert plugin_is_named(manual, library)
    debug.write_bytes(debug.read_bytes() + b"\0")
    assert not plugin_is_named(manual, library)


@pytest.mark.slow
@pytest.mark.parametrize("side, name", [("host", "game-pdb.exe+0x"), ("program", "find_paths")])
def test_a_pdb_is_the_programs_file(manual, wine, side, name):
    game = shutil.copy(manual.bin / "game-pdb.exe", manual.directory)
    pdb = shutil.copy(manual.bin / "game-pdb.pdb", manual.directory / "game-pdb.pdb")
    names = functions(manual, "--", *seen_only_by(side, pdb), "wine", game, "stalls", 1, env=wine)
    assert [each for each in names if each.startswith(name)]
    assert ("find_paths" in names) == (side == "program")
