/* SPDX-License-Identifier: MIT */
/* The offline analyser compiles an OpenCL C file for one target, and reads the figures of each
 * kernel from what the tools print. Only the compiler parses the source, and nothing is cached
 * between analyses. amd.c and nvidia.c know their vendor's tools; analysis.c has what they share.
 */
#pragma once

#include <stddef.h>

#include "daemon/common/reason.h"

typedef enum MixKind {
    MIX_VECTOR,
    MIX_SCALAR,
    MIX_GLOBAL, /* global and private memory, and images */
    MIX_CONSTANT,
    MIX_LOCAL,
    MIX_BRANCH,
    MIX_WAIT,
    MIX_KINDS,
} MixKind;

extern const char *const mix_names[MIX_KINDS];

typedef struct Mix {
    size_t counts[MIX_KINDS], total;
} Mix;

typedef struct Source {
    const char *path;
    const char *const *options; /* such as -DX=1 */
    size_t option_count;
    bool wants_ir;
} Source;

/* What is not known, or what the target does not have, is NAN. */
typedef struct KernelFigures {
    char *name;
    char *assembly; /* its own part */
    double vgprs, sgprs, agprs;
    double scratch_bytes; /* for each work-item */
    double spill_bytes;   /* likewise, of that */
    double local_bytes;   /* for each work-group, without those of its arguments */
    double code_bytes, wave_size;
    double occupancy, max_occupancy;
    const char *limit; /* what keeps the first below the second, or NULL */
    double issue_cycles;
    bool is_guessed; /* it makes calls whose needs the compiler cannot know */
    Mix mix;
} KernelFigures;

typedef struct Analysis {
    const char *target;
    const char *occupancy_unit;
    char *messages;      /* the compiler's, also after a failure */
    char *assembly, *ir; /* the second only if it is wanted */
    KernelFigures *kernels;
    size_t count;
    Reason cycles_problem; /* why there are no cycles, if that can be mended */
} Analysis;

int analysis_run(Analysis *analysis, const Source *source, const char *target, Reason *why);
void analysis_clear(Analysis *analysis);

/* Leaves only the kernel called @name, if it is there. */
void analysis_keep(Analysis *analysis, const char *name);

/* The kernel's own part of the IR, for the caller to free; or NULL. */
char *analysis_ir_of(const Analysis *analysis, const KernelFigures *kernel);

/* For each vendor's file. */

int amd_analyse(Analysis *analysis, const Source *source, Reason *why);
int nvidia_analyse(Analysis *analysis, const Source *source, Reason *why);

const char *analysis_clang(void);

/* Sets the assembly, the IR and the messages. @flags end in NULL. */
int analysis_compile(Analysis *analysis, const Source *source, const char *const *flags,
                     Reason *why);

/* Its name and its assembly are the @name_length and @length bytes there. Gives NULL for ENOMEM. */
KernelFigures *analysis_add(Analysis *analysis, const char *name, size_t name_length,
                            const char *assembly, size_t length);

typedef struct ToolOutput {
    char *text, *messages; /* its standard output and error */
    bool succeeded;
} ToolOutput;

void tool_output_clear(ToolOutput *output);

/* @words end in NULL, and @input may be that. It fails if the tool cannot run to its end, and names
 * @package if it is missing. */
int tool_run(const char *const *words, const char *input, const char *package, ToolOutput *output,
             Reason *why);

/* Whether @line begins with @key and a number, which it then gives. */
bool line_has_number(const char *line, const char *key, double *number);

#define FOREACH_LINE(line, text) \
    for (const char *line = (text); *line; line = strchrnul(line, '\n'), line += *line != '\0')

/* The first that fits a mnemonic counts. The last is "*". */
typedef struct MixRule {
    const char *pattern;
    MixKind kind;
} MixRule;

Mix mix_count(const char *assembly, const MixRule *rules);
