"""The fixtures of the tests that run inside the guest that has a screen."""
import pytest

import rig as rig_module
from displays import has_virgl
from rig import Rig

# Under emulation everything takes tens of times as long.
rig_module.PATIENCE = 400


@pytest.fixture(scope="session")
def machine():
    """The programs, and no display: a test starts one from displays.py."""
    with Rig(programs=("gfxmon", "gfxmond", "gfxmon-*")) as rig:
        rig.env["PATH"] += f":{rig_module.BUILD}/workloads"
        if has_virgl():
            del rig.env["LIBGL_ALWAYS_SOFTWARE"]
        else:
            rig.env["GALLIUM_DRIVER"] = "softpipe"  # Emulation makes llvmpipe's compiler very slow.
        yield rig


@pytest.fixture
def rig(machine):
    """A daemon with auto-detect on."""
    with Rig(machine) as rig:
        rig.start_bus()
        rig.start_daemon()
        yield rig
