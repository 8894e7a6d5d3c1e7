"""Parsing, help, completion and the man page agree, since all follow the tables of commands."""
import re
from pathlib import Path

import pytest

MAN_PAGE = (Path(__file__).parents[2] / "docs/gfxmon.1.scd").read_text()


def options_in(paragraph):
    """The man page lists options on lines that begin with one tab and an option."""
    return set(re.findall(r"\*(-[-\w]+)\*", " ".join(re.findall(r"^\t\*-.*", paragraph, re.M))))


DESCRIPTION, COMMAND_SECTIONS = re.search(
    r"^# DESCRIPTION$(.*?)^# RECORDING$(.*?)^# NAMING A CAPTURE$", MAN_PAGE, re.M | re.S).groups()
DOCUMENTED = {name: options_in(body) | options_in(DESCRIPTION) for name, body in
              re.findall(r"^\*(\w+)\*.*\n((?:\t.*\n|\n)+)", COMMAND_SECTIONS, re.M)}


def completions(gfxmon, *words):
    lines = gfxmon.try_cli("completion", "words", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


def test_help_completion_and_the_man_page_name_the_same_commands(gfxmon):
    listed = re.findall(r"^  (\w+) ", gfxmon.try_cli("--help").stdout, re.M)
    assert "report" in listed
    assert listed == completions(gfxmon, "") == list(DOCUMENTED)


@pytest.mark.parametrize("command", DOCUMENTED)
def test_help_completion_and_the_man_page_name_the_same_options(gfxmon, command):
    result = gfxmon.try_cli(command, "--help")
    assert result.returncode == 0 and result.stdout.startswith(f"Usage: gfxmon {command} ")
    assert max(map(len, result.stdout.splitlines())) <= 80

    rows = re.findall(r"^  (?:(-\w), |    )(--[-\w]+)", result.stdout, re.M)
    names = [name for row in rows for name in row if name]
    assert sorted(names) == sorted(DOCUMENTED[command])
    assert completions(gfxmon, command, "--") == [name for _, name in rows]


@pytest.mark.parametrize("line, expected", [
    ("hotspots last --by", ["function", "module", "thread", "domain", "frame"]),
    ("compare --metric =", ["average", "p99", "stutters", "kernel-time"]),
    ("export last -o", [":files"]),
    ("import", [":files"]),
    ("auto", ["on", "off"]),
    ("completion", ["bash", "zsh", "fish"]),
    ("top -n", []),
    ("status", []),
    ("frobnicate", []),
])
def test_an_argument_is_completed_by_its_kind(gfxmon, line, expected):
    assert completions(gfxmon, *line.split(), "") == expected


@pytest.mark.parametrize("line, problem", [
    ("", "Usage: gfxmon COMMAND"),
    ("frobnicate", 'no command "frobnicate"'),
    ("attach", "attach needs PID|NAME"),
    ("attach 1 2", 'unexpected argument "2"'),
    ("attach 1 --duration", "--duration needs a value"),
    ("attach 1 --duration 0", "--duration takes seconds above 0"),
    ("attach 1 --duration 1,5", 'not "1,5"'),
    ("attach -5", "attach has no option -5"),
    ("ps --follow", "ps has no option --follow"),
    ("ps -f", "ps has no option -f"),
    ("ps --json=yes", "--json takes no value"),
    ("auto maybe", "auto takes on or off"),
    ("run", "run needs [--] PROGRAM"),
    ("run --env X true", "--env takes NAME=VALUE"),
    ("export last", "export needs --format"),
    ("export last --format pdf", "--format takes one of frames, kernels, "),
    ("report last --from 2 --to 1", "--to must be after --from"),
    ("report last --json --html -", "cannot share standard output"),
    ("compare a b --fail-if-slower nan", "--fail-if-slower takes a percentage"),
    ("hotspots last --frame -1", "--frame takes the number of a frame"),
    ("kernel k.cl -I @x", "--include takes a directory"),
    ("log --pid me", "--pid takes a process id"),
    ("top -n 0", "--count takes a whole number above 0"),
])
def test_wrong_usage_is_explained_and_exits_with_2(gfxmon, line, problem):
    result = gfxmon.try_cli(*line.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert problem in result.stderr and "--help" in result.stderr


@pytest.mark.parametrize("line", ["--json explain NO_TRAY", "explain --json NO_TRAY",
                                  "explain NO_TRAY --json", "explain --js -- NO_TRAY"])
def test_an_option_may_stand_anywhere(gfxmon, line):
    assert gfxmon.try_cli(*line.split()).stdout.startswith('{"code":"NO_TRAY"')


def test_what_follows_the_program_of_run_is_not_an_option_of_run(gfxmon):
    result = gfxmon.try_cli("run", "./missing", "--help")
    assert result.returncode == 1 and "PROGRAM_NOT_FOUND" in result.stderr
