/* SPDX-License-Identifier: MIT */
/* A Program is the watched process as it sees itself: its arguments, its environment and its files.
 * The code in this folder finds its title and its translators from those. All of it is the user's
 * own writing, so a file that is missing, odd or huge only means that it tells nothing. */
#pragma once

#include <dirent.h>
#include <limits.h>

#include "daemon/common/binary/pe.h"
#include "daemon/common/identity.h"
#include "daemon/common/words.h"

typedef struct Program {
    int root, cwd; /* directories, opened with O_PATH */
    Words arguments, environment;
    Identity identity;
    const char *executable; /* its path; under Wine that of the .exe; NULL until that is mapped */
    const Pe *pe;           /* the .exe, or NULL */
} Program;

/* Returns a handle (see plain-file.h) of a file or a directory, or -1. The path is resolved inside
 * the program's root, so that a sandboxed program cannot have a file read that is hidden from it.
 */
int program_find(const Program *program, const char *format, ...) _printf_(2);

/* These take over @handle, which may be -1. */

/* Returns the text of a small regular file for the caller to free, or NULL. */
char *file_take_text(int handle);

/* Maps a regular file of any size. Release it with bytes_unmap(). */
Bytes file_take_bytes(int handle);

/* Opens a directory for listing, or returns NULL. */
DIR *file_take_folder(int handle);

/* Writes the absolute path of the file, and returns whether there is one. */
bool file_take_path(char out[PATH_MAX], int handle);

/* Returns the length of the part of @path before its last slash, or before its name's last dot. */
int path_folder_length(const char *path);
int path_stem_length(const char *path);

/* Finds the first line of @text that matches the extended regular expression @before in any letter
 * case, and copies the quoted string that follows the match. Returns the place after that string,
 * or NULL. @text may be NULL. */
const char *text_find_quoted(char *out, size_t size, const char *text, const char *before);
