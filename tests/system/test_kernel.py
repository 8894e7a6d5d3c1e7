"""gfxmon kernel, which needs no daemon, no root and no GPU."""
import re
import shutil
import subprocess

import pytest

from rig import BUILD, Rig

KERNELS = """\
// define for offline analysis
#define percentage 0.15f

__kernel void scale(__global float *a) {
    a[get_global_id(0)] = sin(a[get_global_id(0)]) * percentage;
}

__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void tile(__global float *a, int n) {
    __local float shared[8192];
    float own[100];

    for (int i = 0; i < n; i++) {
        own[i % 100] = a[i];
        shared[get_local_id(0) + i] = a[2 * i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_local_id(0)] = shared[n] + own[n];
}

__kernel void hungry(__global float16 *a, int n) {
    float16 v[7];

    for (int i = 0; i < 7; i++)
        v[i] = a[get_global_id(0) + i];
    for (int j = 0; j < n; j++)
        for (int i = 0; i < 7; i++)
            v[i] = v[i] * v[(i + 1) % 7].sfedcba9876543210 + 1;
    for (int i = 0; i < 7; i++)
        a[get_global_id(0) + i] = v[i];
}
"""
LIMITS = {"scale": "none", "tile": "local-memory", "hungry": "vgprs"}
REMARKS = {"SGPRs": "sgprs", "VGPRs": "vgprs", "ScratchSize": "scratch_bytes",
           "Occupancy": "occupancy", "LDS Size": "local_bytes"}


@pytest.fixture
def bare(machine):
    with Rig(machine) as rig:
        yield rig


def write(rig, text, name="k.cl"):
    path = rig.directory / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def analyse(rig, path, *options, target="gfx906", **more):
    kernels = rig.json("kernel", path, "--target", target, *options, user="nobody", **more)
    return {kernel["name"]: kernel for kernel in kernels}


@pytest.mark.parametrize("target", ["gfx803", "gfx906", "gfx90a", "gfx1010", "gfx1030"])
def test_the_figures_are_the_compilers_own(bare, target):
    path = write(bare, KERNELS)
    remarks = subprocess.run(
        ["clang-15", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-O3", "-c", "-o",
         bare.directory / "k.o", "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
         "-Rpass-analysis=kernel-resource-usage", path], check=True, capture_output=True, text=True)
    kernels = analyse(bare, path, target=target)
    parts = remarks.stderr.split("Function Name: ")[1:]

    assert [part.split()[0] for part in parts] == list(kernels) == list(LIMITS)
    for part, kernel in zip(parts, kernels.values()):
        assert {key: kernel[key] for key in REMARKS.values()} == {
            key: int(re.search(rf" {words}( \[.*?\])?: (\d+)", part)[2])
            for words, key in REMARKS.items()}
        assert kernel["limited_by"] == LIMITS[kernel["name"]]
        assert kernel["issue_cycles"] >= kernel["instructions"]["total"] and not kernel["guessed"]
    assert kernels["scale"]["scratch_bytes"] == 0


def test_the_mix_has_each_instruction_that_a_disassembler_finds(bare):
    tile = analyse(bare, write(bare, KERNELS), "--assembly", "--ir")["tile"]
    subprocess.run(["llvm-mc-15", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-filetype=obj",
                    "-o", bare.directory / "k.o"], input=tile["assembly"], text=True, check=True)
    mnemonics = re.findall(r"^\t(\w+)", subprocess.check_output(
        ["llvm-objdump-15", "-d", "--mcpu=gfx906", bare.directory / "k.o"], text=True), re.M)

    mix = tile["instructions"]
    assert mix.pop("total") == sum(mix.values()) == len(mnemonics)
    assert mix["local"] == sum(each.startswith("ds_") for each in mnemonics) > 0
    assert mix["vector"] == sum(each.startswith("v_") for each in mnemonics)
    assert re.fullmatch(r"define [^\n]* @tile\(.*\n}\n", tile["ir"], re.S)
    assert "@scale" not in tile["ir"]


def test_targets_stand_side_by_side(bare):
    path = write(bare, KERNELS)
    text = bare.cli("kernel", path, "--target", "GFX906, gfx1030", "--target", "gfx906",
                    "--assembly", "--ir")
    assert re.search(r"^tile +gfx906 +gfx1030\n(  .*\n)*  Local memory, bytes +32768 +32768\n",
                     text, re.M)
    assert "leaves out memory stalls" in text
    assert "\nAssembly for gfx1030:\n" in text and "\nIR for gfx906:\n" in text

    usual = bare.try_cli("kernel", "--json", path)
    assert (usual.stderr, set(re.findall('"target":"(.*?)"', usual.stdout))) == \
        ("", {"gfx906", "gfx1030"})


def test_macros_come_from_the_command_line_and_outlast_no_run(bare):
    (bare.directory / "my headers").mkdir()
    write(bare, "#define BYTES (SIZE * 4)\n", "my headers/size.h")
    path = write(bare, """#include "size.h"
        kernel void k(global char *a) { volatile local char t[BYTES]; t[a[0]] = 1; a[1] = t[a[2]]; }
        #if __OPENCL_C_VERSION__ == 200
        kernel void modern(void) {}
        #endif""")
    headers = "-I", bare.directory / "my headers"

    assert analyse(bare, path, *headers, "-D", "SIZE=(1 + 24)")["k"]["local_bytes"] == 100
    assert list(analyse(bare, path, *headers, "-DSIZE", "--build-option=-cl-std=CL2.0")) == \
        ["k", "modern"]
    assert re.search(r"k.cl:2:\d+: error: .*'SIZE'",
                     bare.refusal("COMPILE_FAILED", "kernel", path, *headers))

    analyse(bare, write(bare, KERNELS))
    assert "'percentage'" in bare.refusal("COMPILE_FAILED", "kernel", write(
        bare, "kernel void k(global float *a) { for (int i = 0; i < 9; i++) a[i] = percentage; }"))


def test_a_file_as_editors_save_it_and_with_any_name(bare):
    clean = analyse(bare, write(bare, KERNELS))
    for name, text in (("@a.cl", "\ufeff" + KERNELS.replace("\n", "\r\n")),
                       ("-o b", KERNELS.encode().replace(b"offline", b"d\xe9j\xe0").strip())):
        shutil.move(write(bare, text), bare.home() / name)
        assert bare.json("kernel", "--target", "gfx906", "--", name) == list(clean.values())
    assert "UTF-16" in bare.refusal("COMPILE_FAILED", "kernel",
                                    write(bare, KERNELS.encode("utf-16")))


def test_the_compilers_messages_come_once_and_stay_text(bare):
    result = bare.try_cli("kernel", write(bare, b"#warning \x1b[2J\nkernel void k(void) {}\n"))
    assert (result.returncode, result.stderr.count("k.cl:1:2: warning")) == (0, 1)
    assert "\x1b" not in result.stderr


def test_a_call_to_an_undefined_function_marks_the_figures_as_guessed(bare):
    path = write(bare, "float f(float); kernel void k(global float *a) { *a = f(*a); }")
    assert analyse(bare, path)["k"]["guessed"]
    assert "the compiler's guess" in bare.cli("kernel", path)


def test_each_refusal_names_its_cause(bare):
    path = write(bare, KERNELS)
    assert "gfx1030" in bare.refusal("UNKNOWN_TARGET", "kernel", path, "--target", "gfx77")
    bare.refusal("UNKNOWN_TARGET", "kernel", path, "--target", "radeon")
    bare.refusal("NO_KERNELS", "kernel", write(bare, "int f(void) { return 1; }", "none.cl"))
    bare.refusal("SOURCE_UNREADABLE", "kernel", "missing.cl")
    bare.refusal("SOURCE_UNREADABLE", "kernel", bare.directory)
    assert "16 MiB" in bare.refusal("SOURCE_UNREADABLE", "kernel",
                                    write(bare, b" " * (2 ** 24 + 1), "large.cl"))
    for option in ["-D", ""], ["-D", "=1"], ["-I", "@x"], ["--build-option=-o"], ["--target", ","]:
        assert bare.try_cli("kernel", path, *option).returncode == 2


def test_a_missing_tool_is_named_with_its_package(bare):
    path = write(bare, KERNELS)
    for package, options, env in (("clang-15", [], {"PATH": str(bare.bin)}),
                                  ("rocm-device-libs", [], {"ROCM_PATH": str(bare.directory)}),
                                  ("nvidia-cuda-toolkit", ["--target", "sm_86"], {})):
        assert f"from the package {package}" in bare.refusal("COMPILER_MISSING", "kernel", path,
                                                             *options, env=env)

    (bare.directory / "clang-15").symlink_to(shutil.which("clang-15"))
    result = bare.try_cli("kernel", "--json", path,
                          env={"GFXMON_CLANG": str(bare.directory / "clang-15")})
    assert (result.returncode, result.stderr.count("from the package llvm-15")) == (0, 1)
    assert '"issue_cycles":null' in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("target, warps", [("sm_75", 16), ("sm_86", 24), ("sm_90", 48)])
def test_nvidias_figures_are_those_of_ptxas(bare, target, warps):
    shutil.copy(BUILD / "cuda/bin/ptxas", bare.directory)
    kernels = analyse(bare, write(bare, KERNELS), "--assembly", target=target,
                      env={"PATH": f"{bare.directory}:{bare.env['PATH']}"})

    assert {name: kernel["limited_by"] for name, kernel in kernels.items()} == LIMITS
    assert (kernels["tile"]["local_bytes"], kernels["tile"]["occupancy"]) == (32768, warps)
    for kernel in kernels.values():
        ptx = write(bare, ".version 7.0\n.target sm_50, texmode_independent\n.address_size 64\n" +
                    kernel["assembly"], "k.ptx")
        report = subprocess.check_output(
            [bare.directory / "ptxas", "-v", f"-arch={target}", "-o", bare.directory / "k.o", ptx],
            stderr=subprocess.STDOUT, text=True)
        assert f"Used {kernel['vgprs']} registers" in report
        assert f" {kernel['scratch_bytes']} bytes stack frame" in report
        assert kernel["instructions"]["total"] == \
            len(re.findall(r"^\t[a-z@].*;$", kernel["assembly"], re.M))
