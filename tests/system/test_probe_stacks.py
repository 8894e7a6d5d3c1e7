"""A preempted probe must not share its stack with another thread's; see bpf/own-stack.h.

Few kernels show the fault, so this reads the programs themselves."""
import re
import subprocess

from rig import BUILD

TAIL_CALL = 12
OWN_FRAME_BYTES_MAX = 48


def functions(path):
    """The instructions of each function in a BPF object, by its section and name."""
    text = subprocess.check_output(["llvm-objdump-15", "-d", "--no-show-raw-insn", path],
                                   text=True)
    sections = re.split(r"Disassembly of section (\S+):", re.sub(r"\w+ <LBB\w+>:", "", text))
    for section, code in zip(sections[1::2], sections[2::2]):
        parts = re.split(r"^\w+ <(\w+)>:$", code, flags=re.M)
        yield from ((section, name, body) for name, body in zip(parts[1::2], parts[2::2]))


def frame_bytes(body):
    offsets = re.findall(r"r10 - (\w+)|= r10\n.*\+= -(\w+)", body)
    return max((int(direct or added, 0) for direct, added in offsets), default=0)


def test_every_uprobe_program_keeps_to_its_threads_stack():
    checked = []
    for path in BUILD.glob("objects/bpf/*.bpf.o"):
        found = list(functions(path))
        for section, name, body in found:
            if not re.match(r"u(ret)?probe", section):
                continue
            checked.append(name)
            calls = [int(number, 0) for number in re.findall(r"call (\w+)", body)]
            if TAIL_CALL not in calls:
                frames = {function: frame_bytes(code) for _, function, code in found}
                assert 0 < max(frames.values()) <= OWN_FRAME_BYTES_MAX, (name, frames)
    assert {"call_with_timer", "on_compute_return", "hold_device"} <= set(checked)
