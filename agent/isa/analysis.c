/* SPDX-License-Identifier: MIT */
#include "agent/isa/analysis.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "agent/base/spawn.h"

#define SOURCE_MIB_MAX 16
#define FIXED_WORDS_MAX 32

/* A bitcode library works only with the compiler that built it. Debian 12 builds them with this
 * one. */
#define CLANG "clang-15"

const char *analysis_clang(void) {
    const char *chosen = getenv("GFXMON_CLANG");

    return chosen && chosen[0] ? chosen : CLANG;
}

static int run_clang(const Source *source, const char *const *flags, const char *last,
                     ToolOutput *output, Reason *why) {
    const char *const fixed[] = {analysis_clang(),        "-x", "cl", "-O3", "-S", "-o", "-",
                                 "-fno-crash-diagnostics"};
    _cleanup_(freep) const char **words =
        calloc(FIXED_WORDS_MAX + source->option_count, sizeof(*words));
    char path[PATH_MAX + 2];

    if (!words)
        return reason_out_of_memory(why);

    const char **word = mempcpy(words, fixed, sizeof(fixed));
    while (*flags)
        *word++ = *flags++;
    FOREACH_ARRAY (option, source->options, source->option_count)
        *word++ = *option;

    /* clang would take a name that starts with - or @ for an option or a file of options. */
    FORMAT(path, "%s%s", strchr("-@", source->path[0]) ? "./" : "", source->path);
    *word++ = path;
    *word = last;
    return tool_run(words, NULL, CLANG, output, why);
}

int analysis_compile(Analysis *analysis, const Source *source, const char *const *flags,
                     Reason *why) {
    _cleanup_(tool_output_clear) ToolOutput output = {};

    if (run_clang(source, flags, NULL, &output, why) < 0)
        return -ECANCELED;
    analysis->assembly = TAKE(output.text);
    analysis->messages = TAKE(output.messages);

    if (output.succeeded && source->wants_ir) {
        if (run_clang(source, flags, "-emit-llvm", &output, why) < 0)
            return -ECANCELED;
        analysis->ir = TAKE(output.text);
    }
    return output.succeeded ? 0
                            : reason_set(why, REASON_COMPILE_FAILED, "%s, for %s", source->path,
                                         analysis->target);
}

KernelFigures *analysis_add(Analysis *analysis, const char *name, size_t name_length,
                            const char *assembly, size_t length) {
    KernelFigures *kernel = ARRAY_APPEND(analysis->kernels, analysis->count);

    if (!kernel)
        return NULL;
    *kernel = (KernelFigures){strndup(name, name_length), strndup(assembly, length)};
    kernel->vgprs = kernel->sgprs = kernel->agprs = NAN;
    kernel->scratch_bytes = kernel->spill_bytes = kernel->local_bytes = kernel->code_bytes = NAN;
    kernel->wave_size = kernel->occupancy = kernel->max_occupancy = kernel->issue_cycles = NAN;
    return kernel->name && kernel->assembly ? kernel : NULL;
}

void analysis_keep(Analysis *analysis, const char *name) {
    size_t count = TAKE_AS(analysis->count, 0);

    FOREACH_ARRAY (kernel, analysis->kernels, count) {
        if (strcmp(kernel->name, name) == 0) {
            analysis->kernels[analysis->count++] = *kernel;
        } else {
            free(kernel->name);
            free(kernel->assembly);
        }
    }
}

char *analysis_ir_of(const Analysis *analysis, const KernelFigures *kernel) {
    size_t length = strlen(kernel->name);

    FOREACH_LINE(line, analysis->ir) {
        const char *name = strncmp(line, "define ", strlen("define ")) ? NULL : strchr(line, '@');
        const char *end;

        if (name && strncmp(name + 1, kernel->name, length) == 0 && name[1 + length] == '(' &&
            (end = strstr(line, "\n}\n")))
            return strndup(line, end + strlen("\n}\n") - line);
    }
    return NULL;
}

/* The source must be a regular file: a pipe would be empty when it is read for the second
 * target. */
static int check_source(const Source *source, Reason *why) {
    struct stat st;

    if (stat(source->path, &st) < 0 || access(source->path, R_OK) < 0)
        return reason_set_errno(why, REASON_SOURCE_UNREADABLE, errno, "%s", source->path);
    if (!S_ISREG(st.st_mode))
        return reason_set(why, REASON_SOURCE_UNREADABLE, "%s is not a regular file", source->path);
    if (st.st_size > SOURCE_MIB_MAX << 20)
        return reason_set(why, REASON_SOURCE_UNREADABLE, "%s is larger than %d MiB", source->path,
                          SOURCE_MIB_MAX);
    return 0;
}

int analysis_run(Analysis *analysis, const Source *source, const char *target, Reason *why) {
    bool is_amd = strncmp(target, "gfx", strlen("gfx")) == 0;

    *analysis = (Analysis){target};
    if (!is_amd && strncmp(target, "sm_", strlen("sm_")) != 0)
        return reason_set(why, REASON_UNKNOWN_TARGET, "\"%s\"", target);
    if (check_source(source, why) < 0 ||
        (is_amd ? amd_analyse : nvidia_analyse)(analysis, source, why) < 0)
        return -ECANCELED;
    return analysis->count ? 0
                           : reason_set(why, REASON_NO_KERNELS, "%s, for %s", source->path, target);
}

void analysis_clear(Analysis *analysis) {
    FOREACH_ARRAY (kernel, analysis->kernels, analysis->count) {
        free(kernel->name);
        free(kernel->assembly);
    }
    free(analysis->kernels);
    free(analysis->messages);
    free(analysis->assembly);
    free(analysis->ir);
    *analysis = (Analysis){};
}

void tool_output_clear(ToolOutput *output) {
    free(TAKE(output->text));
    free(TAKE(output->messages));
}

int tool_run(const char *const *words, const char *input, const char *package, ToolOutput *output,
             Reason *why) {
    tool_output_clear(output);

    int status = spawn_and_wait(words, input, &output->text, &output->messages);
    if (status < 0)
        return reason_set_errno(why, REASON_COMPILER_MISSING, status, "%s, from the package %s",
                                words[0], package);
    if (WIFSIGNALED(status))
        return reason_set(why, REASON_COMPILE_FAILED, "%s was killed by a signal (%s)", words[0],
                          strsignal(WTERMSIG(status)));
    output->succeeded = status == 0;
    return 0;
}

bool line_has_number(const char *line, const char *key, double *number) {
    char *end;

    if (strncmp(line, key, strlen(key)) != 0)
        return false;

    double value = strtod(line + strlen(key), &end);
    if (end == line + strlen(key))
        return false;
    *number = value;
    return true;
}

const char *const mix_names[MIX_KINDS] = {"vector", "scalar", "global", "constant",
                                          "local",  "branch", "wait"};

/* An instruction's line begins with a tab. In PTX, a predicate may come before the mnemonic. The
 * operands of a PTX call have lines of their own, which are not counted. */
Mix mix_count(const char *assembly, const MixRule *rules) {
    Mix mix = {};

    FOREACH_LINE(line, assembly) {
        const char *at = line + strspn(line, "\t");
        const MixRule *rule = rules;
        char mnemonic[64];

        if (*at == '@')
            at += strcspn(at, " \n") + (at[strcspn(at, " \n")] == ' ');

        int length = (int)strcspn(at, " \t;,\n");
        if (*line != '\t' || !islower((unsigned char)*at) || at[length] == ',' ||
            strncmp(at, "param", strlen("param")) == 0)
            continue;
        FORMAT(mnemonic, "%.*s", length, at);
        while (fnmatch(rule->pattern, mnemonic, FNM_EXTMATCH) != 0)
            rule++;
        mix.counts[rule->kind]++;
        mix.total++;
    }
    return mix;
}
