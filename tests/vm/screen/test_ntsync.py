"""Wine's waits through /dev/ntsync, which only a recent Linux has."""
# in-guest: --icount
import subprocess

from waiter import usual_chains


def test_a_wait_for_an_event_is_a_sleep_or_leads_to_the_waker(rig):
    subprocess.run(["modprobe", "ntsync"], check=True)
    assert usual_chains(rig, ["time_out_on_event", "wait_for_event"]) == {
        "time_out_on_event": (("sleep", "time_out_on_event"),),
        "wait_for_event": (("lock", "wait_for_event"), ("cpu", "bake_lightmap"))}
