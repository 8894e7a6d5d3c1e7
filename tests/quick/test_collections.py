"""The total of a runtime's garbage collections in a report."""
from synthetic import Capture, at


def collecting():
    """Ten seconds, with 3 collections of 100 ms in the first half and one of 200 ms later."""
    capture = Capture([10] * 1000, collections_measured=1)
    for ms, count, pause_ms in ((0, 0, 0), (1000, 1, 100), (2000, 2, 200), (7000, 1, 200)):
        capture.insert("collections", time_ns=at(ms), count=count, pause_ns=pause_ms * 10 ** 6)
    return capture


def test_every_form_of_the_report_has_the_total_and_its_share(gfxmon, tmp_path):
    path = collecting().save(tmp_path / "a.gfxmon")
    line = "4 collections paused the program for 500 ms, which is 5.0% of the time"
    assert gfxmon.json("report", path)["gc"] == {"collections": 4, "total_ms": 500, "percent": 5}
    assert line in gfxmon.cli("report", path)
    assert line in gfxmon.cli("export", path, "--format", "html")


def test_a_part_has_only_its_own_collections(gfxmon, tmp_path):
    path = collecting().save(tmp_path / "a.gfxmon")
    assert gfxmon.json("report", path, "--from", 5)["gc"] == {
        "collections": 1, "total_ms": 200, "percent": 4}
    assert gfxmon.json("report", path, "--from", 8)["gc"] == {
        "collections": 0, "total_ms": 0, "percent": 0}


def test_folded_collections_count(gfxmon, tmp_path):
    capture = collecting()
    capture.insert("minutes", kind="collections", subject=0, scope="", minute=0, count=2,
                   measured=6, total=5e8)
    assert gfxmon.json("report", capture.save(tmp_path / "a.gfxmon"))["gc"] == {
        "collections": 10, "total_ms": 1000, "percent": 10}


def test_what_was_not_measured_is_null(gfxmon, tmp_path):
    path = Capture([10] * 100).change("DROP TABLE collections").save(tmp_path / "a.gfxmon")
    assert gfxmon.json("report", path)["gc"] is None
    assert "Garbage" not in gfxmon.cli("report", path)
