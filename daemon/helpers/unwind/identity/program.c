/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/identity/program.h"

#include <fcntl.h>
#include <regex.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TEXT_BYTES_MAX (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Opening a device or a pipe can have effects, so the kind of file is checked first. */
static int open_plain(int directory, const char *path) {
    struct stat st;

    if (fstatat(directory, path, &st, 0) < 0 || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
        return -1;
    return openat(directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

int program_open(const Program *program, const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    if (path[0] != '/')
        return open_plain(program->cwd, path);

    int fd = open_plain(program->root, path + strspn(path, "/"));
    return fd < 0 ? open_plain(AT_FDCWD, path) : fd;
}

char *file_take_text(int fd) {
    _cleanup_(closep) int file = fd;
    _cleanup_(freep) char *text = file < 0 ? NULL : malloc(TEXT_BYTES_MAX);
    ssize_t length = text ? read(file, text, TEXT_BYTES_MAX - 1) : -1;

    if (length < 0)
        return NULL;
    text[length] = '\0';
    return strdup(text + strspn(text, BYTE_ORDER_MARK));
}

Bytes file_take_bytes(int fd) {
    _cleanup_(closep) int file = fd;

    return bytes_of_file(file);
}

void file_unmap(Bytes *bytes) {
    if (bytes->start)
        munmap((void *)bytes->start, bytes->size);
}

bool file_take_path(char out[PATH_MAX], int fd) {
    _cleanup_(closep) int file = fd;
    char link[32];

    FORMAT(link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, out, PATH_MAX - 1);
    out[MAX(length, 0)] = '\0';
    return length > 0;
}

int path_folder_length(const char *path) {
    return (int)((strrchr(path, '/') ?: path) - path);
}

int path_stem_length(const char *path) {
    return (int)((strrchr(basename(path), '.') ?: path + strlen(path)) - path);
}

const char *text_find_quoted(char *out, size_t size, const char *text, const char *before) {
    char pattern[256];
    regmatch_t match;
    regex_t regex;
    size_t used = 0;

    FORMAT(pattern, "%s[\"']", before);
    if (!text || regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE) != 0)
        return NULL;
    bool is_found = regexec(&regex, text, 1, &match, 0) == 0;
    regfree(&regex);
    if (!is_found)
        return NULL;

    const char *at = text + match.rm_eo;
    for (char quote = at[-1]; *at && *at != quote && *at != '\n'; at++) {
        at += at[0] == '\\' && at[1] && strchr("\\\"'", at[1]);
        if (used + 1 < size)
            out[used++] = *at;
    }

    /* A string without its end is in a file that was cut short. */
    out[*at && *at != '\n' ? used : 0] = '\0';
    return out[0] ? at + 1 : NULL;
}
