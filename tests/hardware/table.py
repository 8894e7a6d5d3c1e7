"""Prints the results as Markdown, with nothing in it that names the user or the machine."""
from __future__ import annotations

import os
import pwd
import re
import socket
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Iterable, Mapping, Sequence

DETAIL_LENGTH = 400

# These names identify nobody, and are also ordinary words in a message.
COMMON_NAMES = {"", "root", "user", "localhost"}


@dataclass
class Row:
    api: str
    device: str
    check: str
    result: str = "skipped"
    detail: str = "the test was interrupted"
    remedy: str = "Run it again."


class Redactor:
    """Replaces the given folders, and the names and home folders of these users and this host."""

    def __init__(self, uids: Iterable[int], folders: Mapping[str, str]) -> None:
        host = socket.gethostname()
        names = dict.fromkeys((host, host.partition(".")[0]), "HOST")
        names.update((os.environ.get(key, ""), "USER") for key in ("USER", "LOGNAME", "SUDO_USER"))
        paths = {os.environ.get("HOME", ""): "~", **folders}
        for uid in uids:
            with suppress(KeyError):
                account = pwd.getpwuid(uid)
                names[account.pw_name] = "USER"
                paths[account.pw_dir] = "~"

        self.words = {**{name: names[name] for name in names.keys() - COMMON_NAMES},
                      **{path.rstrip("/"): paths[path] for path in paths if path.strip("/")}}
        choices = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        self.pattern = re.compile(rf"(?<![A-Za-z0-9])({choices})(?![A-Za-z0-9])|/home/[^/\s]+")

    def __call__(self, text: str) -> str:
        text = self.pattern.sub(lambda match: self.words.get(match[0], "~"), text)
        return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def align(lines: Sequence[Sequence[str]]) -> list[str]:
    """The last column is not padded, as one long message would make every line long."""
    widths = [max(len(line[column]) for line in lines) for column in range(len(lines[0]) - 1)]
    rule = ["-" * width for width in widths] + ["---"]
    return ["| " + " | ".join([*map(str.ljust, line, widths), line[-1]]) + " |"
            for line in (lines[0], rule, *lines[1:])]


def render(facts: Sequence[tuple[str, str]], rows: Sequence[Row], seconds: float,
           redact: Redactor) -> str:
    """A skipped row has the number of its remedy, as many rows usually share one."""
    remedies = list(dict.fromkeys(row.remedy for row in rows if row.result == "skipped"))
    cells = [["API", "Device", "Check", "Result", "Detail"]]
    for row in rows:
        detail = redact(row.detail)[:DETAIL_LENGTH].replace("|", "\\|")
        if row.result == "skipped":
            detail += f" ({remedies.index(row.remedy) + 1})"
        cells.append([row.api, redact(row.device), row.check, row.result, detail])

    counts = Counter(row.result for row in rows)
    parts = [[f"- {title}: {redact(text)}" for title, text in facts], align(cells)]
    if remedies:
        parts += [["To run the skipped rows:"],
                  [f"{number}. {redact(remedy)}" for number, remedy in enumerate(remedies, 1)]]
    parts.append([f"{counts['passed']} passed, {counts['failed']} failed, "
                  f"{counts['skipped']} skipped in {seconds:.0f} s"])
    return "\n\n".join("\n".join(part) for part in parts)
