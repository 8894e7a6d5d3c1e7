/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/python/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "daemon/common/macros.h"

#define FROZEN "<frozen "
#define LOCALS ".<locals>"
#define COMPREHENSION "<@(genexpr|listcomp|setcomp|dictcomp)>"
#define PART_SIZE 512

/* PyInstaller and its like remove the directory from every file's path, so that only the name tells
 * a library: these are the standard ones, and the usual ones for graphics. */
static const char bundled_libraries[] =
    " abc annotationlib argparse ast asyncio base64 bdb bisect bz2 calendar cmd code codecs codeop"
    " collections colorsys compression concurrent configparser contextlib contextvars copy copyreg"
    " cProfile csv ctypes curses dataclasses datetime dbm decimal difflib dis doctest email"
    " encodings enum filecmp fileinput fnmatch fractions ftplib functools genericpath getopt"
    " getpass gettext glob graphlib gzip hashlib heapq hmac html http imaplib importlib inspect io"
    " ipaddress json keyword linecache locale logging lzma mailbox mimetypes multiprocessing netrc"
    " numbers opcode operator optparse os pathlib pdb pickle pkgutil platform plistlib poplib"
    " posixpath pprint profile pstats pty pydoc queue quopri random re reprlib runpy sched secrets"
    " selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 ssl stat"
    " statistics string stringprep struct subprocess symtable sysconfig tarfile tempfile textwrap"
    " threading timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle types"
    " typing unittest urllib uuid warnings wave weakref webbrowser wsgiref xml xmlrpc zipfile"
    " zipimport zoneinfo"
    " _collections_abc _py_abc _pydecimal _strptime _threading_local _weakrefset"
    " arcade glfw moderngl numpy OpenGL PIL pygame pyglet PyInstaller pyopencl ";

/* The options -W and -X take the next word. The word after -c is code, and that after -m a module.
 */
const char *python_find_script(const Words *arguments) {
    const char *word = words_next(arguments, NULL);

    while (word && (word = words_next(arguments, word)) && word[0] == '-') {
        if (fnmatch("-*([a-zA-Z])c", word, FNM_EXTMATCH) == 0)
            return "";
        if (fnmatch("-[WX]", word, 0) == 0)
            word = words_next(arguments, word);
    }
    return word ?: "";
}

/* Returns the part of @file below the innermost directory whose path matches @pattern, or NULL. */
static const char *find_below(const char *file, const char *pattern) {
    char directory[PART_SIZE];

    for (size_t length = strlen(file); length-- > 0;) {
        if (file[length] != '/')
            continue;
        FORMAT(directory, "%.*s", (int)length, file);
        if (fnmatch(pattern, directory, FNM_EXTMATCH) == 0)
            return file + length + 1;
    }
    return NULL;
}

/* A program that is installed as a package is started by a script or a module of that name, or by
 * the path of one of its files. */
static bool is_started_as(const char *path, const char *script) {
    const char *name = basename(script);
    size_t length = strcspn(path, "/."), at = 0;

    while (at < length && tolower(name[at] == '-' ? '_' : name[at]) == tolower(path[at]))
        at++;
    return strstr(script, path) || (at == length && strchr(".", name[at]));
}

/* Returns the path of @file within the standard library or the installed packages, or NULL if it
 * is the program's own. */
static const char *find_in_library(const char *file, const char *script) {
    const char *path = find_below(file, "*/@(site|dist)-packages");
    char word[PART_SIZE];

    if (path)
        return is_started_as(path, script) ? NULL : path;
    if (strncmp(file, FROZEN, strlen(FROZEN)) == 0)
        return file + strlen(FROZEN);

    FORMAT(word, " %.*s ", (int)strcspn(file, "/."), file);
    if (strstr(bundled_libraries, word) ||
        fnmatch("@(pyimod|pyiboot|pyi_rth_)*", file, FNM_EXTMATCH) == 0)
        return file;
    return find_below(file, "*/@(lib?(64)/python3.+([0-9])?(t)|@(python3*|base_library).zip)");
}

/* Some libraries compile functions from text, under the name of a file that does not exist. In
 * "<string>", dataclasses has its methods within __create_fn__(), and namedtuple() has a lambda. */
static bool is_generated_by_library(const char *qualified_name, const char *file) {
    if (strcmp(file, "<string>") == 0)
        return fnmatch("@(__create_fn__*|<lambda>)", qualified_name, FNM_EXTMATCH) == 0;
    return fnmatch("<@(__array_function__ |?(c)attrs |@(decorator|makefun)-gen-)*>", file,
                   FNM_EXTMATCH) == 0;
}

static void cut_suffix(char *text, const char *suffix) {
    size_t length = strlen(text);

    if (length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0)
        text[length - strlen(suffix)] = '\0';
}

static char *last_part(char *name) {
    char *dot = strrchr(name, '.');

    return dot ? dot + 1 : name;
}

bool python_is_comprehension(const char *qualified_name) {
    return fnmatch("?(*.)" COMPREHENSION, qualified_name, FNM_EXTMATCH) == 0;
}

static void simplify(char name[PART_SIZE]) {
    for (char *at; (at = strstr(name, LOCALS));)
        memmove(at, at + strlen(LOCALS), strlen(at + strlen(LOCALS)) + 1);
    while (python_is_comprehension(name))
        if (last_part(name) == name)
            snprintf(name, PART_SIZE, "<module>");
        else
            last_part(name)[-1] = '\0';
}

CodeRole python_name_function(char *out, size_t size, const char *qualified_name, const char *file,
                              const char *script) {
    const char *in_library = find_in_library(file, script);
    char name[PART_SIZE], module[PART_SIZE];

    COPY_STRING(name, qualified_name);
    simplify(name);

    COPY_STRING(module, in_library ?: file);
    cut_suffix(module, in_library ? ">" : "");
    cut_suffix(module, ".py");
    cut_suffix(module, "/__init__");
    for (char *slash = module; in_library && (slash = strchr(slash, '/'));)
        *slash = '.';

    /* Every file has a `<module>`, and may have a `<lambda>`. */
    bool has_module = in_library || name[0] == '<';
    snprintf(out, size, "%s%s%s", has_module ? basename(module) : "", has_module ? "." : "", name);
    return in_library || is_generated_by_library(qualified_name, file) ? CODE_SYSTEM : CODE_OWN;
}
