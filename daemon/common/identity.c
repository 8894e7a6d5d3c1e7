/* SPDX-License-Identifier: MIT */
#include "daemon/common/identity.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/common/text.h"

/* Linux starts a script as three words at most: its interpreter, one option, and its path. */
#define SCRIPT_WORDS 3

/*
 * How to find the program in an interpreter's command line: it is the first word that is not an
 * option. All members are fnmatch() patterns.
 */
typedef struct Interpreter {
    const char *executables;
    const char *with_value; /* options whose value is the next word */
    const char *with_code;  /* options after which there is no file */
    const char *program;    /* what the program's name must look like, if anything */
    const char *file;       /* which names are files, where the program may be a class instead */
} Interpreter;

#define WINE "wine?(64)?(-preloader)"

static const Interpreter interpreters[] = {
    {WINE, .program = "!(?(*/)" WINE ")"},
    {"@(python|pypy)*([0-9.])?(d|t)", "@(-*([bBdEiIOPqsSuvx])[WX]|--check-hash-based-pycs)",
     "-*([bBdEiIOPqsSuvx])c*"},
    {"java?(w)",
     "@(-cp|-classpath|--class-path|-p|--*module-path|--add-@(modules|opens|exports|"
     "reads)|--patch-module|--enable-native-access|--limit-modules|--source)",
     .file = "*.@(jar|java)"},
    {"@(mono?(-sgen)|dotnet)", "--@(config|depsfile|runtimeconfig)", .program = "*.@(exe|dll)"},
    {"@(node?(js)|electron|gjs?(-console))", "@(-r|--require|--import|-I)", "@(-e|--eval|-p|-c)"},
    {"@(ruby|perl|lua|luajit|wish|tclsh|php|julia|love)*([-0-9.])", "-[Irlt]", "-[eE]"},
    {"ld?(-linux*|-2.*).so*", "--@(library-path|preload|argv0|audit|inhibit-rpath)"},
};

static bool matches(const char *pattern, const char *word) {
    return pattern && fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static const Interpreter *find_interpreter(const char *executable) {
    FOREACH_ARRAY (interpreter, interpreters, COUNT_OF(interpreters))
        if (matches(interpreter->executables, executable))
            return interpreter;
    return NULL;
}

bool identity_is_interpreter(const char *executable) {
    return find_interpreter(executable);
}

bool identity_is_wine(const char *executable) {
    return matches(WINE, executable);
}

bool identity_may_differ(const Process *process) {
    return identity_is_interpreter(basename(process->executable)) ||
           strcmp(process->alias, process->name) != 0;
}

typedef struct Program {
    char *word;   /* NULL if none was found */
    bool is_file; /* a file that the executable runs, not a module, a class or a link */
} Program;

/*
 * Wine removes itself from the command line. So where a pattern says what the program looks like,
 * the search includes the first word.
 */
static Program find_interpreted(const Interpreter *interpreter, const Words *words) {
    char *word = interpreter->program ? NULL : words->bytes;

    while ((word = words_next(words, word))) {
        if (matches(interpreter->with_code, word))
            break;
        if (matches("-m*", word) && matches(interpreter->executables, "python"))
            return (Program){word[strlen("-m")] ? word + strlen("-m") : words_next(words, word)};
        if (matches(interpreter->with_value, word))
            word = words_next(words, word) ?: word;
        else if (!strchr("-@", word[0]) && matches(interpreter->program ?: "*", word))
            return (Program){word, matches(interpreter->file ?: "*", word)};
    }
    return (Program){};
}

/*
 * Finds the word that the main thread is named after. Linux names it after the file that was
 * executed, which is the first word or, for a script, the one after the interpreter and its option.
 * A thread that has been renamed matches no word, and a program that executes itself again through
 * /proc gets no new name.
 */
static Program find_executed(const char *alias, const Words *words) {
    size_t length = strlen(alias) == THREAD_NAME_LENGTH_MAX ? THREAD_NAME_LENGTH_MAX : SIZE_MAX;
    char *word = NULL;

    for (int i = 0; i < SCRIPT_WORDS && (word = words_next(words, word)); i++)
        if (strncmp(basename(word), alias, length) == 0 && (i == 0 || strchr(word, '/')) &&
            !matches("@(exe|/proc/*|/dev/*)", word))
            return (Program){word, i > 0};
    return (Program){};
}

static void read_name(Identity *identity, const char *executable, const char *alias,
                      const Words *words) {
    const Interpreter *interpreter = find_interpreter(executable);
    Program program = interpreter ? find_interpreted(interpreter, words) : (Program){};

    if (!program.word && !identity_is_wine(executable))
        program = find_executed(alias, words);
    if (program.is_file)
        text_escape(identity->origin.program_path, sizeof(identity->origin.program_path),
                    program.word);

    _cleanup_(freep) char *path = program.word ? strdup(program.word) : NULL;
    char *rest = path;
    for (const char *part; (part = strsep(&rest, "/\\"));)
        if (part[0] && strcmp(part, ".") != 0)
            text_escape(identity->name, sizeof(identity->name), part);
}

void identity_of_words(Identity *identity, const char *executable, const char *alias,
                       const Words *arguments, const Words *environment) {
    uint64_t id;

    *identity = (Identity){};
    read_name(identity, executable, alias, arguments);
    if (identity_is_wine(executable) && identity->name[0] && !strchr(identity->name, '.'))
        strncat(identity->name, ".exe", sizeof(identity->name) - strlen(identity->name) - 1);

    if (text_to_number(words_variable(environment, "SteamAppId"), UINT32_MAX, &id))
        identity->origin.steam_app_id = (int64_t)id;
    text_escape(identity->origin.flatpak_id, sizeof(identity->origin.flatpak_id),
                words_variable(environment, "FLATPAK_ID"));
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++)
        variables_set(&identity->origin.variables, variable,
                      words_variable(environment, variable_names[variable]));
}

void identity_read(Identity *identity, const char *executable, const char *alias, int cmdline,
                   int environment) {
    _cleanup_(words_clear) Words arguments = words_read(cmdline);
    _cleanup_(words_clear) Words variables = words_read(environment);

    identity_of_words(identity, executable, alias, &arguments, &variables);
}

static bool is_called(const Process *process, const char *name, IdentityReader *reader) {
    Identity identity;

    if (strcasecmp(name, process->name) == 0 || strcasecmp(name, process->alias) == 0 ||
        strcasecmp(name, basename(process->executable)) == 0)
        return true;

    /* Reading an identity takes a helper, which is too slow to do for every process. */
    if (!identity_is_interpreter(basename(process->executable)) &&
        strncasecmp(name, process->alias, THREAD_NAME_LENGTH_MAX) != 0)
        return false;
    reader(process, &identity);
    return strcasecmp(name, identity.name) == 0;
}

static bool is_within(const NameSearch *search, const Process *process) {
    if (search->caller != 0 && process->owner != search->caller)
        return false;
    FOREACH_ARRAY (orphan, search->orphans, search->orphan_count)
        if (*orphan == process->pid)
            return true;
    return process_descends_from(process->pid, search->tree);
}

int identity_find(const NameSearch *search, pid_t *pid, Reason *why) {
    _cleanup_(closedirp) DIR *proc = opendir("/proc");
    char wanted[PROCESS_PATH_SIZE], ids[160] = "";
    unsigned count = 0;

    if (!proc)
        return reason_set_errno(why, REASON_NAME_NOT_FOUND, errno, "reading /proc");

    text_escape(wanted, sizeof(wanted), search->name);
    for (pid_t id; wanted[0] && (id = process_next_id(proc));) {
        Process process;

        if (process_read(id, &process, NULL, why) < 0 || !is_within(search, &process) ||
            !is_called(&process, wanted, search->reader))
            continue;

        if (++count <= 10)
            text_list_add(ids, sizeof(ids), "%d", id);
        *pid = id;
    }

    if (count == 0)
        return reason_set(why, REASON_NAME_NOT_FOUND, "\"%s\"", wanted);
    if (count > 1)
        return reason_set(why, REASON_NAME_AMBIGUOUS, "\"%s\" matches %s%s", wanted, ids,
                          count > 10 ? " and more" : "");
    return 0;
}
