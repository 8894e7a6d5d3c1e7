"""`make install`, the units, and the packages. tests/vm/ runs them under systemd."""
import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from pages import broken_links
from rig import BUILD, LIBRARIES, NAME, PATIENCE, SOURCE, counts, until

CONFIG = "etc/gfxmon/gfxmond.conf"


def run(*command, **options):
    result = subprocess.run([str(word) for word in command], text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def make(*words):
    """Runs make without rebuilding the programs, since their build flags are not known here."""
    programs = [f"--assume-old={path}" for path in BUILD.glob("gfxmon*")]
    return run("make", "-s", "-C", SOURCE, f"BUILD={BUILD}", *programs, *words,
               env={"PATH": os.environ["PATH"]}, umask=0o077)


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*")
            if path.is_symlink() or not path.is_dir()}


def install(rig, prefix="/usr/local"):
    root = rig.directory / "root"
    make("install", f"DESTDIR={root}", f"PREFIX={prefix}")
    return root


def assert_records(rig, prefix):
    """Records vkcube with only the gfxmon that is installed below this prefix."""
    rig.env["PATH"] = f"{prefix}/bin:{prefix}/sbin:/usr/sbin:/usr/bin"
    rig.start_daemon()
    rig.cli("run", "--", "vkcube", "--c", 30, user="nobody")
    rig.cli("run", "--", "vkcube", "--c", 100, user="nobody")
    report = rig.json("report", "last", user="nobody")
    assert (report["name"], counts(report)) == ("vkcube", [("vulkan", 100)]) and report["samples"]
    assert report["surfaces"][0]["gpu_ms"]

    home = prefix / "libexec/gfxmon"
    assert Path(f"/proc/{rig.daemon.pid}/exe").resolve() == home / "gfxmond"
    assert rig.json("env", user="nobody")["INTEL_LIBITTNOTIFY64"] == str(home / "gfxmon-itt.so")
    until(lambda: "vkcube" in rig.try_cli("history", user="nobody").stdout, "the history")


@pytest.mark.alone
def test_the_installed_programs_record_a_real_one(fresh):
    assert_records(fresh, install(fresh) / "usr/local")


@pytest.mark.parametrize("prefix, policy, action", [
    ("/usr", "usr/share", "usr/share"), ("/usr/local", "etc", "usr/share"),
    ("/opt/gfxmon", "opt/gfxmon/share", "opt/gfxmon/share")])
def test_uninstall_takes_away_all_that_install_put(fresh, prefix, policy, action):
    root = install(fresh, prefix)
    assert {f"{policy}/dbus-1/system.d/{NAME}.conf", f"{prefix[1:]}/share/man/man8/gfxmond.8",
            f"{action}/polkit-1/actions/org.gfxmon.policy"} <= files(root)
    assert prefix.startswith("/usr") or files(root) == {
        f"opt/gfxmon/{path}" for path in files(root / "opt/gfxmon")}
    assert [path for path in root.rglob("*") if path.stat().st_mode & 0o026 != 0o004] == []

    make("uninstall", f"DESTDIR={root}", f"PREFIX={prefix}")
    assert files(root) == set() and list((root / prefix[1:]).rglob("gfxmon*")) == []
    assert not (root / "etc/gfxmon").exists()


def assert_has_the_manual(prefix):
    manual = prefix / "share/doc/gfxmon"
    expected = {name for name in files(SOURCE / "docs") if name.endswith((".md", ".png"))}
    assert "guides/stutters.png" in expected and expected | {"README.md"} <= files(manual)
    assert [link for page in manual.rglob("*.md") for link in broken_links(page, manual)] == []


def test_the_installed_manual_has_every_page_and_no_broken_link(fresh):
    assert_has_the_manual(install(fresh) / "usr/local")


def test_an_edited_configuration_outlasts_install_and_uninstall(fresh):
    root = install(fresh)
    (root / CONFIG).write_text("[Detect]\nAuto=no\n")
    install(fresh)
    make("uninstall", f"DESTDIR={root}")
    assert files(root) == {CONFIG} and (root / CONFIG).read_text() == "[Detect]\nAuto=no\n"


def test_the_service_compiles_without_the_desktops_libraries(fresh):
    for folder in (LIBRARIES / "pkgconfig", Path("/usr/share/pkgconfig")):
        for file in folder.iterdir():
            if not re.search("gtk|adwaita|notify", file.name):
                (fresh.directory / file.name).symlink_to(file)
    assert run("make", "-s", "-C", SOURCE, f"BUILD={fresh.directory}",
               fresh.directory / "objects/daemon/bus/server.o",
               env={"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": str(fresh.directory)}) == ""


def test_the_configuration_shows_every_setting_with_its_default(idle):
    text = (SOURCE / "systemd/gfxmond.conf").read_text()
    shown = re.findall(r"^#(\w+=.*)", text, re.M)
    assert shown == re.findall(r"^\w+=.*", (SOURCE / "docs/gfxmond.8.scd").read_text(), re.M)
    assert {line.partition("=")[0] for line in shown} == set(
        re.findall(r'^    \{"\w+", "(\w+)"', (SOURCE / "daemon/base/config.c").read_text(), re.M))
    idle.start_daemon(re.sub(r"^#(?=\w+=)", "", text, flags=re.M))
    assert idle.json("status")["auto"]


def test_the_units_and_desktop_entries_are_sound(fresh):
    prefix = fresh.directory / "prefix"
    make("install", f"PREFIX={prefix}")
    service = prefix / "lib/systemd/system/gfxmond.service"
    verify = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no"]
    assert run(*verify, service) == ""
    assert run(*verify, "--user", prefix / "lib/systemd/user/gfxmon-agent.service",
               env=fresh.env) == ""
    assert "error" not in run("desktop-file-validate", *prefix.rglob("*.desktop"))

    rating = run("systemd-analyze", "security", "--offline=true", service)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", rating)[1]) <= 3.0

    activation = (prefix / f"share/dbus-1/system-services/{NAME}.service").read_text()
    assert f"\nAlias={re.search('SystemdService=(.+)', activation)[1]}\n" in service.read_text()


def offer_service(rig, command):
    """Gives the rig a bus of its own that starts this command for the daemon's name."""
    (rig.directory / f"{NAME}.service").write_text(
        f"[D-BUS Service]\nName={NAME}\nExec={' '.join(map(str, command))}\n")
    (rig.directory / "bus.conf").write_text(
        f"<busconfig><include>{SOURCE}/tests/bus.conf</include>"
        f"<servicedir>{rig.directory}</servicedir></busconfig>")
    bus = rig.start("dbus-daemon", "--config-file", rig.directory / "bus.conf", "--nofork",
                    f"--address=unix:path={rig.directory}/starter", "--print-address",
                    stderr=subprocess.DEVNULL)
    rig.env["DBUS_SYSTEM_BUS_ADDRESS"] = bus.read_line().strip()


def test_run_starts_the_service_and_a_look_does_not(idle):
    offer_service(idle, [idle.bin / "gfxmond", *idle.daemon_command()[1:]])
    for words in ("list", "log", "about", "completion words attach x"):
        idle.try_cli(*words.split(), user="nobody")
    idle.refusal("DAEMON_NOT_RUNNING", "status")

    idle.cli("run", "draw-glx", "open", "frames=20", user="nobody")
    daemon = os.pidfd_open(idle.json("status")["pid"])
    try:
        report = idle.json("report", "last", user="nobody")
    finally:
        signal.pidfd_send_signal(daemon, signal.SIGTERM)
        select.select([daemon], [], [], PATIENCE)
        os.close(daemon)
    assert counts(report) == [("glx", 20)] and report["path"].startswith(str(idle.state))


def test_a_private_daemon_steps_in_for_a_service_that_does_not_start(fresh):
    offer_service(fresh, ["/bin/false"])
    assert "its service did not start" in fresh.refusal("DAEMON_NOT_RUNNING", "ps")
    fresh.cli("run", "draw-glx", "open", "frames=20")
    assert counts(fresh.json("report", "last")) == [("glx", 20)]


def package(name):
    path, = BUILD.glob(f"{name}_*.deb")
    return path


@pytest.mark.slow
def test_the_packages_are_clean_under_lintian():
    changes, = BUILD.glob("deb/*.changes")
    run("lintian", "--fail-on", "error,warning", "--allow-root", changes)


@pytest.mark.slow
@pytest.mark.alone
def test_the_package_records_and_needs_no_toolkit(fresh):
    depends = re.findall(r"(?:^|, )([\w.+-]+)",
                         run("dpkg-deb", "--field", package("gfxmon"), "Depends"))
    closure = run("apt-cache", "depends", "--recurse", "--important", *depends)
    assert "libsqlite3-0" in closure and not re.search(r"lib(gtk|adwaita|notify)", closure)

    run("dpkg-deb", "--extract", package("gfxmon"), fresh.directory / "root")
    assert_has_the_manual(fresh.directory / "root/usr")
    assert_records(fresh, fresh.directory / "root/usr")


@pytest.mark.slow
@pytest.mark.alone
def test_a_fresh_clone_installs_what_works_once_it_is_gone(fresh):
    clone, prefix = fresh.directory / "clone", fresh.directory / "prefix"
    run("git", "clone", "--quiet", "--upload-pack", "git -c safe.directory='*' upload-pack",
        f"file://{SOURCE}", clone)
    run("make", "-s", f"-j{os.cpu_count()}", "-C", clone, "install", f"PREFIX={prefix}",
        env={"PATH": os.environ["PATH"]})
    shutil.rmtree(clone)
    assert_records(fresh, prefix)
