"""Whether the daemon sees every CPU. Only tests/vm/ takes real ones offline."""
import json
from pathlib import Path

from rig import with_mounts

ONLINE = "/sys/devices/system/cpu/online"


def cpus_check(rig):
    checks = json.loads(rig.try_cli("doctor", "--json").stdout)
    return next(check for check in checks if check["check"] == "cpus")


def test_doctor_names_the_cpus_that_the_daemon_does_not_see(idle):
    online, cpus = idle.directory / "online", Path(ONLINE).read_text().strip()
    online.write_text(f"{cpus}\n")
    idle.start_daemon(prefix=with_mounts(f"mount --bind {online} {ONLINE}"))
    assert cpus_check(idle)["status"] == "ok"

    new = 9000
    online.write_text(f"{cpus},{new}-{new + 1},{new + 3}\n")
    check = cpus_check(idle)
    assert (check["status"], check["code"]) == ("failed", "CPU_NOT_COVERED")
    assert check["message"].endswith(f": CPU {new}, CPU {new + 1}, CPU {new + 3}.")
