"""Reads the links of the manual's pages, both in the source tree and where they are installed."""
import re
from collections import Counter
from pathlib import Path


def without_code_blocks(page: Path) -> str:
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def anchors(page: Path) -> set[str]:
    """The anchors of the page's headings, as GitHub and GitLab make them."""
    headings = re.findall(r"(?m)^#+ (.*)", without_code_blocks(page))
    counts = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{repeat}" if repeat else name
            for name, count in counts.items() for repeat in range(count)}


def links(page: Path) -> list[tuple[str, Path, str]]:
    """Each link or picture that is not on the web: as it is written, its file, and its anchor."""
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    found = []
    for target in re.findall(r"\]\((?!https?:)([^)]*)\)", prose):
        name, _, anchor = target.partition("#")
        found.append((target, (page.parent / (name or page.name)).resolve(), anchor))
    return found


def broken_links(page: Path, within: Path) -> list[str]:
    """The links whose file or anchor is missing, or that lead out of the folder `within`."""
    def resolves(file: Path, anchor: str) -> bool:
        is_inside = file == page.resolve() or file.is_relative_to(within.resolve())
        return is_inside and file.is_file() and (not anchor or anchor in anchors(file))

    return [target for target, file, anchor in links(page) if not resolves(file, anchor)]
