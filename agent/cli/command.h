/* SPDX-License-Identifier: MIT */
/* The commands of gfxmon, and what the command line gave them. */
#pragma once

#include <sys/types.h>

#include "agent/capture/capture.h"

#define EXIT_USAGE 2
#define EXIT_REGRESSION 3

typedef struct VariableSource {
    const char *text; /* K=V, or the file's path */
    bool is_file;
} VariableSource;

/* In the order of the command line. There is room for all that it can have. */
typedef struct WordList {
    const char **words;
    size_t count;
} WordList;

typedef struct Invocation {
    const char *command;
    char **words; /* what is left after the options, ending in NULL */
    int word_count;

    bool json, background, follow, force, forget, yes, with_names;
    const char *output, *directory, *format, *bundle, *counters, *html;
    Part part;
    VariableSource *variables; /* in the order of the command line */
    size_t variable_count;
    double duration; /* or 0 */
    pid_t pid;       /* or 0 */
    unsigned count;  /* or 0 */

    /* What `hotspots` shows. */
    bool top_down, bottom_up, slow, fast;
    const char *thread, *domain;
    unsigned by, counter;
    long frame; /* or -1 */

    /* What `kernel` compiles for and with, and shows. */
    WordList targets, compiler_options;
    bool source, ir, assembly;

    /* What `compare` judges. */
    unsigned metrics; /* a bit for each Metric that --metric has named */
    bool is_gate;
    double slower_percent;

    /* What `trace` shows. */
    const char *pattern;
    bool ignores_case, kernels, transfers, failed;
} Invocation;

/* Gives the exit status, or a negative number with the reason in @why. */
typedef int CommandFunction(const Invocation *invocation, Reason *why);

CommandFunction command_status, command_ps, command_top, command_metrics;
CommandFunction command_auto, command_ignore, command_unignore, command_reload;
CommandFunction command_attach, command_detach, command_run, command_env;
CommandFunction command_list, command_rm, command_import, command_name, command_pin, command_unpin;
CommandFunction command_report, command_export, command_compare, command_history, command_mark;
CommandFunction command_hotspots, command_trace, command_kernel;
CommandFunction command_log, command_explain;
CommandFunction command_about, command_doctor, command_completion, command_reset;

/* Says what is wrong with the command line, and gives EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...) _printf_(2);

typedef struct Command {
    const char *name;
    CommandFunction *function;
    int min_words, max_words;
    const char *options; /* the letters of those in options.c, besides --json and --help */
    const char *synopsis, *summary;
} Command;

/* It ends in one without a name. */
extern const Command commands[];

/* Gives NULL if there is none. */
const Command *command_find(const char *name);
