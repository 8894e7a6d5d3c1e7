"""Shader compiles in the stripped drivers of current Mesa, and their other work, which is none."""
import pytest

from compiles import assert_only_compiles_are_called_so, play
from engine import usual
from sid import RADEONSI, RADV, ZINK

PIPELINES = ["graphics", "compute", "library", "rays", "objects", "commands", "descriptors"]

# On drm-shim, Zink crashes in many draws if it may reorder commands, with or without gfxmon.
ZINK_IN_ORDER = {**ZINK, "ZINK_DEBUG": "noreorder"}


@pytest.mark.parametrize("env", [RADV, {}], ids=["radv", "lavapipe"])
def test_each_sort_of_pipeline_is_a_compile(rig, env):
    found = play(rig, "pipelines", PIPELINES, env, 3)
    assert_only_compiles_are_called_so(found)
    assert usual(found["rays"], lambda each: each["function"]) == "compile_rays"
    assert usual(found["rays"], lambda each: "vkCreateRayTracingPipelinesKHR" in each["stack"])


# radeonsi needs no new shader for an alpha test.
@pytest.mark.parametrize("env, stalls",
                         [(RADEONSI, []), (ZINK_IN_ORDER, ["variant"]), ({}, ["variant"])],
                         ids=["radeonsi", "zink", "llvmpipe"])
def test_opengl_compiles_at_the_link_at_the_draw_and_on_other_threads(rig, env, stalls):
    assert_only_compiles_are_called_so(
        play(rig, "gl-programs", ["link", "fixed", *stalls, "draws", "uploads"], env, 3))
