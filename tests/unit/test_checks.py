"""The checks that the other tests rely on fail when they should."""
import ast

import pytest

from rig import SOURCE, assert_whole_or_marked, every, some

PRESENTS = [100, 200, 300, 400]


def test_an_empty_list_passes_no_check():
    assert [every(each) for each in ([], [1, 0], [1, "a"])] == [False, False, True]
    with pytest.raises(AssertionError):
        some(iter([]))


@pytest.mark.parametrize("recorded, gaps, started_late", [
    ([101, 201, 301, 401], [], False), ([101, 401], [(150, 350)], False), ([301, 401], [], True),
], ids=["whole", "with a gap", "late"])
def test_frames_that_are_there_or_marked_pass(recorded, gaps, started_late):
    assert_whole_or_marked(PRESENTS, recorded, gaps, started_late)


@pytest.mark.parametrize("recorded, gaps, started_late", [
    pytest.param([101, 201, 202, 301, 401], [(150, 350)], False, id="one too many"),
    pytest.param([101, 102, 301, 401], [(150, 250)], False, id="one twice and one not"),
    pytest.param([99, 101, 201, 301, 401], [], True, id="one before the first"),
    pytest.param([101, 301, 401], [], False, id="no gap"),
    pytest.param([101, 301, 401], [(310, 390)], False, id="a gap elsewhere"),
    pytest.param([101, 301, 401], [], True, id="a late start for a frame in the middle"),
    pytest.param([], [(0, 500)], True, id="no frame at all"),
])
def test_invented_and_silently_lost_frames_fail(recorded, gaps, started_late):
    with pytest.raises(AssertionError):
        assert_whole_or_marked(PRESENTS, recorded, gaps, started_late)


def test_no_test_calls_all():
    """hardware/ and fuzz/ hold programs, not tests."""
    files = [path for path in (SOURCE / "tests").rglob("*.py")
             if not {"hardware", "fuzz"} & set(path.relative_to(SOURCE).parts)]
    calls = [f"{path.name}:{node.lineno}" for path in some(files)
             for node in ast.walk(ast.parse(path.read_text()))
             if isinstance(node, ast.Name) and node.id == "all"]
    assert calls == [], "all() holds for an empty list: use every() of rig.py"
