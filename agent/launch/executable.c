/* SPDX-License-Identifier: MIT */
#include "agent/launch/executable.h"

#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

/* These are Linux's limits on the length of a #! line and on a chain of interpreters. */
#define HEAD_BYTES 256
#define INTERPRETERS_MAX 5

DEFINE_CLEANUP(Elf *, elf_end)

static int find(Executable *executable, const char *name, const ExecContext *context, int depth,
                Reason *why);

static bool is_missing(const char *path, const ExecContext *context) {
    return faccessat(context->directory, path, F_OK, 0) < 0 &&
           (errno == ENOENT || errno == ENOTDIR);
}

static bool is_file(int directory, const char *path) {
    struct stat status;

    return fstatat(directory, path, &status, 0) == 0 && !S_ISDIR(status.st_mode);
}

/* Wine and Mono can register with binfmt_misc, and Linux then starts an .exe through them. */
static bool binfmt_starts_windows_programs(void) {
    _cleanup_(globfree) glob_t formats = {};

    glob("/proc/sys/fs/binfmt_misc/*", 0, NULL, &formats);
    FOREACH_ARRAY (path, formats.gl_pathv, formats.gl_pathc) {
        _cleanup_(fclosep) FILE *file = fopen(*path, "re");
        char text[1024] = {};

        if (file && fread(text, 1, sizeof(text) - 1, file) && !strstr(text, "disabled\n") &&
            (strstr(text, "\nmagic 4d5a") || strcasestr(text, "\nextension .exe\n")))
            return true;
    }
    return false;
}

/* A program for another processor is not checked, because its emulator has loaders of its own. */
static int check_loader(int fd, const char *path, const ExecContext *context, Reason *why) {
    elf_version(EV_CURRENT);

    _cleanup_(elf_endp) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    char loader[PATH_MAX] = {};
    GElf_Ehdr header;
    GElf_Phdr segment;

    if (!gelf_getehdr(elf, &header) ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_386))
        return 0;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP &&
            pread(fd, loader, sizeof(loader) - 1, (off_t)segment.p_offset) > 0 &&
            is_missing(loader, context))
            return reason_set(why, REASON_LOADER_NOT_FOUND, "%s is a %d-bit program and needs %s",
                              path, gelf_getclass(elf) == ELFCLASS32 ? 32 : 64, loader);
    return 0;
}

static int check_interpreter(const char *name, const char *script, const ExecContext *context,
                             int depth, Reason *why) {
    Executable interpreter;

    int r = find(&interpreter, name, context, depth + 1, why);
    if (r >= 0 || why->code != REASON_PROGRAM_NOT_FOUND)
        return r;
    if (strchr(name, '\r'))
        return reason_set(why, REASON_SCRIPT_HAS_CRLF, "%s", script);
    return reason_set(why, REASON_INTERPRETER_NOT_FOUND, "%s needs %s%s", script, name,
                      strchr(name, '/') ? "" : ", which is not in PATH");
}

/* @line is the text after the #!. */
static int check_script(char *line, const char *path, const ExecContext *context, int depth,
                        Reason *why) {
    char *rest, name[HEAD_BYTES + 2];
    const char *first = strtok_r(line, " \t", &rest), *second = strtok_r(NULL, " \t", &rest);

    if (!first || depth >= INTERPRETERS_MAX)
        return 0;

    /* Linux does not search PATH for the interpreter, but env does search it for its argument. */
    FORMAT(name, "%s%s", strchr(first, '/') ? "" : "./", first);
    int r = check_interpreter(name, path, context, depth, why);
    if (r >= 0 && strcmp(basename(name), "env") == 0 && second && second[0] != '-' &&
        !strchr(second, '='))
        r = check_interpreter(second, path, context, depth, why);
    return r;
}

static int check_file(Executable *executable, const ExecContext *context, int depth, Reason *why) {
    const char *path = executable->path;
    char head[HEAD_BYTES + 1] = {};
    struct stat status;

    if (fstatat(context->directory, path, &status, 0) < 0)
        return reason_set_errno(why, REASON_PROGRAM_NOT_STARTED, errno, "%s", path);
    if (!S_ISREG(status.st_mode))
        return reason_set(why, REASON_NOT_EXECUTABLE, "%s is %s", path,
                          S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");

    /* A program can be executable without being readable. */
    _cleanup_(closep) int fd = openat(context->directory, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, head, HEAD_BYTES);
    char *line_end = strchrnul(head, '\n');

    executable->is_text = *line_end || line_end - head == length;
    *line_end = '\0';
    if (!executable->is_text && strncmp(head, "MZ", 2) == 0 && !binfmt_starts_windows_programs())
        return reason_set(why, REASON_WINDOWS_PROGRAM, "%s", path);
    if (faccessat(context->directory, path, X_OK, AT_EACCESS) < 0)
        return reason_set(why, REASON_NOT_EXECUTABLE, "%s", path);
    if (strncmp(head, "#!", 2) == 0)
        return check_script(head + 2, path, context, depth, why);
    return fd < 0 ? 0 : check_loader(fd, path, context, why);
}

/* The search skips a file that cannot start, and reports it only if no later file can. */
static int search(Executable *executable, const char *name, const ExecContext *context, int depth,
                  Reason *why) {
    Reason later;
    int r = 0;

    for (const char *entry = context->search_path, *end; entry; entry = *end ? end + 1 : NULL) {
        end = strchrnul(entry, ':');
        FORMAT(executable->path, "%.*s%s/%s", (int)(end - entry), entry, end == entry ? "." : "",
               name);
        if (is_file(context->directory, executable->path) &&
            (r = check_file(executable, context, depth, r < 0 ? &later : why)) >= 0)
            return 0;
    }

    if (r < 0)
        return r;
    if (is_file(context->directory, name))
        return reason_set(why, REASON_PROGRAM_NOT_FOUND,
                          "\"%s\" is not in PATH; for the file in %s, write ./%s", name,
                          context->directory_name, name);
    return reason_set(why, REASON_PROGRAM_NOT_FOUND, "\"%s\" is not in PATH, which is %s", name,
                      context->search_path);
}

static int find(Executable *executable, const char *name, const ExecContext *context, int depth,
                Reason *why) {
    char target[PATH_MAX] = {};

    if (!strchr(name, '/'))
        return search(executable, name, context, depth, why);

    COPY_STRING(executable->path, name);
    if (!is_missing(name, context))
        return check_file(executable, context, depth, why);
    if (readlinkat(context->directory, name, target, sizeof(target) - 1) > 0)
        return reason_set(why, REASON_PROGRAM_NOT_FOUND, "%s is a broken link to %s", name, target);
    if (name[0] == '/')
        return reason_set(why, REASON_PROGRAM_NOT_FOUND, "%s", name);
    return reason_set(
        why, REASON_PROGRAM_NOT_FOUND, "there is no %s in %s%s", name, context->directory_name,
        is_file(AT_FDCWD, name) ? "; the path counts from --cwd, not from the current directory"
                                : "");
}

int executable_find(Executable *executable, const char *name, const ExecContext *context,
                    Reason *why) {
    return find(executable, name, context, 0, why);
}
