"""Stutters of a Direct3D game, whose frames a translator presents on a thread of its own."""
import pytest

from engine import chain, links, usual
from sid import with_dxvk

pytestmark = pytest.mark.alone


@pytest.mark.parametrize("presenter", ["wined3d_cs", "dxvk-submit"])
def test_the_presenting_thread_leads_to_the_games_function(rig, wine, presenter):
    env = with_dxvk(wine) if presenter == "dxvk-submit" else wine
    rig.start("wine", rig.bin / "direct3d.exe", env=env).finish()
    stalls = [each for each in rig.json("report", "last")["stutters"] if each["lost_ms"] > 80]
    assert usual(stalls, lambda each: chain(each)[-1]) == ("sleep", "back_off")
    assert usual(stalls, lambda each: next(links(each))["thread"]) == presenter
