"""The manual holds together: its links, anchors and pictures resolve, and nothing is orphaned."""
import re
from pathlib import Path

import pytest

from pages import broken_links, links

ROOT = Path(__file__).parents[2]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))


def files_linked_from(*pages):
    return {file for page in pages for _, file, _ in links(page)}


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_links_only_to_what_the_manual_has(page):
    """The manual is installed without the source, so a link must not leave docs/."""
    assert broken_links(page, within=DOCS) == []


def test_each_kind_of_broken_link_is_found(tmp_path):
    docs = tmp_path.resolve() / "docs"
    docs.mkdir()
    (tmp_path / "source.c").touch()
    (docs / "other.md").write_text("# The `--json` flag, too\n## Same\n## Same\n```\n# Code\n```\n")
    (docs / "page.md").write_text(
        "# Top\n[a](other.md#the---json-flag-too) [b](other.md#same-1) [c](#top) `[d](code.md)`\n"
        "[e](https://example.org/) [on two\nlines](gone.md) ![f](gone.png) [g](other.md#code)\n"
        "[h](#gone) [i](../source.c)\n")
    assert broken_links(docs / "page.md", within=docs) == [
        "gone.md", "gone.png", "other.md#code", "#gone", "../source.c"]


def test_the_readme_lists_every_page():
    table = README.read_text().partition("\n## Manual\n")[2]
    listed = {ROOT / name for name in re.findall(r"\]\((docs/[^)#]+)\)", table)}
    assert listed == {*PAGES, *DOCS.glob("*.scd")}


def test_every_picture_is_shown():
    shown = {file for file in files_linked_from(README, *PAGES) if file.suffix == ".png"}
    assert shown and shown == set(DOCS.rglob("*.png"))


def test_the_pages_that_the_source_names_exist():
    sources = [path for top in ("agent", "bpf", "daemon", "include", "systemd")
               for path in (ROOT / top).rglob("*") if path.is_file()]
    named = {name for path in sources
             for name in re.findall(r"(?:\bdocs|@DOCDIR@)/([\w/-]+\.md)",
                                    path.read_text(errors="replace"))}
    assert named and {name for name in named if not (DOCS / name).exists()} == set()
