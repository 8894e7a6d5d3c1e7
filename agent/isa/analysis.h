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

/* A figure is NAN if it is unknown or does not apply to the target. */
typedef struct KernelFigures {
    char *name;
    char *assembly; /* this kernel's part of the assembly */
    double vgprs, sgprs, agprs;
    double scratch_bytes; /* for each work-item */
    double spill_bytes;   /* the part of the scratch that holds spilled registers */
    double local_bytes;   /* for each work-group, not counting arguments */
    double code_bytes, wave_size;
    double occupancy, max_occupancy;
    const char *limit; /* what limits the occupancy, or NULL */
    double issue_cycles;
    bool is_guessed; /* it calls functions whose needs the compiler cannot know */
    Mix mix;
} KernelFigures;

typedef struct Analysis {
    const char *target;
    const char *occupancy_unit;
    char *messages;      /* what the compiler printed, even if it failed */
    char *assembly, *ir; /* the IR only if the Source wants it */
    KernelFigures *kernels;
    size_t count;
    Reason cycles_problem; /* why issue_cycles is unknown, if the user can fix that */
} Analysis;

int analysis_run(Analysis *analysis, const Source *source, const char *target, Reason *why);
void analysis_clear(Analysis *analysis);

/* Drops every kernel that is not called @name. */
void analysis_keep(Analysis *analysis, const char *name);

/* Returns the kernel's part of the IR for the caller to free, or NULL. */
char *analysis_ir_of(const Analysis *analysis, const KernelFigures *kernel);

/* The rest is for amd.c and nvidia.c. */

int amd_analyse(Analysis *analysis, const Source *source, Reason *why);
int nvidia_analyse(Analysis *analysis, const Source *source, Reason *why);

const char *analysis_clang(void);

/* Runs clang, and sets the assembly, the IR and the messages. @flags ends in NULL. */
int analysis_compile(Analysis *analysis, const Source *source, const char *const *flags,
                     Reason *why);

/* Adds a kernel with copies of @name_length bytes of @name and @length bytes of @assembly. Returns
 * NULL if memory runs out. */
KernelFigures *analysis_add(Analysis *analysis, const char *name, size_t name_length,
                            const char *assembly, size_t length);

typedef struct ToolOutput {
    char *text, *messages; /* standard output and standard error */
    bool succeeded;
} ToolOutput;

void tool_output_clear(ToolOutput *output);

/* Runs a tool and keeps what it prints. @words ends in NULL, and @input may be NULL. This fails
 * only if the tool is killed or cannot start; the reason then names the @package to install. */
int tool_run(const char *const *words, const char *input, const char *package, ToolOutput *output,
             Reason *why);

/* If @line begins with @key and a number, this stores the number and returns true. */
bool line_has_number(const char *line, const char *key, double *number);

#define FOREACH_LINE(line, text) \
    for (const char *line = (text); *line; line = strchrnul(line, '\n'), line += *line != '\0')

/* The first rule that matches a mnemonic applies. The last rule must be "*". */
typedef struct MixRule {
    const char *pattern;
    MixKind kind;
} MixRule;

Mix mix_count(const char *assembly, const MixRule *rules);
