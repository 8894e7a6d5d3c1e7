"""What people share has nothing of a program's arguments, environment or stack."""
from pathlib import Path

import pytest

ARGUMENT, VARIABLE = "hunter2-in-argv", "tiger-in-environ"
ON_STACK = ARGUMENT[::-1]


def stack_of(pid):
    span, = (line.split()[0] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
             if line.endswith("[stack]"))
    start, end = (int(address, 16) for address in span.split("-"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(end - start)


def found(content):
    return [secret for secret in (ARGUMENT, VARIABLE, ON_STACK) if any(
        form in content for form in (secret.encode(), secret.encode().hex().encode()))]


@pytest.mark.parametrize("depth", ["watch", "profile"])
def test_no_secret_is_in_a_capture_export_or_bundle(rig, depth):
    command = f"draw-egl hold={ARGUMENT} open plant=cpu,lock stall=50 play=150 wait".split()
    program = rig.start(*["gfxmon", "run"] * (depth == "profile"), *command,
                        env={"TOKEN": VARIABLE}).reach_wait()
    pid, = rig.programs()
    assert found(stack_of(pid)) == [ARGUMENT, VARIABLE, ON_STACK]
    shared = {"bundle": rig.cli("doctor", pid, "--bundle", "-"), "metrics": rig.cli("metrics")}
    program.resume().finish()

    report = rig.json("report", "last")
    assert report["depth"] == depth and any(each["stack"] for each in report["stutters"])
    for line in rig.cli("completion", "words", "export", "--format", "").splitlines():
        shared[line] = rig.cli("export", "last", "--format", line.split()[0])
    for words in ("report last --json", "report last --html -", "compare last last --html -",
                  "history --json", "log", "doctor --bundle -"):
        shared[words] = rig.cli(*words.split())
    assert len(shared) >= 15 and not any(found(text.encode()) for text in shared.values())

    rig.stop_daemon()
    files = [path for place in (rig.state, rig.logs) for path in place.rglob("*") if path.is_file()]
    assert Path(report["path"]) in files and not any(found(path.read_bytes()) for path in files)
