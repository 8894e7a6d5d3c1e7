"""A stutter is named after the program's own code, whatever form that has and whatever it calls."""
import os
import shutil

import pytest

from engine import by_plant, chain, usual

IN_PLUGIN = "game::World<float>::tick"


def usual_chain(rig, plant, steps="", **options):
    program = rig.draw("egl", f"open {steps} plant={plant} stall=60 every=25 play=130",
                       **options).finish()
    return usual(by_plant(program, rig.report(program))[plant], lambda each: chain(each)[0])


def test_a_stall_in_an_overlay_is_named_after_its_caller(rig):
    overlay = shutil.copy(rig.bin / "libplugin.so", rig.directory / "gameoverlayrenderer.so")
    assert usual_chain(rig, "plugin", f"code={overlay}", env={"SLEEP": "1"}) == \
        ("sleep", "run_plugin")


def test_a_library_in_a_memfd_keeps_its_names(rig):
    with open(os.memfd_create("plugin"), "wb", buffering=0) as file:
        file.write((rig.bin / "libplugin.so").read_bytes())
        assert usual_chain(rig, "plugin", f"code=/proc/self/fd/{file.fileno()}",
                           pass_fds=[file.fileno()])[1] == IN_PLUGIN


def test_an_elf_file_that_is_called_dll_keeps_its_names(rig):
    library = shutil.copy(rig.bin / "libplugin.so", rig.directory / "physics.dll")
    assert usual_chain(rig, "plugin", f"code={library}")[1] == IN_PLUGIN


@pytest.mark.parametrize("env", [{}, {"IN_MEMFD": "1"}], ids=["anonymous", "memfd"])
def test_code_that_was_moved_to_other_memory_keeps_its_names(rig, env):
    env = {**env, "LD_PRELOAD": str(rig.bin / "libmove_code.so")}
    assert usual_chain(rig, "cpu", env=env)[1] == "find_paths"
