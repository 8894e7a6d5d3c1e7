/* SPDX-License-Identifier: MIT */
/* For an AMD target, clang compiles down to machine code, and writes each kernel's figures into
 * comments in the assembly. llvm-mca adds an estimate of the cycles. */
#include <glob.h>
#include <math.h>
#include <string.h>

#include "agent/isa/analysis.h"
#include "daemon/common/text.h"

#define TRIPLE "amdgcn-amd-amdhsa"
#define ISA_PREFIX "oclc_isa_version_"
#define LIBRARIES "{/usr/lib/x86_64-linux-gnu,/usr/lib64,/usr/lib,/opt/rocm}"

static const MixRule rules[] = {
    {"@(s_waitcnt*|s_wait_*|s_barrier*|s_nop|s_clause|s_delay_alu|buffer_@(gl|wb|inv)*)", MIX_WAIT},
    {"s_@(branch|cbranch_*|setpc*|swappc*|call*|endpgm*)", MIX_BRANCH},
    {"s_@(load|buffer_load)_*", MIX_CONSTANT},
    {"s_*", MIX_SCALAR},
    {"ds_*", MIX_LOCAL},
    {"@(global|flat|buffer|tbuffer|scratch|image)_*", MIX_GLOBAL},
    {"*", MIX_VECTOR},
};

/* The device library is required: without it, each built-in function becomes a call and all figures
 * are wrong. */
static int find_library(char directory[PATH_MAX], const char *target, Reason *why) {
    const char *root = getenv("ROCM_PATH");
    _cleanup_(globfree) glob_t found = {};
    char known[REASON_MESSAGE_SIZE] = "", name[64];

    snprintf(directory, PATH_MAX, "%s/amdgcn/bitcode/" ISA_PREFIX "*.bc",
             root && root[0] ? root : LIBRARIES);
    glob(directory, GLOB_BRACE, NULL, &found);
    FOREACH_ARRAY (path, found.gl_pathv, found.gl_pathc) {
        const char *version = basename(*path) + strlen(ISA_PREFIX);

        FORMAT(name, "gfx%.*s", (int)(strlen(version) - strlen(".bc")), version);
        text_list_add(known, sizeof(known), "%s", name);
        if (strcmp(name, target) == 0) {
            snprintf(directory, PATH_MAX, "%.*s", (int)(basename(*path) - *path), *path);
            return 0;
        }
    }
    if (!known[0])
        return reason_set(why, REASON_COMPILER_MISSING,
                          "AMD's device library, from the package rocm-device-libs");
    return reason_set(why, REASON_UNKNOWN_TARGET, "\"%s\"; AMD's library has %s", target, known);
}

/* The compiler reports the occupancy but not what limits it. That follows from these sizes of a
 * SIMD. */
static void find_limit(KernelFigures *kernel, const char *target, double vgprs) {
    static const struct {
        const char *pattern;
        int waves, vgprs, vgpr_step, sgprs;
    } simds[] = {
        {"gfx[67]??", 10, 256, 4, 512}, {"gfx90a", 8, 512, 8, 800},  {"gfx9[45]?", 8, 512, 8, 800},
        {"gfx[89]??", 10, 256, 4, 800}, {"gfx101?", 20, 1024, 8, 0}, {"gfx103?", 16, 1024, 16, 0},
    };

    FOREACH_ARRAY (simd, simds, COUNT_OF(simds)) {
        if (!text_matches(simd->pattern, target))
            continue;

        double taken = fmax(ceil(vgprs / simd->vgpr_step), 1) * simd->vgpr_step;
        kernel->max_occupancy = simd->waves;
        if (kernel->occupancy >= simd->waves)
            kernel->limit = "none";
        else if (floor(simd->vgprs / taken) <= kernel->occupancy)
            kernel->limit = "vgprs";
        else if (simd->sgprs && floor(simd->sgprs / kernel->sgprs) <= kernel->occupancy)
            kernel->limit = "sgprs";
        else
            kernel->limit = kernel->local_bytes > 0 ? "local-memory" : "attributes";
        return;
    }
}

/* @text is the assembly that follows the kernel's code. */
static void read_comments(KernelFigures *kernel, const char *target, const char *text) {
    double allocated = NAN;

    for (const char *line = text; (line = strchr(line, '\n')) && *++line == ';';) {
        line_has_number(line, "; codeLenInByte =", &kernel->code_bytes);
        line_has_number(line, "; NumSgprs:", &kernel->sgprs);
        line_has_number(line, "; TotalNumSgprs:", &kernel->sgprs);
        line_has_number(line, "; NumVgprs:", &kernel->vgprs);
        line_has_number(line, "; NumAgprs:", &kernel->agprs);
        line_has_number(line, "; ScratchSize:", &kernel->scratch_bytes);
        line_has_number(line, "; LDSByteSize:", &kernel->local_bytes);
        line_has_number(line, "; NumVGPRsForWavesPerEU:", &allocated);
        line_has_number(line, "; Occupancy:", &kernel->occupancy);
    }
    find_limit(kernel, target, allocated);
}

static bool begins(const char *line, const char *start) {
    return strncmp(line, start, strlen(start)) == 0;
}

/* The YAML metadata at the end lists the kernels again, in the same order. */
static int read_assembly(Analysis *analysis) {
    const char *start = NULL, *end = NULL;
    size_t listed = 0;
    double spills;

    FOREACH_LINE(line, analysis->assembly) {
        if (begins(line, "\t.type\t") && begins(line + strcspn(line, ",\n"), ",@function\n")) {
            start = strchr(line, '\n') + 1;
            end = NULL;
        } else if (start && !end && (begins(line, "\t.section") || begins(line, ".Lfunc_end"))) {
            end = line;
        } else if (end && begins(line, "; Kernel info:")) {
            KernelFigures *kernel =
                analysis_add(analysis, start, strcspn(start, ":\n"), start, end - start);

            if (!kernel)
                return -ENOMEM;
            kernel->mix = mix_count(kernel->assembly, rules);
            read_comments(kernel, analysis->target, line);
        }

        listed += begins(line, "  - .");
        if (listed && listed <= analysis->count) {
            KernelFigures *kernel = &analysis->kernels[listed - 1];

            line_has_number(line, "    .wavefront_size:", &kernel->wave_size);
            if (line_has_number(line, "    .vgpr_spill_count:", &spills))
                kernel->spill_bytes = 4 * spills;
            kernel->is_guessed |= begins(line, "    .uses_dynamic_stack: true");
        }
    }
    return 0;
}

/* The name of llvm-mca is derived from the compiler's, so that their versions match. */
static void estimate_cycles(Analysis *analysis) {
    const char *clang = analysis_clang(), *name = strstr(basename(clang), "clang");
    _cleanup_(tool_output_clear) ToolOutput output = {};
    char program[PATH_MAX] = "llvm-mca", processor[64];

    if (name)
        FORMAT(program, "%.*sllvm-mca%s", (int)(name - clang), clang, name + strlen("clang"));
    FORMAT(processor, "-mcpu=%s", analysis->target);

    const char *const words[] = {program,         "-mtriple",         TRIPLE,          processor,
                                 "-iterations=1", "-all-views=false", "-summary-view", NULL};
    FOREACH_ARRAY (kernel, analysis->kernels, analysis->count) {
        if (tool_run(words, kernel->assembly, "llvm-15", &output, &analysis->cycles_problem) < 0)
            return;
        FOREACH_LINE(line, output.succeeded ? output.text : "")
        line_has_number(line, "Block RThroughput:", &kernel->issue_cycles);
    }
}

int amd_analyse(Analysis *analysis, const Source *source, Reason *why) {
    char directory[PATH_MAX], library[PATH_MAX + 32], processor[64];

    if (find_library(directory, analysis->target, why) < 0)
        return -ECANCELED;
    FORMAT(library, "--rocm-device-lib-path=%s", directory);
    FORMAT(processor, "-mcpu=%s", analysis->target);

    analysis->occupancy_unit = "waves per SIMD";
    if (analysis_compile(analysis, source,
                         (const char *[]){"-target", TRIPLE, processor, library, NULL}, why) < 0)
        return -ECANCELED;
    if (read_assembly(analysis) < 0)
        return reason_out_of_memory(why);
    estimate_cycles(analysis);
    return 0;
}
