/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/identity/program.h"

#include <regex.h>
#include <stdarg.h>
#include <string.h>

#include "daemon/common/plain-file.h"
#include "daemon/helpers/unwind/core/root.h"

#define TEXT_BYTES_MAX (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int program_find(const Program *program, const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    return length < PATH_MAX ? root_find(program->root, program->cwd, path) : -1;
}

char *file_take_text(int handle) {
    _cleanup_(closep) int file = plain_file_open(handle);
    _cleanup_(freep) char *text = file < 0 ? NULL : malloc(TEXT_BYTES_MAX);
    ssize_t length = text ? read(file, text, TEXT_BYTES_MAX - 1) : -1;

    if (length < 0)
        return NULL;
    text[length] = '\0';
    return strdup(text + strspn(text, BYTE_ORDER_MARK));
}

Bytes file_take_bytes(int handle) {
    _cleanup_(closep) int file = plain_file_open(handle);

    return bytes_of_file(file);
}

DIR *file_take_folder(int handle) {
    _cleanup_(closep) int folder = handle;

    return fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool file_take_path(char out[PATH_MAX], int handle) {
    _cleanup_(closep) int file = handle;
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
