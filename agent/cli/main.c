/* SPDX-License-Identifier: MIT */
/* gfxmon's command line. */
#include <dbus/dbus.h>
#include <stdarg.h>
#include <string.h>

#include "agent/cli/options.h"
#include "daemon/common/text.h"

static const char capture_words[] =
    "CAPTURE is `last`, an id, a name that you gave, a program's name or pid, or a path.\n";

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
    for (const Command *command = commands; command->name; command++)
        fprintf(out, "  %s%s%s\n      %s\n", command->name, command->synopsis[0] ? " " : "",
                command->synopsis, command->summary);
    fprintf(out, "\n%sEvery command takes --json and --help. gfxmon --version shows the version.\n",
            capture_words);
}

static int run_command(const Command *command, int argc, char **argv, bool json, Reason *why) {
    _cleanup_(freep) VariableSource *variables = calloc(argc, sizeof(*variables));
    _cleanup_(freep) const char **targets = calloc(argc, sizeof(*targets)),
                                **options = calloc(argc, 2 * sizeof(*options));
    Invocation invocation = {command->name, .json = json,         .variables = variables,
                             .frame = -1,   .targets = {targets}, .compiler_options = {options}};
    const char *letters =
        command->function == command_run || command->function == command_completion
            ? "+:ho:n:f"
            : ":ho:n:fD:I:i";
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
    if (invocation.part.to_s && invocation.part.to_s <= invocation.part.from_s)
        return usage_error(command->name, "--to must be after --from");
    return command->function(&invocation, why);
}

static int run(int argc, char **argv, Reason *why) {
    bool json = argc > 1 && strcmp(argv[1], "--json") == 0;
    const char *name = argc > 1 + json ? argv[1 + json] : NULL;
    const Command *command = name ? command_find(name) : NULL;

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
