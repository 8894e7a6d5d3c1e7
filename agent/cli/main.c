/* SPDX-License-Identifier: MIT */
/* gfxmon parses its command line by the tables in commands.c, prints help from the same tables,
 * and runs the command. */
#include <dbus/dbus.h>
#include <getopt.h>
#include <stdarg.h>
#include <string.h>

#include "agent/cli/command.h"
#include "daemon/common/text.h"

#define HELP_COLUMNS 80
#define HELP_INDENT 28
#define SENTENCE_BYTES 512

/* getopt_long() returns this plus the option's index for a long option. */
#define FIRST_LONG_OPTION 256
#define OPTIONS_MAX 64

int usage_error(const char *command, const char *format, ...) {
    char problem[SENTENCE_BYTES], escaped[2 * SENTENCE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);

    text_escape(escaped, sizeof(escaped), problem);
    fprintf(stderr, "gfxmon: %s%s See `gfxmon %s%s--help`.\n", escaped,
            text_ends_with(escaped, "...") ? "" : ".", command, command[0] ? " " : "");
    return EXIT_USAGE;
}

Part part_for_sharing(const Invocation *invocation) {
    Part part = invocation->part;

    part.without_names = !invocation->with_names;
    return part;
}

/* Writes what @argument must be, such as "one of average, p99, stutters". */
static const char *describe_argument(char out[SENTENCE_BYTES], const Argument *argument) {
    char choices[SENTENCE_BYTES] = "";

    for (size_t i = 0; argument->choice && argument->choice(i).name; i++)
        text_list_add(choices, sizeof(choices), "%s", argument->choice(i).name);
    snprintf(out, SENTENCE_BYTES, "%s%s%s", argument->expected, choices[0] ? " " : "", choices);
    return out;
}

/* Prints @text as the second column of a line on which @column characters have been printed. */
static void print_wrapped(char *text, int column) {
    bool is_crowded = column >= HELP_INDENT;

    for (char *word; (word = strsep(&text, " "));) {
        if (TAKE_AS(is_crowded, false) || column + 1 + strlen(word) > HELP_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", MAX(HELP_INDENT - column, 1), "", word);
    }
    putchar('\n');
}

static void print_option(const Option *option) {
    const Argument *argument = option->argument;
    char help[2 * SENTENCE_BYTES], choices[SENTENCE_BYTES];
    int column = printf(option->letter ? "  -%c, " : "      ", option->letter);

    column += printf("--%s %s", option->name, argument ? argument->placeholder : "");
    if (argument && argument->choice)
        FORMAT(help, "%s. %s is %s", option->help, argument->placeholder,
               describe_argument(choices, argument));
    else
        COPY_STRING(help, option->help);
    print_wrapped(help, column);
}

static void print_command_help(const Command *command) {
    const Argument *operands = command->operands;
    const Option *option;

    printf("Usage: gfxmon %s [OPTION...]%s%s\n\n%s.\n\nOptions:\n", command->name,
           operands ? " " : "", operands ? operands->placeholder : "", command->summary);
    for (size_t i = 0; (option = command_option(command, i)); i++)
        print_option(option);
    if (operands && operands->completion == COMPLETE_CAPTURES)
        puts("\nCAPTURE is `last`, an id from `gfxmon list`, a name that you gave a capture,\n"
             "the name or pid of a recorded program, or a path.");
}

static void print_help(FILE *out) {
    fputs("Usage: gfxmon COMMAND [OPTION...]\n\n"
          "Record and analyse the frames and kernels of any 3D or compute program.\n",
          out);
    for (const Command *command = commands; command->name; command++) {
        if (command->heading)
            fprintf(out, "\n%s:\n", command->heading);
        fprintf(out, "  %-11s %s\n", command->name, command->summary);
    }
    fputs("\n`gfxmon COMMAND --help` shows a command's options. Every command takes --json.\n"
          "`gfxmon --version` shows the version.\n",
          out);
}

/* Reads the next option. Returns NULL at the end of the options or for a mistake, which @result,
 * the return value of getopt_long(), tells apart. */
static const Option *next_option(const Command *command, int argc, char **argv, int *result) {
    char letters[2 * OPTIONS_MAX + 3];
    char *end = stpcpy(letters, command->options_come_first ? "+:" : ":");
    struct option names[OPTIONS_MAX + 1] = {};
    const Option *option;

    for (int i = 0; i < OPTIONS_MAX && (option = command_option(command, i)); i++) {
        names[i] = (struct option){option->name, !!option->argument, NULL, FIRST_LONG_OPTION + i};
        if (option->letter)
            end += sprintf(end, "%c%s", option->letter, option->argument ? ":" : "");
    }

    *result = getopt_long(argc, argv, letters, names, NULL);
    for (int i = 0; (option = command_option(command, i)); i++)
        if (*result == FIRST_LONG_OPTION + i || *result == option->letter)
            break;
    return option;
}

/* @result is from getopt_long(), and @word is the last word that it has read. */
static int refuse_option(const Command *command, int result, const char *word) {
    if (result == ':')
        return usage_error(command->name, "%s needs a value", word);
    if (optopt >= FIRST_LONG_OPTION)
        return usage_error(command->name, "%.*s takes no value", (int)strcspn(word, "="), word);
    return usage_error(command->name, "%s has no option %s", command->name,
                       optopt ? (char[]){'-', (char)optopt, '\0'} : word);
}

/* Checks the operands, and the rules between options that several commands share. */
static int check_invocation(const Command *command, const Invocation *invocation) {
    const char *page = invocation->html ?: "";

    if (invocation->operand_count < command->operands_min)
        return usage_error(command->name, "%s needs %s", command->name,
                           command->operands->placeholder);
    if (invocation->operand_count > command->operands_max)
        return usage_error(command->name, "unexpected argument \"%s\"",
                           invocation->operands[command->operands_max]);
    if (invocation->part.to_s && invocation->part.to_s <= invocation->part.from_s)
        return usage_error(command->name, "--to must be after --from");
    if (invocation->json && (strcmp(page, "-") == 0 || strcmp(page, "/dev/stdout") == 0))
        return usage_error(command->name, "--json and --html cannot share standard output");
    return 0;
}

static int run_command(const Command *command, int argc, char **argv, bool json, Reason *why) {
    size_t room = 2 * (size_t)argc;
    _cleanup_(freep) const char **words = calloc(4 * room, sizeof(*words));
    Invocation invocation = {command->name, .json = json, .frame = -1, .slower_percent = -1};
    char expected[SENTENCE_BYTES];
    int result;

    if (!words)
        return reason_out_of_memory(why);
    invocation.variables.words = words;
    invocation.targets.words = words + room;
    invocation.compiler_options.words = words + 2 * room;
    invocation.symbols.words = words + 3 * room;

    for (const Option *option; (option = next_option(command, argc, argv, &result));) {
        void *member = (char *)&invocation + option->member;

        if (strcmp(option->name, "help") == 0) {
            print_command_help(command);
            return EXIT_SUCCESS;
        }
        if (!option->argument)
            *(bool *)member = true;
        else if (!option->argument->parse(member, optarg))
            return usage_error(command->name, "--%s takes %s, not \"%s\"", option->name,
                               describe_argument(expected, option->argument), optarg);
    }
    if (result >= 0)
        return refuse_option(command, result, argv[optind - 1]);

    invocation.operands = argv + optind;
    invocation.operand_count = argc - optind;
    return check_invocation(command, &invocation) ?: command->function(&invocation, why);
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

    /* By default libdbus ignores SIGPIPE, which would also affect the programs that `run` starts.
     */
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
