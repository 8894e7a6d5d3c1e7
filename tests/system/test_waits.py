"""Waits that Linux does not report as waits for a thread or a disk, under auto-detect alone."""
import pytest

from rig import on_fuse
from waiter import usual_chains

pytestmark = pytest.mark.alone


def test_a_spin_leads_to_the_worker_that_ended_it(rig):
    plants = ["pause_for_worker", "yield_for_worker", "poll_for_worker"]
    assert usual_chains(rig, plants) == {
        plant: (("lock", plant), ("cpu", "bake_lightmap")) for plant in plants}


def test_a_busy_worker_is_not_blamed_without_a_spin_that_it_ended(rig):
    plants = ["yield_beside_worker", "walk_list"]
    found = usual_chains(rig, plants)
    assert {plant: [function for _, function in found[plant]] for plant in plants} == {
        plant: [plant] for plant in plants}


def test_a_driver_that_spins_waits_and_one_that_works_does_not(rig):
    causes = {"yield_in_driver": "present", "pause_in_driver": "present", "work_in_driver": "cpu"}
    assert usual_chains(rig, list(causes)) == {
        plant: ((cause, plant),) for plant, cause in causes.items()}


def test_any_wait_for_a_slow_file_system_is_io(rig):
    plants = ["read_file", "map_file", "stat_file", "list_files"]
    env = {"SLOW_FILE": str(on_fuse(rig, "libEGL.so.1")), "SLOW_SERVER": str(rig.processes[-1].pid)}
    assert usual_chains(rig, plants, env) == {plant: (("io", plant),) for plant in plants}
