"""The captures that the unwinder would write of a stripped Windows program."""
from collections.abc import Iterable

from synthetic import Capture, at


def sampled_at(addresses: Iterable[int], build_id: str,
               starts: dict[int, int] | None = None) -> Capture:
    """A capture with a sample at each address, whose function begins there or as `starts` says."""
    capture = Capture([10] * 100)
    capture.insert("modules", file="game.exe", format="pe", build_id=build_id, pdb="game.pdb")
    for place, address in enumerate(addresses):
        name = f"game.exe+{(starts or {}).get(address, address):#x}"
        function = capture.insert("functions", name=name, module="game.exe", role="own")
        stack = capture.insert("stacks", function=function, module=1, address=address)
        capture.insert("samples", time_ns=at(1 + place), tid=capture.thread("game"), stack=stack,
                       reading=0, counter=0)
    return capture
