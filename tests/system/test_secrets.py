"""What people share has nothing of a program's arguments, environment or stack, and unless they
ask for it no other program, user name, home or value of a -D."""
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig import change, until

ARGUMENT, VARIABLE = "hunter2-in-argv", "tiger-in-environ"
ON_STACK = ARGUMENT[::-1]


def stack_of(pid):
    span, = (line.split()[0] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
             if line.endswith("[stack]"))
    start, end = (int(address, 16) for address in span.split("-"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(end - start)


def formats(rig):
    lines = rig.cli("completion", "words", "export", "--format", "").splitlines()
    return [line.split()[0] for line in lines]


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
    for name in formats(rig):
        if depth == "profile" or name != "folded-wall":
            shared[name] = rig.cli("export", "last", "--format", name)
    for words in ("report last --json", "report last --html -", "compare last last --html -",
                  "history --json", "log", "doctor --bundle -"):
        shared[words] = rig.cli(*words.split())
    assert len(shared) >= 15 and not any(found(text.encode()) for text in shared.values())

    rig.stop_daemon()
    files = [path for place in (rig.state, rig.logs) for path in place.rglob("*") if path.is_file()]
    assert Path(report["path"]) in files and not any(found(path.read_bytes()) for path in files)


ZELDA = {"HOME": "/srv/hyrule", "USER": "zelda"}
PRIVATE = ("hyrule", "zelda", "ganon", "impa", "midna", "Tingle", "triforce")
PLANTED = (" zelda /srv/hyrule/a /home/ganon/b /media/impa/c /run/media/midna/d "
           "C:\\Users\\Mr Tingle\\e -DKEY=triforce")

# These hold words of gfxmon's own, by which the rows are understood.
KEYWORDS = {"key", "kind", "role", "timing", "direction", "figure", "api", "code", "present_mode"}


def plant(path):
    """Adds private words to every other text of a capture, whatever tables it has by now."""
    with closing(sqlite3.connect(path)) as capture, capture:
        for table, column in capture.execute(
                "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c "
                "WHERE t.type = 'table' AND c.type = 'TEXT' AND t.name != 'counters'").fetchall():
            if column not in KEYWORDS:
                capture.execute(f"UPDATE {table} SET {column} = {column} || ?", [PLANTED])
        capture.execute("UPDATE info SET value = value || ? WHERE typeof(value) = 'text' AND "
                        "key NOT IN ('id', 'run', 'via', 'end_code')", [PLANTED])


def all_outputs(rig, capture, *options):
    commands = [f"export {capture} --format {name} {form}" for name in formats(rig)
                for form in ("", "--json")]
    commands += [f"report {capture} --html -", f"report {capture} --from 0.001 --html -",
                 f"compare {capture} {capture} --html -"]
    return {command: rig.cli(*command.split(), *options, env=ZELDA) for command in commands}


def assert_only_with_names(rig, capture, words):
    for command, text in all_outputs(rig, capture).items():
        assert [word for word in words if word in text] == [], command
    whole = "".join(all_outputs(rig, capture, "--with-names").values())
    assert [word for word in words if word not in whole] == []


@pytest.mark.parametrize("command", [
    "draw-egl open renderer plant=cpu,lock stall=60 every=20 play=90",
    "compute-opencl open scale=3 feed=2 fail=1 leak", "marks frames=40 tasks=5 counters=5"])
def test_no_page_or_export_has_a_user_a_home_or_a_defined_value(manual, command):
    path = manual.home() / "shared"
    manual.profile("-o", path, *command.split())
    change(path, "INSERT INTO moments SELECT value + 2000000, 'mark' FROM info "
                 "WHERE key = 'start_ns'; INSERT INTO minutes (kind, subject, scope, minute, count)"
                 " SELECT 'kernel', id, 0, 0, 1 FROM kernels")
    plant(path)
    manual.cli("name", path, "run of zelda")
    assert_only_with_names(manual, path, PRIVATE)
    assert "-DKEY=&lt;value&gt;" in manual.cli("report", path, "--html", "-")


def test_what_a_program_really_defines_is_left_out(manual):
    report, _ = manual.profile("compute-opencl", "open", "scale=1")
    assert_only_with_names(manual, report["id"], ["FACTOR=3"])
    assert 'options=\\"-DFACTOR=<value>\\", callback' in manual.cli(
        "export", "last", "--format", "chrome")


def test_no_page_or_export_names_a_rival_or_a_launcher(manual):
    shell = shutil.copy("/bin/sh", manual.directory / "my-launcher")
    report, _ = manual.profile(
        shell, "-c", "draw-glx open plant=scheduling stall=80 every=20 play=110; true")
    change(report["path"], "UPDATE rivals SET name = 'my-diary'")
    assert_only_with_names(manual, report["id"], ["my-diary", "my-launcher"])
    assert "while another program ran" in manual.cli("report", "last", "--html", "-")


def copy_of_game(rig, name):
    folder = rig.directory / "media/impa/games"
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copy(rig.bin / "draw-glx", folder / name)


def test_the_bundle_names_only_the_program_that_was_checked(rig):
    game = rig.start(copy_of_game(rig, "my-game"), "open", "frames=30", "wait").reach_wait()
    other = rig.start(copy_of_game(rig, "my-diary"), "open", "frames=33").finish()
    rig.await_code(other.pid, "PROGRAM_ENDED")
    rig.refusal("NAME_NOT_FOUND", "attach", "my-mail")
    rig.refusal("PROGRAM_NOT_FOUND", "run", "my-bank")
    others = ["impa", "my-diary", "my-mail", "my-bank"]

    def named(*words):
        text = rig.cli("doctor", *words, "--bundle", "-")
        assert "has 33 frames" in text and "NAME_NOT_FOUND" in text
        return [word for word in ("my-game", *others) if word in text]

    assert named() == []
    assert named(game.pid) == named("my-game") == ["my-game"]
    assert named("--with-names") == ["my-game", *others]


def test_no_bundle_has_the_path_of_a_program_that_is_left_alone(rig):
    path = copy_of_game(rig, "my-diary")
    program = rig.start(path, "open", "frames=30", "wait").reach_wait()
    rig.report(program)
    rig.cli("ignore", path)
    until(lambda: "IGNORED" in rig.codes(program.pid), "the end of the watch")

    # As version 0.1.0 wrote them.
    with open(rig.logs / "MonitorLog.txt", "a") as log:
        for code, name in ("AUTO_OFF", "my-bank"), ("IGNORED", "my-mail"):
            print("2026-01-02T10:00:00.000+00:00", "info", code, 77, f"/opt/{name}", "auto",
                  f"{name} fits", "Nothing.", sep="\t", file=log)
    for words in [], ["--with-names"], [program.pid], [program.pid, "--with-names"]:
        text = rig.cli("doctor", *words, "--bundle", "-")
        assert "AUTO_OFF (auto) pid 77\n" in text
        assert [name for name in ("my-diary", "my-bank", "my-mail") if name in text] == []


def test_debug_entries_do_not_crowd_a_failure_out_of_the_bundle(idle):
    idle.start_daemon("[Log]\nDebug=yes\n")
    idle.refusal("NAME_NOT_FOUND", "attach", "my-mail")
    for _ in range(4):
        idle.report(idle.draw("egl", "open frames=30").finish())
    assert len([entry for entry in idle.log() if entry["level"] == "debug"]) > 50

    text = idle.cli("doctor", "--with-names", "--bundle", "-")
    assert "NAME_NOT_FOUND" in text and "STATE_CHANGED" not in text and "DECISION_MADE" not in text


def test_the_system_report_has_no_home(fresh):
    manifest = fresh.home() / "broken.json"
    manifest.write_text("{")
    env = {"VK_ICD_FILENAMES": str(manifest)}
    assert "~/broken.json" in fresh.cli("about", env=env)
    assert str(manifest) in fresh.cli("about", "--with-names", env=env)
