"""The command line on a terminal: completion, colour, progress, and the locale."""
import os
import pty
import re
import select
import subprocess

import pytest

from rig import PATIENCE, until
from runs import wandering

SHELLS = {
    "bash": ("bash --norc --noprofile", 'PS1=READY; eval "$(gfxmon completion bash)"'),
    "zsh": ("zsh -f", 'PS1=READY; bindkey -e; autoload compinit; compinit -u -D; '
                      'eval "$(gfxmon completion zsh)"'),
    "fish": ("fish --no-config --private",
             "function fish_prompt; echo READY; end; gfxmon completion fish | source"),
}


class Terminal:
    def __init__(self, rig, *command, **env):
        self.master, line = pty.openpty()
        self.screen = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", *map(str, command)], stdin=line, stdout=line,
            stderr=line, cwd=rig.home(),
            env={**rig.env, "HOME": str(rig.home()), "TERM": "xterm", **env})
        rig.processes.append(self.process)
        os.close(line)

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        os.close(self.master)

    def read(self):
        """False once the terminal has hung up."""
        try:
            if select.select([self.master], [], [], 0.1)[0]:
                self.screen += os.read(self.master, 65536)
            return True
        except OSError:
            return False

    def await_text(self, pattern):
        until(lambda: self.read() and re.search(pattern, self.screen), pattern)

    def finish(self):
        until(lambda: not self.read(), "the end")
        assert self.process.wait(PATIENCE) == 0, self.screen
        return self.screen.decode()

    def complete(self, typed):
        """The words that a shell makes of this and a Tab."""
        self.await_text(b"(?s)<done>.*READY")
        self.screen = b""
        os.write(self.master, f"{typed}\t done\x01printf '<%s>' \r".encode())
        self.await_text(b"<done>")
        return re.findall("<([^%<>]*)>", self.screen.decode())[:-1]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_options_values_captures_and_files(manual, runs, shell):
    manual.cli("name", runs.keep([10]), "boss $(touch pwned) fight")
    (manual.home() / "old-run.csv").touch()
    command, setup = SHELLS[shell]
    with Terminal(manual, *command.split()) as terminal:
        os.write(terminal.master, f"{setup}; printf '<%s>' done\r".encode())
        for typed, expected in (("hist", "history"), ("compare --fail", "--fail-if-slower"),
                                ("export last --format kern", "kernels"),
                                ("explain NO_HIS", "NO_HISTORY"), ("auto of", "off"),
                                ("report bos", "boss $(touch pwned) fight"),
                                ("import old-", "old-run.csv")):
            assert terminal.complete(f"gfxmon {typed}") == [
                "gfxmon", *typed.split()[:-1], expected]
    assert not (manual.home() / "pwned").exists()


def test_colour_is_only_on_a_terminal_and_never_with_no_color(gfxmon, runs):
    fast, slow = runs.add([10] * 200), runs.add([20] * 200)
    for words in (["report", fast], ["compare", fast, slow]):
        def shown(**env):
            with Terminal(gfxmon, "gfxmon", *words, **env) as terminal:
                return re.sub(r"\r[^\n]*\x1b\[K", "", terminal.finish()).replace("\r\n", "\n")

        plain, coloured = gfxmon.cli(*words, env={"TERM": "xterm"}), shown()
        assert "\x1b" not in plain and coloured != plain
        assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
        assert shown(NO_COLOR="1") == shown(TERM="dumb") == plain


def test_long_work_shows_a_bar_and_wipes_it(gfxmon, runs):
    """The export lasts until its pipe is read."""
    pipe = gfxmon.home() / "pipe"
    os.mkfifo(pipe)
    with Terminal(gfxmon, "gfxmon", "export", runs.add([10] * 5), "--format", "frames", "-o",
                  pipe) as terminal:
        terminal.await_text(rb"\rExporting \[[#.]+\] \d+ s")
        assert len(pipe.read_text().splitlines()) == 7
        assert terminal.finish().endswith("\r\x1b[K")


def test_no_output_depends_on_the_locale(manual, runs):
    subprocess.check_call(["localedef", "-i", "de_DE", "-f", "UTF-8", manual.directory / "de"])
    german = {"LOCPATH": str(manual.directory), "LC_ALL": "de"}
    assert manual.start("locale", "decimal_point", env=german).finish().lines == [","]

    first, second = (runs.keep(wandering(seed, ms=1.5)) for seed in (1, 2))
    for words in (["report", first, "--from", "0.5"], ["compare", first, second], ["list"],
                  ["history", "game"], ["export", first, "--format", "frames"]):
        for form in (words, [*words, "--json"]):
            assert manual.cli(*form, env=german) == manual.cli(*form, env={"LC_ALL": "C"})
