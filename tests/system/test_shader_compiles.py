"""Shader compiles in this machine's Mesa. real/sid/test_compiles.py has the current drivers."""
import pytest

from compiles import assert_only_compiles_are_called_so, play

pytestmark = pytest.mark.alone


def test_pipelines_are_compiles_and_recording_commands_is_not(rig):
    assert_only_compiles_are_called_so(play(rig, "pipelines", ["compute", "commands"], {}, 3))


def test_a_new_state_at_a_draw_call_is_a_compile_and_drawing_is_not(rig):
    assert_only_compiles_are_called_so(play(rig, "gl-programs", ["fixed", "draws"], {}, 3))
