/* SPDX-License-Identifier: MIT */
/* gfxmon's command line. */
#include <dbus/dbus.h>
#include <stdarg.h>
#include <string.h>

#include "agent/cli/options.h"
#include "daemon/common/text.h"

#define ANY INT_MAX

typedef struct Command {
    const char *name;
    CommandFunction *function;
    int min_words, max_words;
    const char *options; /* the letters of those in options.c, besides --json and --help */
    const char *synopsis, *summary;
} Command;

static const Command commands[] = {
    {"status", command_status, 0, 0, "", "", "Show the daemon's state and where its files are"},
    {"ps", command_ps, 0, 0, "", "", "List the programs that draw or compute"},
    {"top", command_top, 0, 0, "n", "[-n COUNT]", "The same, live, with their frame times"},
    {"auto", command_auto, 0, 1, "", "[on|off]", "Show or switch auto-detect for your programs"},
    {"ignore", command_ignore, 0, 1, "", "[NAME]",
     "Keep auto-detect off a program, or show the ignore list"},
    {"unignore", command_unignore, 1, 1, "", "NAME", "Have auto-detect watch it again"},
    {"reload", command_reload, 0, 0, "", "", "Have the daemon read its configuration again (root)"},
    {"attach", command_attach, 1, 1, "dboRC",
     "PID|NAME [--duration SECONDS] [--background] [--force] [--counters LIST] [-o FILE]",
     "Record a running program until it ends or Ctrl-C"},
    {"detach", command_detach, 1, 1, "", "PID|NAME", "Finish its capture and remove its probes"},
    {"run", command_run, 1, ANY, "oeEcC",
     "[-o FILE] [--env K=V] [--env-file FILE] [--cwd DIR] [--counters LIST] -- PROGRAM...",
     "Start a program, and record it and its children"},
    {"env", command_env, 0, 0, "", "",
     "Print what a shell needs so that its programs' ITT marks are seen: eval \"$(gfxmon env)\""},
    {"list", command_list, 0, 0, "", "", "List your captures"},
    {"report", command_report, 1, 1, "", "CAPTURE", "Show how a program ran, and why it stuttered"},
    {"hotspots", command_hotspots, 1, 1, "nyTUsSmArZtK",
     "CAPTURE [--by function|module|thread|domain|frame] [--top-down] [--bottom-up]\n"
     "        [-n COUNT] [--from SECONDS] [--to SECONDS] [--domain NAME] [--frame N]\n"
     "        [--slow] [--fast] [--thread NAME] [--counter NAME]",
     "Show where its CPU time went"},
    {"trace", command_trace, 1, 1, "GikxXn",
     "CAPTURE [--grep REGEX] [-i] [--kernels] [--transfers] [--failed] [-n COUNT]",
     "Show its OpenCL, CUDA and Vulkan compute calls"},
    {"export", command_export, 1, 1, "Fo", "CAPTURE --format frames|kernels|folded [-o FILE]",
     "Write every frame or launch as CSV, or the samples for a flame graph"},
    {"import", command_import, 1, 1, "", "FILE", "Add a capture's file to your captures"},
    {"rm", command_rm, 1, ANY, "", "CAPTURE...", "Delete captures"},
    {"kernel", command_kernel, 1, 2, "DIOguJa",
     "FILE|CAPTURE [KERNEL] [-D NAME=VALUE] [-I DIR] [--build-option OPTION]\n"
     "        [--target GPU,...|cpu] [--source] [--ir] [--assembly]",
     "Compile OpenCL kernels without a GPU, and show their registers and occupancy"},
    {"log", command_log, 0, 0, "pf", "[--pid PID] [--follow]",
     "Show the MonitorLog: what was attached, what was not, and why"},
    {"explain", command_explain, 0, 1, "", "[CODE]", "Explain a reason code, or list them all"},
    {"doctor", command_doctor, 0, 1, "B", "[PID|NAME] [--bundle FILE]",
     "Check this machine, or why a program is not captured"},
    {"about", command_about, 0, 0, "", "", "Describe this system, its GPUs and their drivers"},
};

static const char capture_words[] =
    "CAPTURE is `last`, an id, a program's name or pid, or a path.\n";

int usage_error(const char *command, const char *format, ...) {
    char problem[256], escaped[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);

    text_escape(escaped, sizeof(escaped), problem);
    fprintf(stderr, "gfxmon: %s. See `gfxmon %s%s--help`.\n", escaped, command,
            command[0] ? " " : "");
    return EXIT_USAGE;
}

static void print_help(FILE *out) {
    fputs("Usage: gfxmon COMMAND [OPTION...]\n\n"
          "Records the frames and kernels of any 3D or compute program, from outside.\n\n",
          out);
    FOREACH_ARRAY (command, commands, COUNT_OF(commands))
        fprintf(out, "  %s%s%s\n      %s\n", command->name, command->synopsis[0] ? " " : "",
                command->synopsis, command->summary);
    fprintf(out, "\n%sEvery command takes --json and --help. gfxmon --version shows the version.\n",
            capture_words);
}

static const Command *find_command(const char *name) {
    FOREACH_ARRAY (command, commands, COUNT_OF(commands))
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

static int run_command(const Command *command, int argc, char **argv, bool json, Reason *why) {
    _cleanup_(freep) VariableSource *variables = calloc(argc, sizeof(*variables));
    _cleanup_(freep) const char **targets = calloc(argc, sizeof(*targets)),
                                **options = calloc(argc, 2 * sizeof(*options));
    Invocation invocation = {command->name, .json = json,         .variables = variables,
                             .frame = -1,   .targets = {targets}, .compiler_options = {options}};
    const char *letters = command->function == command_run ? "+:ho:n:f" : ":ho:n:fD:I:i";
    const char *expected;

    if (!variables || !targets || !options)
        return reason_out_of_memory(why);

    for (int letter; (letter = getopt_long(argc, argv, letters, long_options, NULL)) >= 0;) {
        if (letter == 'h') {
            printf("Usage: gfxmon %s [--json]%s%s\n\n%s.\n%s", command->name,
                   command->synopsis[0] ? " " : "", command->synopsis, command->summary,
                   strstr(command->synopsis, "CAPTURE") ? capture_words : "");
            return EXIT_SUCCESS;
        }
        if (letter == ':')
            return usage_error(command->name, "%s needs a value", argv[optind - 1]);
        if (letter == '?' && optopt)
            return usage_error(command->name, "there is no option -%c", optopt);
        if (letter == '?')
            return usage_error(command->name, "there is no option %s", argv[optind - 1]);
        if (letter != 'j' && !strchr(command->options, letter))
            return usage_error(command->name, "%s takes no --%s", command->name,
                               option_name(letter));
        if ((expected = option_set(&invocation, letter, optarg)))
            return usage_error(command->name, "%s, not \"%s\"", expected, optarg);
    }

    invocation.words = argv + optind;
    invocation.word_count = argc - optind;
    if (invocation.word_count < command->min_words)
        return usage_error(command->name, "%s needs %.*s", command->name,
                           (int)strcspn(command->synopsis, "\n"), command->synopsis);
    if (invocation.word_count > command->max_words)
        return usage_error(command->name, "\"%s\" is one word too many",
                           invocation.words[command->max_words]);
    return command->function(&invocation, why);
}

static int run(int argc, char **argv, Reason *why) {
    bool json = argc > 1 && strcmp(argv[1], "--json") == 0;
    const char *name = argc > 1 + json ? argv[1 + json] : NULL;
    const Command *command = name ? find_command(name) : NULL;

    if (command)
        return run_command(command, argc - 1 - json, argv + 1 + json, json, why);

    if (!name) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_help(stdout);
    else if (strcmp(name, "--version") == 0)
        puts("gfxmon " GFXMON_VERSION);
    else
        return usage_error("", "there is no command \"%s\"", name);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    Reason why;

    /* libdbus would ignore SIGPIPE, for this program and for those that it runs. */
    dbus_connection_set_change_sigpipe(false);
    text_init();

    int status = run(argc, argv, &why);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status >= 0)
        status = reason_set_errno(&why, REASON_FILE_UNWRITABLE, errno, "standard output");
    if (status < 0)
        reason_print(&why, stderr);

    dbus_shutdown();
    return status < 0 ? EXIT_FAILURE : status;
}
