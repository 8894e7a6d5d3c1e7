"""pack.py ARCHIVE FILE...: packs the hardware test with these built files, for another machine.

A GPU's driver is built for its machine's C library and needs that machine's versions of the other
libraries, so what the archive brings depends on whether a program loads a driver:

  bin/         gfxmon and the workloads. They use the machine's glibc, because they load drivers.
  lib/gfxmon/  The libraries of gfxmon's own programs, which find them through their RUNPATH. A
               variable would not reach the daemon's helpers, and would reach the drivers.
  lib/spare/   The loaders, and what the workloads link. Each is used only if the machine lacks it.
  runtime/     Python and dbus-daemon. They load no driver, and so can have a glibc of their own.
"""
from __future__ import annotations

import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path
from typing import Iterable

HERE = Path(__file__).resolve().parent
SIZE_LIMIT = 60_000_000

DYNAMIC_LINKER = Path("/lib64/ld-linux-x86-64.so.2")
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so")

# The workloads load these by name. NVIDIA's drivers need libXext even without a display.
LOADERS = ("libGLX.so.0", "libEGL.so.1", "libGLESv2.so.2", "libvulkan.so.1", "libXext.so.6")

RUNTIME_WRAPPER = f"""#!/bin/sh
runtime=$(dirname "$0")/..
exec "$runtime/lib/{DYNAMIC_LINKER.name}" --library-path "$runtime/lib" \\
    "$runtime/libexec/${{0##*/}}" "$@"
"""


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True, cwd=HERE)


def libraries_of(files: Iterable[Path], with_glibc: bool = False) -> set[Path]:
    """All that the dynamic linker would load for these files."""
    paths = re.findall(r"=> (/.*) \(", output_of("ldd", *files))
    return {Path(path) for path in paths if with_glibc or not GLIBC.match(Path(path).name)}


def installed_library(name: str) -> Path:
    path = Path(output_of("cc", f"-print-file-name={name}").strip())
    if not path.is_absolute():
        sys.exit(f"{name} is not installed")
    return path


class Archive:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.from_system: set[Path] = set()

    def add(self, folder: str, files: Iterable[Path], from_system: bool = True) -> list[Path]:
        (self.top / folder).mkdir(parents=True, exist_ok=True)
        files = list(files)
        self.from_system.update(file.resolve() for file in files if from_system)
        return [Path(shutil.copy(file, self.top / folder)) for file in files]

    def add_gfxmon(self, programs: list[Path]) -> None:
        """The shims are loaded into other programs, and need only glibc."""
        for library in self.add("lib/gfxmon", libraries_of(programs)):
            output_of("patchelf", "--set-rpath", "$ORIGIN", library)
        for program in self.add("bin", programs, from_system=False):
            output_of("strip", "--strip-debug", program)
            if program.suffix != ".so":
                output_of("patchelf", "--set-rpath", "$ORIGIN/../lib/gfxmon", program)

    def add_workloads(self, programs: list[Path]) -> None:
        loaders = [installed_library(name) for name in LOADERS]
        self.add("bin", programs, from_system=False)
        self.add("lib/spare", {*loaders, *libraries_of(programs + loaders)})

    def note_glibc_needed(self) -> str:
        files = [file for folder in ("bin", "lib/gfxmon", "lib/spare")
                 for file in (self.top / folder).iterdir()]
        minors = re.findall(r"\bGLIBC_2\.(\d+)", output_of("objdump", "-p", *files))
        version = f"2.{max(map(int, minors))}"
        (self.top / "glibc-needed").write_text(f"{version}\n")
        return version

    def add_runtime(self) -> None:
        """Of Python's compiled modules it takes only those that the test imports."""
        standard = Path(sysconfig.get_path("stdlib"))
        folder = f"runtime/lib/{standard.name}"
        shutil.copytree(standard, self.top / folder, ignore=shutil.ignore_patterns(
            "__pycache__", "*.so", "config-*", "*-packages", "test", "sitecustomize.py"))
        imported = output_of(sys.executable, "-ESBc", "import main, sys; print(*(getattr("
                             "module, '__file__', '') for module in sys.modules.values()))")
        modules = [Path(path) for path in imported.split() if path.endswith(".so")]
        self.add(f"{folder}/lib-dynload", modules)

        bus = Path(shutil.which("dbus-daemon") or sys.exit("dbus-daemon is not installed"))
        programs = {"python3": Path(sys.executable), "dbus-daemon": bus}
        self.add("runtime/lib", {DYNAMIC_LINKER, *libraries_of([*programs.values(), *modules],
                                                               with_glibc=True)})
        (self.top / "runtime/bin").mkdir()
        for name, copy in zip(programs, self.add("runtime/libexec", programs.values())):
            copy.rename(copy.with_name(name))
            (self.top / "runtime/bin" / name).write_text(RUNTIME_WRAPPER)
            (self.top / "runtime/bin" / name).chmod(0o755)

    def add_licences(self) -> None:
        """Debian's copyright files refer to the common licences."""
        shutil.copytree("/usr/share/common-licenses", self.top / "licences/common-licenses")
        shutil.copy(HERE / "../../systemd/debian/copyright", self.top / "licences/gfxmon")
        owners = output_of("dpkg-query", "--search",
                           *(f"*/{file.parent.name}/{file.name}" for file in self.from_system))
        for package in set(re.findall(r"^([^\s:,]+)(?::amd64)?: ", owners, re.MULTILINE)):
            shutil.copy(f"/usr/share/doc/{package}/copyright", self.top / "licences" / package)


def for_anyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The archive names no user, and does not depend on its maker's umask."""
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def main(path: Path, *built: Path) -> None:
    programs = [file for file in built if file.name != "commit"]
    own = [file for file in programs if file.name.startswith(("gfxmon", "read-gpu"))]
    with tempfile.TemporaryDirectory() as top:
        archive = Archive(Path(top))
        archive.add_gfxmon(own)
        archive.add_workloads([file for file in programs if file not in own])
        glibc = archive.note_glibc_needed()
        archive.add_runtime()
        archive.add_licences()
        archive.add("bin", set(built) - set(programs), from_system=False)
        archive.add("bin/vulkan/implicit_layer.d", [HERE / "../../daemon/shims/vulkan/gfxmon.json"],
                    from_system=False)
        archive.add(".", {HERE / "run", HERE / "../../docs/hardware.md", *HERE.glob("*.py")} -
                    {HERE / "pack.py"}, from_system=False)
        with tarfile.open(path, "w:gz", compresslevel=6) as file:
            file.add(top, path.name.removesuffix(".tar.gz"), filter=for_anyone)

    size = path.stat().st_size
    if size > SIZE_LIMIT:
        path.unlink()
        sys.exit(f"The archive took {size / 1e6:.0f} MB, and the limit is {SIZE_LIMIT / 1e6:.0f}.")
    print(f"{path.name}: {size / 1e6:.0f} MB, for x86-64 Linux with glibc {glibc} or later")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
