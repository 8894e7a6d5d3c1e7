/* SPDX-License-Identifier: MIT */
/* The command line of gfxmon. commands.c has a row for each command and a table of options for
 * each. The parser and --help (main.c) and shell completion (completion.c) work from those tables
 * alone. To add an option, add its row and the member of Invocation that it sets. */
#pragma once

#include <sys/types.h>

#include "agent/export/formats.h"

#define EXIT_USAGE 2
#define EXIT_REGRESSION 3

/* The words of an option that can be repeated, in the order of the command line. The parser
 * allocates room for two words for each argument of the command line. */
typedef struct WordList {
    const char **words;
    size_t count;
} WordList;

/* A parsed command line. An option that was not given is zero, unless a comment says otherwise. */
typedef struct Invocation {
    const char *command;
    char **operands; /* what is left after the options; ends in NULL */
    int operand_count;

    bool json, background, follow, force, input_latency, forget, yes, with_names, brief, advice;
    const char *output, *directory, *bundle, *counters, *html;
    const ExportFormat *format;
    Part part;
    WordList variables; /* pairs: "--env" and NAME=VALUE, or "--env-file" and a path */
    double duration;
    int pid, count;

    /* The options of `hotspots`. */
    bool top_down, bottom_up, slow, fast, wall, all_threads;
    const char *thread, *domain;
    unsigned by, counter;
    int frame; /* -1 if not given */

    /* The options of `kernel`. */
    WordList targets, compiler_options;
    bool source, ir, assembly;

    /* The options of `symbolize`. */
    WordList symbols; /* pairs: "--symbols" and a path */
    bool debuginfod;

    /* The options of `compare`. */
    unsigned metrics;      /* a bit for each Metric */
    double slower_percent; /* -1 if not given */

    /* The options of `trace`. */
    const char *pattern;
    bool ignores_case, kernels, transfers, failed;
} Invocation;

/* One of a fixed set of words. Some shells show the description, which may be NULL. */
typedef struct Choice {
    const char *name, *description;
} Choice;

/* What a shell offers for an argument, in addition to the argument's choices. */
typedef enum Completion {
    COMPLETE_NOTHING,
    COMPLETE_FILES,
    COMPLETE_CAPTURES,
    COMPLETE_RECORDED_PROGRAMS,
    COMPLETE_RUNNING_PROGRAMS,
} Completion;

/* A kind of argument: the value of an option, or the operands of a command. */
typedef struct Argument {
    const char *placeholder; /* stands for the argument in --help */

    /* Stores @text in a member of Invocation. Returns false if @text is invalid. Operands have no
     * parser, because the command checks them itself. */
    bool (*parse)(void *member, const char *text);

    const char *expected; /* completes "--option takes ..."; the choices are listed after it */
    Completion completion;
    Choice (*choice)(size_t index); /* optional; returns a NULL name after the last choice */
} Argument;

typedef struct Option {
    const char *name;
    char letter;              /* the short name, or 0 */
    const Argument *argument; /* NULL for a flag, whose member is a bool */
    size_t member;            /* an offset into Invocation */
    const char *help;
} Option;

/* Returns the exit status, or a negative number with the reason in @why. */
typedef int CommandFunction(const Invocation *invocation, Reason *why);

typedef struct Command {
    const char *name;
    CommandFunction *function;
    const char *summary;
    const Option *options; /* NULL, or a table that ends in a row without a name */
    const Argument *operands;
    int operands_min, operands_max;
    bool options_come_first; /* the first operand ends the options, as "--" does */
    const char *heading;     /* starts a new group of commands in --help */
} Command;

/* The table ends in a row without a name. */
extern const Command commands[];

/* Returns NULL if no command has this name. */
const Command *command_find(const char *name);

/* Returns the options of @command one by one, followed by --json and --help, and then NULL. */
const Option *command_option(const Command *command, size_t index);

/* Prints what is wrong with the command line, and returns EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...) _printf_(2);

/* Returns the part of a capture to read for a page or an export. People share those, so names are
 * left out unless --with-names was given. */
Part part_for_sharing(const Invocation *invocation);

CommandFunction command_run, command_attach, command_detach, command_mark, command_env;
CommandFunction command_report, command_hotspots, command_trace, command_compare, command_history;
CommandFunction command_export, command_kernel, command_symbolize;
CommandFunction command_list, command_import, command_name, command_pin, command_unpin, command_rm;
CommandFunction command_status, command_ps, command_top, command_auto, command_ignore;
CommandFunction command_unignore, command_metrics, command_reload;
CommandFunction command_doctor, command_log, command_explain, command_about, command_reset;
CommandFunction explain_advice;
CommandFunction command_completion;
