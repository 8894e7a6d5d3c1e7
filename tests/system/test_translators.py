"""What the frames went through, and how history and compare notice a change of that."""
import re
import shutil

import pytest

from identified import identify, packaged, translators
from rig import LIBRARIES, change
from runs import Runs
from synthetic import Call, Capture, runs

GALLIUM = "libgallium-26.1.so"


def watch(rig, *command, **options):
    """A checkup lists the program's threads."""
    return identify(rig, *command, table="checkups", **options)


def test_a_program_that_draws_directly_has_none(rig):
    report = watch(rig, "vkcube")
    assert translators(report) == [] and "Through" not in rig.cli("report", "last")


def test_mangohud_and_gamescope_are_listed(rig):
    report = watch(rig, "vkcube", env={"MANGOHUD": "1", "GAMESCOPE_WAYLAND_DISPLAY": "none"})
    assert translators(report) == [("MangoHud", packaged("mangohud")), ("gamescope", None)]
    assert re.search(rf"Through +MangoHud {packaged('mangohud')}, gamescope\n",
                     rig.cli("report", "last"))


def test_zink_has_mesas_version(rig):
    report = watch(rig, "glxgears", env={"GALLIUM_DRIVER": "zink",
                                         "MESA_LOADER_DRIVER_OVERRIDE": "zink"})
    assert translators(report) == [("Zink", packaged("libgl1-mesa-dri:amd64"))]


def test_vkd3d_is_listed(rig):
    assert translators(watch(rig, "vkd3d-gears")) == [("vkd3d", packaged("libvkd3d1:amd64"))]


@pytest.mark.slow
def test_wines_own_direct3d_is_neither_dxvk_nor_used_by_being_loaded(rig, wine):
    report = watch(rig, "wine", rig.bin / "game.exe", 2000,
                   env={**wine, "LOAD_BEFORE": "d3d11.dll", "LOAD_AFTER": "d3d12.dll"})
    assert translators(report) == [("Wine", packaged("wine"))]


def test_proton_is_known_by_the_files_around_its_wine(rig):
    """A small library stands in for Wine's ntdll.so, so there is no version of Wine to find."""
    proton = rig.directory / "Proton 9.0 (Beta)"
    library = proton / "files/lib64/wine/x86_64-unix/ntdll.so"
    library.parent.mkdir(parents=True)
    library.write_bytes((LIBRARIES / "libutil.so.1").read_bytes() + b"wine-preloader\0")
    shutil.copy("/dev/null", proton / "proton")
    (proton / "version").write_text("1733400000 proton-9.0-4\n")
    (rig.directory / "ntdll.so").symlink_to(library)
    report = watch(rig, "glxgears", env={"LD_PRELOAD": str(rig.directory / "ntdll.so")})
    assert translators(report) == [("Proton", "9.0-4"), ("Wine", None)]


def loaded(*rows, threads=("game",)):
    """SQL for a capture with these rows of `translators`, and these threads."""
    return "".join(f"INSERT INTO translators VALUES {row};" for row in rows) + "".join(
        f"INSERT INTO threads VALUES ({900 + place}, 0, '{name}');"
        for place, name in enumerate(threads))


@pytest.mark.parametrize("threads, expected", [
    (["game"], ["Wine"]),
    (["dxvk-submit", "wined3d_cs"], ["Wine", "DXVK"]),
    (["vkd3d_fence", "vkd3d_queue"], ["Wine", "vkd3d-proton"]),
    (["wined3d_cs", "game.exe:zfq0"], ["Wine", "wined3d", "Zink"]),
])
def test_of_the_loaded_translators_those_count_that_work(rig, threads, expected):
    path = Runs(rig).add([10] * 50, loaded(
        ("Wine", "ntdll.so", "10.0"), ("DXVK", "d3d11.dll", "2.7"), ("Zink", GALLIUM, ""),
        ("vkd3d-proton", "d3d12core.dll", "3.0"), ("vkd3d", "wined3d.dll", "1.14"),
        ("wined3d", "wined3d.dll", ""), threads=threads))
    assert [name for name, _ in translators(rig.json("report", path))] == expected


def test_a_translator_on_a_stack_works_even_if_its_threads_have_no_names(rig):
    capture = Capture([10] * 50).change(loaded(("DXVK", "d3d9.dll", "1.10.3")))
    capture.add_activities("game", 10, runs(10, "main", Call("draw", "d3d9.dll", "driver")))
    report = rig.json("report", capture.save(rig.directory / "a.gfxmon"))
    assert translators(report) == [("DXVK", "1.10.3")]


def test_history_and_compare_count_translators_and_variables_as_changes(rig):
    history = Runs(rig)
    wine = [loaded(("Wine", "ntdll.so", version)) for version in ("9.0", "10.0")]
    ids = [history.keep([10] * 200, "DROP TABLE translators; PRAGMA user_version = 1"),
           history.keep([10] * 200, wine[0], variable__vblank_mode="0"),
           history.keep([12] * 200, wine[1], variable__vblank_mode="0"),
           history.keep([12] * 200, loaded())]

    assert rig.json("report", ids[0])["translators"] is None
    assert [[tuple(each.values()) for each in run["changes"]]
            for run in rig.json("history", "game")] == [
                [], [], [("translators", "Wine 9.0", "Wine 10.0")],
                [("translators", "Wine 10.0", "none"), ("variables", "vblank_mode=0", "none")]]
    assert "20% slower since the translators changed" in rig.cli("history", "game")
    assert [rig.json("compare", ids[first], ids[3])["differences"] for first in (0, 1)] == [
        [], ["translators", "variables"]]


def test_a_record_of_the_first_release_has_its_name_as_title_and_causes_no_change(rig):
    history = Runs(rig)
    rig.cli("rm", history.keep([10] * 200, loaded()))
    database, = rig.directory.rglob("history.db")
    change(database, "UPDATE runs SET record = json_remove(record, '$.title', "
                     "'$.setup.translators', '$.setup.variables')")
    history.keep([10] * 200, loaded(("Wine", "ntdll.so", "10.0")), title="A Game",
                 variable__vblank_mode="0")
    assert [(run["title"], run["changes"]) for run in rig.json("history", "a game")] == [
        ("game", []), ("A Game", [])]
