"""Frames on the drivers of current Mesa."""
import pytest

from rig import counts
from sid import RADV


@pytest.mark.parametrize("env, device", [({}, "llvmpipe"), (RADV, "RADV")], ids=["lvp", "radv"])
def test_vkcube_has_every_frame(manual, env, device):
    manual.env.update(env)
    with open(manual.directory / "errors", "w+") as errors:
        manual.start("gfxmon", "run", "--env", "GFXMON_SHIM_WAIT_MS=600000", "--", "vkcube",
                     "--wsi", "xcb", "--c", 100, stderr=errors).finish()
        errors.seek(0)
        assert device in errors.read().partition("Selected GPU")[2].splitlines()[0]
    assert counts(manual.json("report", "last")) == [("vulkan", 100)]
