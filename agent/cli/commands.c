/* SPDX-License-Identifier: MIT */
/* The grammar of the command line: the kinds of argument, each command's options, and the commands.
 * docs/gfxmon.1.scd must name the same commands and options, which a test checks. */
#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "agent/analysis/estimate.h"
#include "agent/cli/command.h"
#include "agent/symbolize/protocol.h"
#include "daemon/common/text.h"
#include "include/bus-names.h"

#define SETS(member) offsetof(Invocation, member)
#define ANY INT_MAX

static bool parse_text(void *member, const char *text) {
    *(const char **)member = text;
    return true;
}

static bool parse_path(void *member, const char *text) {
    return text[0] && parse_text(member, text);
}

static bool parse_number(void *member, const char *text) {
    uint64_t number = 0;
    bool is_valid = text_to_number(text, INT_MAX, &number);

    *(int *)member = (int)number;
    return is_valid;
}

static bool parse_positive_number(void *member, const char *text) {
    return parse_number(member, text) && *(int *)member > 0;
}

static bool parse_seconds(void *member, const char *text) {
    char *end;
    double seconds = *(double *)member = strtod(text, &end);

    return end > text && !*end && seconds >= 0 && seconds <= MONITOR_DURATION_MAX;
}

static bool parse_positive_seconds(void *member, const char *text) {
    return parse_seconds(member, text) && *(double *)member > 0;
}

static bool parse_percent(void *member, const char *text) {
    char *end;
    double percent = *(double *)member = strtod(text, &end);

    return end > text && !end[*end == '%'] && percent >= 0 && isfinite(percent);
}

/* @prefix may be NULL. */
static bool add_words(WordList *list, const char *prefix, const char *word) {
    if (prefix)
        list->words[list->count++] = prefix;
    list->words[list->count++] = word;
    return true;
}

static bool parse_variable(void *list, const char *text) {
    return strchr(text, '=') && text[0] != '=' && add_words(list, "--env", text);
}

static bool parse_variable_file(void *list, const char *text) {
    return text[0] && add_words(list, "--env-file", text);
}

static bool parse_symbols(void *list, const char *text) {
    return text[0] && add_words(list, SYMBOLIZE_FOLDER, text);
}

static bool parse_macro(void *list, const char *text) {
    return (text[0] == '_' || isalpha((unsigned char)text[0])) && add_words(list, "-D", text);
}

/* clang would read more options from a file whose name follows an @. */
static bool parse_include(void *list, const char *text) {
    return text[0] && text[0] != '@' && add_words(list, "-I", text);
}

static bool parse_build_option(void *list, const char *text) {
    return strncmp(text, "-cl-", strlen("-cl-")) == 0 && add_words(list, NULL, text);
}

static bool parse_targets(void *list, const char *text) {
    return text[strspn(text, ", ")] && add_words(list, NULL, text);
}

static bool parse_format(void *member, const char *text) {
    return (*(const ExportFormat **)member = export_format_find(text));
}

static Choice format_choice(size_t i) {
    return (Choice){export_formats[i].name, export_formats[i].title};
}

static bool parse_metric(void *member, const char *text) {
    *(MetricSet *)member |= 1U << metric_find(text);
    return metric_find(text) < METRICS;
}

static Choice metric_choice(size_t i) {
    return i < METRICS ? (Choice){metric_infos[i].name, metric_infos[i].title} : (Choice){};
}

static bool parse_grouping(void *member, const char *text) {
    return (*(int *)member = name_find(grouping_names, GROUPINGS, text, -1)) >= 0;
}

static Choice grouping_choice(size_t i) {
    return (Choice){i < GROUPINGS ? grouping_names[i] : NULL};
}

static bool parse_counter(void *member, const char *text) {
    return (*(int *)member = name_find(counter_names, COUNTER_COUNT, text, -1)) >= 0;
}

static bool parse_counters(void *member, const char *text) {
    return counters_parse(text, &(unsigned){0}) && parse_text(member, text);
}

static Choice counter_choice(size_t i) {
    return (Choice){i < COUNTER_COUNT ? counter_names[i] : NULL};
}

static Choice code_choice(size_t i) {
    return (Choice){i + 1 < REASON_COUNT ? reason_info(i + 1)->name : NULL};
}

static Choice switch_choice(size_t i) {
    return (Choice[]){{"on"}, {"off"}, {}}[i];
}

static Choice shell_choice(size_t i) {
    return (Choice[]){{"bash"}, {"zsh"}, {"fish"}, {}}[i];
}

/* The values of options. */

static const Argument a_name = {"NAME", parse_text};
static const Argument a_pattern = {"REGEX", parse_text};
static const Argument a_file = {"FILE", parse_path, "a file name", COMPLETE_FILES};
static const Argument a_directory = {"DIR", parse_text, NULL, COMPLETE_FILES};
static const Argument a_count = {"COUNT", parse_positive_number, "a whole number above 0"};
static const Argument a_pid = {"PID", parse_positive_number, "a process id"};
static const Argument a_frame = {"N", parse_number, "the number of a frame"};
static const Argument a_time = {"SECONDS", parse_seconds, "seconds, such as 10 or 0.5"};
static const Argument a_positive_time = {"SECONDS", parse_positive_seconds,
                                         "seconds above 0 and up to a year, such as 10 or 0.5"};
static const Argument a_percent = {"PERCENT", parse_percent, "a percentage, such as 5 or 2.5"};
static const Argument a_variable = {"NAME=VALUE", parse_variable, "NAME=VALUE"};
static const Argument a_variable_file = {"FILE", parse_variable_file, "a file name",
                                         COMPLETE_FILES};
static const Argument a_symbol_folder = {"DIR", parse_symbols, "a folder or a file",
                                         COMPLETE_FILES};
static const Argument a_macro = {"MACRO", parse_macro, "NAME or NAME=VALUE"};
static const Argument an_include = {"DIR", parse_include,
                                    "a directory (write ./ before a name that starts with @)",
                                    COMPLETE_FILES};
static const Argument a_build_option = {"OPTION", parse_build_option,
                                        "an OpenCL build option, such as -cl-std=CL2.0"};
static const Argument a_target = {"GPU,...", parse_targets, "GPUs, such as gfx1030 or sm_86"};
static const Argument a_format = {"FORMAT", parse_format, "one of", .choice = format_choice};
static const Argument a_metric = {"METRIC", parse_metric, "one of", .choice = metric_choice};
static const Argument a_grouping = {"GROUP", parse_grouping, "one of", .choice = grouping_choice};
static const Argument a_counter = {"COUNTER", parse_counter, "one of", .choice = counter_choice};
static const Argument a_counter_list = {
    "LIST", parse_counters, "\"all\", or a comma-separated list of", .choice = counter_choice};

/* The options. Those that several commands share are macros. */

/* clang-format off */
#define INPUT_OPTION \
    {"input-latency", 0, NULL, SETS(input_latency), "Measure the time from key presses to frames"}
#define COUNTERS_OPTION \
    {"counters", 0, &a_counter_list, SETS(counters), "Also sample by these performance counters"}
#define COPY_OPTION {"output", 'o', &a_file, SETS(output), "Also save the capture as FILE"}
#define HTML_OPTION \
    {"html", 0, &a_file, SETS(html), "Write an HTML page instead of text; - is standard output"}
#define NAMES_OPTION {"with-names", 0, NULL, SETS(with_names), \
    "Keep private names, such as those of users and of other programs"}
#define RANGE_OPTIONS \
    {"from", 0, &a_time, SETS(part.from_s), "Start this many seconds into the capture"}, \
    {"to", 0, &a_positive_time, SETS(part.to_s), "Stop this many seconds into the capture"}
/* clang-format on */

static const Option common_options[] = {
    {"json", 0, NULL, SETS(json), "Print JSON instead of text"},
    {"help", 'h', .help = "Show this help"},
};

static const Option run_options[] = {
    COPY_OPTION,
    {"env", 0, &a_variable, SETS(variables), "Set a variable for the program; can be repeated"},
    {"env-file", 0, &a_variable_file, SETS(variables), "Read variables from FILE; can be repeated"},
    {"cwd", 0, &a_directory, SETS(directory), "Start the program in this directory"},
    COUNTERS_OPTION,
    INPUT_OPTION,
    {},
};

static const Option attach_options[] = {
    COPY_OPTION,
    {"duration", 0, &a_positive_time, SETS(duration), "Stop recording after this time"},
    {"background", 0, NULL, SETS(background), "Return as soon as recording has started"},
    {"force", 0, NULL, SETS(force), "Attach even if the program has anti-cheat"},
    COUNTERS_OPTION,
    INPUT_OPTION,
    {},
};

static const Option report_options[] = {
    {"brief", 0, NULL, SETS(brief), "Print only the three lines that open the report"},
    RANGE_OPTIONS,
    HTML_OPTION,
    NAMES_OPTION,
    {},
};

static const Option explain_options[] = {
    {"advice", 0, NULL, SETS(advice), "List the advice that reports give, and the evidence for it"},
    {},
};

static const Option hotspots_options[] = {
    {"by", 0, &a_grouping, SETS(by), "Group the samples (default: function)"},
    {"wall", 0, NULL, SETS(wall), "Show the time spent waiting as well as running"},
    {"count", 'n', &a_count, SETS(count), "Show at most this many rows"},
    {"top-down", 0, NULL, SETS(top_down), "Show a tree of the functions that each one calls"},
    {"bottom-up", 0, NULL, SETS(bottom_up), "Show a tree of the callers of each function"},
    RANGE_OPTIONS,
    {"frame", 0, &a_frame, SETS(frame), "Use only this frame"},
    {"slow", 0, NULL, SETS(slow), "Compare the slow frames with the normal ones"},
    {"fast", 0, NULL, SETS(fast), "Use only the normal frames"},
    {"domain", 0, &a_name, SETS(domain), "Use the frames of this ITT domain (name or pattern)"},
    {"thread", 0, &a_name, SETS(thread), "Use only these threads (name, pattern or id)"},
    {"all-threads", 0, NULL, SETS(all_threads), "Also count idle and unrelated threads"},
    {"counter", 0, &a_counter, SETS(counter), "Rank by a recorded counter instead of CPU time"},
    {},
};

static const Option symbolize_options[] = {
    {"symbols", 0, &a_symbol_folder, SETS(symbols),
     "Look for debug files and PDBs in this folder; can be repeated"},
    {"debuginfod", 0, NULL, SETS(debuginfod), "Also ask the servers in DEBUGINFOD_URLS"},
    {},
};

static const Option trace_options[] = {
    {"grep", 0, &a_pattern, SETS(pattern), "Show the calls that match a regular expression"},
    {"ignore-case", 'i', NULL, SETS(ignores_case), "Ignore letter case in --grep"},
    {"kernels", 0, NULL, SETS(kernels), "Show the calls that launch kernels"},
    {"transfers", 0, NULL, SETS(transfers), "Show the calls that transfer data"},
    {"failed", 0, NULL, SETS(failed), "Show the calls that failed"},
    {"count", 'n', &a_count, SETS(count), "Show at most this many calls"},
    {},
};

static const Option compare_options[] = {
    {"metric", 0, &a_metric, SETS(metrics), "Judge by this metric; can be repeated"},
    {"fail-if-slower", 0, &a_percent, SETS(slower_percent),
     "Exit with 3 if a side is more than PERCENT worse than the first"},
    {"warmup", 0, &a_time, SETS(part.warmup_s), "Skip this time after the first frame or launch"},
    RANGE_OPTIONS,
    HTML_OPTION,
    NAMES_OPTION,
    {},
};

static const Option history_options[] = {
    {"forget", 0, NULL, SETS(forget), "Delete the runs whose captures are gone"}, {}};

static const Option export_options[] = {
    {"format", 0, &a_format, SETS(format), "Write this format; required"},
    {"output", 'o', &a_file, SETS(output), "Write to FILE instead of standard output"},
    RANGE_OPTIONS,
    NAMES_OPTION,
    {},
};

static const Option kernel_options[] = {
    {"target", 0, &a_target, SETS(targets), "Compile for these GPUs, such as gfx1030 or sm_86"},
    {"define", 'D', &a_macro, SETS(compiler_options), "Define NAME or NAME=VALUE"},
    {"include", 'I', &an_include, SETS(compiler_options), "Search this directory for headers"},
    {"build-option", 0, &a_build_option, SETS(compiler_options), "Pass a -cl-... build option"},
    {"source", 0, NULL, SETS(source), "Print the source of a captured kernel"},
    {"ir", 0, NULL, SETS(ir), "Also print the LLVM IR"},
    {"assembly", 0, NULL, SETS(assembly), "Also print the assembly"},
    {},
};

static const Option rm_options[] = {
    {"force", 0, NULL, SETS(force),
     "Delete even if a capture is pinned, a name is ambiguous, or the history cannot keep the run"},
    {},
};

static const Option top_options[] = {
    {"count", 'n', &a_count, SETS(count), "Print the list this many times, then exit"}, {}};

static const Option doctor_options[] = {
    {"bundle", 0, &a_file, SETS(bundle), "Write a file for a bug report; - is standard output"},
    NAMES_OPTION,
    {},
};

static const Option log_options[] = {
    {"pid", 0, &a_pid, SETS(pid), "Show only the entries about this process"},
    {"follow", 'f', NULL, SETS(follow), "Keep printing new entries"},
    {},
};

static const Option about_options[] = {NAMES_OPTION, {}};

static const Option reset_options[] = {{"yes", 0, NULL, SETS(yes), "Do not ask first"}, {}};

/* The commands. */

#define OPERANDS(placeholder, completion, ...) \
    (&(const Argument){placeholder, NULL, NULL, COMPLETE_##completion, __VA_ARGS__})

const Command commands[] = {
    {"run", command_run, "Start a program, and record it and its children", run_options,
     OPERANDS("[--] PROGRAM [ARGUMENT...]", FILES), 1, ANY, .options_come_first = true,
     .heading = "Record"},
    {"attach", command_attach, "Record a running program until it ends or you press Ctrl-C",
     attach_options, OPERANDS("PID|NAME", RUNNING_PROGRAMS), 1, 1},
    {"detach", command_detach, "Stop recording a program, and remove its probes", NULL,
     OPERANDS("PID|NAME", RUNNING_PROGRAMS), 1, 1},
    {"mark", command_mark, "Label this moment in the captures that are being recorded", NULL,
     OPERANDS("TEXT", NOTHING), 1, 1},
    {"env", command_env, "Print the shell variables that let gfxmon see ITT annotations"},

    {"report", command_report, "Show how a program ran, and why it stuttered", report_options,
     OPERANDS("CAPTURE", CAPTURES), 1, 1, .heading = "Analyse"},
    {"hotspots", command_hotspots, "Show where a program spent its time", hotspots_options,
     OPERANDS("CAPTURE", CAPTURES), 1, 1},
    {"symbolize", command_symbolize,
     "Add functions and source lines to a capture, from debug files", symbolize_options,
     OPERANDS("CAPTURE", CAPTURES), 1, 1},
    {"trace", command_trace, "List a program's OpenCL, CUDA and Vulkan compute calls",
     trace_options, OPERANDS("CAPTURE", CAPTURES), 1, 1},
    {"compare", command_compare, "Show runs side by side, and whether they differ beyond noise",
     compare_options, OPERANDS("CAPTURE [vs] CAPTURE...", CAPTURES), 2, ANY},
    {"history", command_history, "Show a program's runs over time, and what changed between them",
     history_options, OPERANDS("[NAME]", RECORDED_PROGRAMS), 0, 1},
    {"export", command_export, "Convert a capture for a spreadsheet or another tool",
     export_options, OPERANDS("CAPTURE", CAPTURES), 1, 1},
    {"kernel", command_kernel, "Show the registers and occupancy of OpenCL kernels, without a GPU",
     kernel_options, OPERANDS("FILE|CAPTURE [KERNEL]", CAPTURES), 1, 2},

    {"list", command_list, "List your captures", .heading = "Manage captures"},
    {"import", command_import, "Add a capture, or a MangoHud or PresentMon log, to your captures",
     NULL, OPERANDS("FILE", FILES), 1, 1},
    {"name", command_name, "Name and keep a capture; an empty name undoes that", NULL,
     OPERANDS("CAPTURE TEXT", CAPTURES), 2, 2},
    {"pin", command_pin, "Keep captures from being deleted to make room", NULL,
     OPERANDS("CAPTURE...", CAPTURES), 1, ANY},
    {"unpin", command_unpin, "Allow captures to be deleted to make room", NULL,
     OPERANDS("CAPTURE...", CAPTURES), 1, ANY},
    {"rm", command_rm, "Delete captures", rm_options, OPERANDS("CAPTURE...", CAPTURES), 1, ANY},

    {"status", command_status, "Show the daemon's state and where its files are",
     .heading = "Control the daemon"},
    {"ps", command_ps, "List your programs that draw or compute"},
    {"top", command_top, "Show those programs live, with their frame times", top_options},
    {"auto", command_auto, "Turn auto-detect on or off for your programs, or show its state", NULL,
     OPERANDS("[on|off]", NOTHING, switch_choice), 0, 1},
    {"ignore", command_ignore, "Add a program to auto-detect's ignore list, or show the list", NULL,
     OPERANDS("[NAME]", RUNNING_PROGRAMS), 0, 1},
    {"unignore", command_unignore, "Remove a program from the ignore list", NULL,
     OPERANDS("NAME", RUNNING_PROGRAMS), 1, 1},
    {"metrics", command_metrics, "Print counts of frames, stutters and failures for Prometheus"},
    {"reload", command_reload, "Make the daemon read its configuration again (needs root)"},

    {"doctor", command_doctor, "Check this machine, or find out why a program is not recorded",
     doctor_options, OPERANDS("[PID|NAME]", RUNNING_PROGRAMS), 0, 1,
     .heading = "Troubleshoot and set up"},
    {"log", command_log, "Show the MonitorLog: what was recorded, what was not, and why",
     log_options},
    {"explain", command_explain, "Explain a reason code, or list them all", explain_options,
     OPERANDS("[CODE]", NOTHING, code_choice), 0, 1},
    {"about", command_about, "Describe this system, its GPUs and their drivers", about_options},
    {"reset", command_reset, "Remove all your settings, captures, history and log", reset_options},
    {"completion", command_completion, "Print the tab completion script for a shell", NULL,
     OPERANDS("bash|zsh|fish", NOTHING, shell_choice), 1, ANY, .options_come_first = true},
    {},
};

const Command *command_find(const char *name) {
    for (const Command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

const Option *command_option(const Command *command, size_t index) {
    for (const Option *option = command->options; option && option->name; option++)
        if (index-- == 0)
            return option;
    return index < COUNT_OF(common_options) ? &common_options[index] : NULL;
}
