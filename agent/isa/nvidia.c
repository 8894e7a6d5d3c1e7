/* SPDX-License-Identifier: MIT */
/* For an NVIDIA target, clang compiles to PTX. ptxas then reports the registers and memory that
 * each kernel needs, from which the occupancy is calculated. */
#include <math.h>
#include <string.h>

#include "agent/isa/analysis.h"

#define LIBRARY "/usr/lib/clc/nvptx64--nvidiacl.bc"

/* A multiprocessor has four register files, and a warp's registers are allocated in fixed steps. */
#define WARP 32
#define FILES 4
#define FILE_REGISTERS 16384
#define REGISTER_STEP 256

/* The source does not say how large a work-group will be, so 256 work-items are assumed. */
#define GROUP_WARPS 8

static const MixRule rules[] = {
    {"@(bar|barrier|membar|fence)?(.*)", MIX_WAIT},
    {"@(bra|brx|call|ret|exit)?(.*)", MIX_BRANCH},
    {"@(ld|st|atom|red)*.shared*", MIX_LOCAL},
    {"@(ld|st).@(param|const)*", MIX_CONSTANT},
    {"@(ld|ldu|st|atom|red|tex|suld|sust).*", MIX_GLOBAL},
    {"*", MIX_VECTOR},
};

static void find_occupancy(KernelFigures *kernel, const char *target) {
    static const struct {
        const char *target;
        int warps, shared_kib, reserved_bytes, step_bytes;
    } processors[] = {
        {"sm_70", 64, 96, 0, 256},      {"sm_75", 32, 64, 0, 256},
        {"sm_80", 64, 164, 1024, 128},  {"sm_86", 48, 100, 1024, 128},
        {"sm_87", 48, 164, 1024, 128},  {"sm_89", 48, 100, 1024, 128},
        {"sm_90", 64, 228, 1024, 128},  {"sm_100", 64, 228, 1024, 128},
        {"sm_120", 48, 100, 1024, 128},
    };

    FOREACH_ARRAY (processor, processors, COUNT_OF(processors)) {
        if (strcmp(processor->target, target) != 0 || isnan(kernel->vgprs))
            continue;

        int registers = roundup(MAX((int)kernel->vgprs, 1) * WARP, REGISTER_STEP);
        int bytes = roundup(MAX((int)kernel->local_bytes + processor->reserved_bytes, 1),
                            processor->step_bytes);
        int by_registers = FILE_REGISTERS / registers * FILES / GROUP_WARPS * GROUP_WARPS;
        int by_memory = processor->shared_kib * 1024 / bytes * GROUP_WARPS;
        int warps = MIN(processor->warps, MIN(by_registers, by_memory));

        kernel->occupancy = warps;
        kernel->max_occupancy = processor->warps;
        kernel->limit = warps == processor->warps ? "none"
                        : warps == by_registers   ? "vgprs"
                                                  : "local-memory";
    }
}

static int read_ptx(Analysis *analysis) {
    FOREACH_LINE(line, analysis->assembly) {
        const char *name =
            line + (strncmp(line, ".visible ", strlen(".visible ")) ? 0 : strlen(".visible "));
        const char *body, *end;

        if (strncmp(name, ".entry ", strlen(".entry ")) != 0 || !(body = strstr(line, "\n{\n")) ||
            !(end = strstr(body, "\n}\n")))
            continue;
        name += strlen(".entry ");

        KernelFigures *kernel =
            analysis_add(analysis, name, strcspn(name, "(\n"), line, end + strlen("\n}\n") - line);
        if (!kernel)
            return -ENOMEM;
        kernel->mix = mix_count(kernel->assembly, rules);
        kernel->wave_size = WARP;
    }
    return 0;
}

/* Returns the number that precedes @words in @text, or @otherwise. */
static double number_before(const char *text, const char *words, double otherwise) {
    const char *at = strstr(text, words);

    while (at && at > text && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return at ? strtod(at, NULL) : otherwise;
}

static int read_report(KernelFigures *kernel, const char *report, const char *target) {
    _cleanup_(freep) char *heading = NULL, *part = NULL;

    if (asprintf(&heading, "Function properties for %s\n", kernel->name) < 0) {
        heading = NULL;
        return -ENOMEM;
    }

    /* The line with the registers is the last one about this kernel. */
    const char *start = strstr(report, heading), *used = start ? strstr(start, ": Used ") : NULL;
    if (!used)
        return 0;
    if (!(part = strndup(start, strchrnul(used, '\n') - start)))
        return -ENOMEM;

    kernel->vgprs = number_before(part, " registers", NAN);
    kernel->scratch_bytes = number_before(part, " bytes cumulative stack size",
                                          number_before(part, " bytes stack frame", NAN));
    kernel->spill_bytes = number_before(part, " bytes spill stores", NAN);
    kernel->local_bytes = number_before(part, " bytes smem", 0);
    find_occupancy(kernel, target);
    return 0;
}

/* With a NULL @ptx, this only tests whether ptxas knows the target. */
static int run_ptxas(const char *target, const char *ptx, ToolOutput *output, Reason *why) {
    char processor[64];

    FORMAT(processor, "--gpu-name=%s", target);
    return tool_run((const char *[]){"ptxas", processor, ptx ? "--verbose" : "--version",
                                     "--output-file=/dev/null", ptx ? "/dev/stdin" : NULL, NULL},
                    ptx, "nvidia-cuda-toolkit", output, why);
}

int nvidia_analyse(Analysis *analysis, const Source *source, Reason *why) {
    /* PTX for an old GPU is valid for every later one, even those that clang does not know. */
    static const char *const flags[] = {
        "-target", "nvptx64-nvidia-nvcl",    "-march=sm_50", "-Wno-linker-warnings",
        "-Xclang", "-mlink-builtin-bitcode", "-Xclang",      LIBRARY,
        NULL};
    _cleanup_(tool_output_clear) ToolOutput output = {};

    analysis->occupancy_unit = "warps per multiprocessor, in work-groups of 256";
    if (run_ptxas(analysis->target, NULL, &output, why) < 0)
        return -ECANCELED;
    if (!output.succeeded)
        return reason_set(why, REASON_UNKNOWN_TARGET,
                          "\"%s\"; `ptxas --help` lists NVIDIA's targets", analysis->target);
    if (access(LIBRARY, R_OK) < 0)
        return reason_set(why, REASON_COMPILER_MISSING, LIBRARY ", from the package libclc-15");
    if (analysis_compile(analysis, source, flags, why) < 0 ||
        run_ptxas(analysis->target, analysis->assembly, &output, why) < 0)
        return -ECANCELED;
    if (!output.succeeded) {
        free(analysis->messages);
        analysis->messages = TAKE(output.messages);
        return reason_set(why, REASON_COMPILE_FAILED, "%s, for %s", source->path, analysis->target);
    }

    if (read_ptx(analysis) < 0)
        return reason_out_of_memory(why);
    FOREACH_ARRAY (kernel, analysis->kernels, analysis->count)
        if (read_report(kernel, output.messages, analysis->target) < 0)
            return reason_out_of_memory(why);
    return 0;
}
