"""Contended locks in real profiles, against the time that the program itself counted."""
import json

import pytest


@pytest.mark.alone
def test_native_locks_have_their_waiters_their_holders_and_the_time_that_was_waited(manual):
    output = manual.cli("run", "locker", "1500")
    counted = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    locks = {lock["function"]: lock for lock in manual.json("report", "last")["locks"]}

    assert next(iter(locks)) == "look_up"
    assert "wait_for_work" not in locks
    for waiter, holder in (("look_up", "rebuild_index"), ("read_settings", "save_settings")):
        assert locks[waiter]["holder_function"] == holder
        assert locks[waiter]["waited_ms"] == pytest.approx(counted[waiter], rel=0.2)
