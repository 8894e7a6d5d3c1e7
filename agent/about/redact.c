/* SPDX-License-Identifier: MIT */
#include "agent/about/redact.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>

#include "daemon/common/macros.h"

#define SHORT_NAME_MAX 2

static const char *const placeholders[] = {
    [SECRET_HOME] = "~", [SECRET_HOMES] = "~", [SECRET_USER] = "<user>", [SECRET_HOST] = "<host>"};

/* After each of these stands some user's name. Wine turns the slashes, and JSON doubles those. */
static const char *const user_folders[] = {"/home/", "/run/media/", "\\home\\", "\\home\\\\"};

/* What follows each of these is meant as a name, however short. */
static const char *const introductions[] = {"@", "=", "user ", "host "};

/* A place in a text. */
typedef struct Cursor {
    const char *start, *at;
} Cursor;

static bool follows(Cursor cursor, const char *words) {
    size_t length = strlen(words);

    return (size_t)(cursor.at - cursor.start) >= length &&
           memcmp(cursor.at - length, words, length) == 0;
}

static bool follows_any(Cursor cursor, const char *const *list, size_t count) {
    FOREACH_ARRAY (words, list, count)
        if (follows(cursor, *words))
            return true;
    return false;
}

static bool is_letter(char c) {
    return isalnum((unsigned char)c);
}

/* As in -I/home/ann/include. */
static bool follows_option(Cursor cursor) {
    size_t before = cursor.at - cursor.start;

    return *cursor.at == '/' && before >= 2 && cursor.at[-2] == '-' &&
           (before == 2 || cursor.at[-3] == ' ');
}

/* The last letter of \n, \t or \xNN is no part of the next word. */
static bool begins_word(Cursor cursor) {
    return cursor.at == cursor.start || !is_letter(cursor.at[-1]) || follows(cursor, "\\n") ||
           follows(cursor, "\\t") || follows_option(cursor) ||
           (cursor.at - cursor.start >= 4 && strncmp(cursor.at - 4, "\\x", 2) == 0);
}

/* The length of the folder's name at @at. A full stop after it ends the sentence. */
static size_t folder_length(const char *at) {
    size_t length = strcspn(at, "/\\ \t\r\n\"'`:;,()[]{}<>");

    while (length > 0 && at[length - 1] == '.')
        length--;
    return length;
}

/* The length of the domain at @at, such as ".example.org". One label alone may be a file's type. */
static size_t domain_length(const char *at) {
    size_t length = 0, labels = 0;

    for (; at[length] == '.' && is_letter(at[length + 1]); labels++)
        for (length++; is_letter(at[length]) || at[length] == '-';)
            length++;
    return labels >= 2 ? length : 0;
}

static size_t match_home(Cursor cursor, const char *home) {
    size_t length = strlen(home);

    while (length > 0 && home[length - 1] == '/')
        length--;
    if (home[0] != '/' || strncmp(cursor.at, home, length) != 0)
        return 0;
    return folder_length(cursor.at + length) == 0 ? length : 0;
}

static size_t match_homes(Cursor cursor, const char *folder) {
    size_t length = strlen(folder);
    size_t name =
        strncasecmp(cursor.at, folder, length) == 0 ? folder_length(cursor.at + length) : 0;

    return name ? length + name : 0;
}

static size_t match_name(Cursor cursor, const char *name, size_t length, SecretKind kind) {
    if (length == 0 || strncmp(cursor.at, name, length) != 0 || is_letter(cursor.at[length]))
        return 0;

    /* These tell nothing about anyone, and a placeholder is not replaced again. */
    const char *word = strndupa(name, length);
    if (strcmp(word, "root") == 0 || strcmp(word, "localhost") == 0 ||
        (follows(cursor, "<") && cursor.at[length] == '>' &&
         (strcmp(word, "user") == 0 || strcmp(word, "host") == 0)))
        return 0;

    if (kind == SECRET_HOST)
        length += domain_length(cursor.at + length);
    if (length > SHORT_NAME_MAX || cursor.at[length] == '@' ||
        (follows(cursor, "/") && cursor.at[length] == '/') ||
        follows_any(cursor, introductions, COUNT_OF(introductions)))
        return length;
    return 0;
}

/* How many bytes at @cursor give @secret away. */
static size_t match(Cursor cursor, const Secret *secret) {
    const char *text = secret->text ?: "";

    if (secret->kind == SECRET_HOME)
        return match_home(cursor, text);
    if (secret->kind == SECRET_HOMES)
        return match_homes(cursor, text);

    size_t length = match_name(cursor, text, strlen(text), secret->kind);
    if (length == 0 && secret->kind == SECRET_HOST)
        return match_name(cursor, text, strcspn(text, "."), secret->kind);
    return length;
}

/* The longest thing to hide at @cursor: its length, or 0, and its @kind. */
static size_t match_longest(Cursor cursor, const Secret *secrets, size_t count, SecretKind *kind) {
    size_t longest = 0;

    *kind = SECRET_USER;
    if (follows_any(cursor, user_folders, COUNT_OF(user_folders)) &&
        (longest = folder_length(cursor.at)) == strlen("root") &&
        strncmp(cursor.at, "root", longest) == 0)
        return 0;
    if (!begins_word(cursor))
        return longest;

    FOREACH_ARRAY (secret, secrets, count) {
        size_t length = match(cursor, secret);

        if (length > longest) {
            longest = length;
            *kind = secret->kind;
        }
    }
    return longest;
}

char *redact_secrets(const char *text, const Secret *secrets, size_t count) {
    char *copy = NULL;
    size_t size;
    FILE *out = open_memstream(&copy, &size);

    if (!out)
        return NULL;

    for (Cursor cursor = {text, text}; *cursor.at;) {
        SecretKind kind;
        size_t length = match_longest(cursor, secrets, count, &kind);

        if (length > 0)
            fputs(placeholders[kind], out);
        else
            fputc(*cursor.at, out);
        cursor.at += MAX(length, 1);
    }

    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        free(TAKE(copy));
    return copy;
}

void redact_find_names(OwnNames *names) {
    const char *sudo_user = getenv("SUDO_USER");
    char own_strings[4096], sudo_strings[4096];
    struct passwd own_entry, sudo_entry, *own = NULL, *sudo = NULL;

    getpwuid_r(getuid(), &own_entry, own_strings, sizeof(own_strings), &own);
    if (sudo_user)
        getpwnam_r(sudo_user, &sudo_entry, sudo_strings, sizeof(sudo_strings), &sudo);

    COPY_STRING(names->homes[0], getenv("HOME") ?: "");
    COPY_STRING(names->homes[1], own ? own->pw_dir : "");
    COPY_STRING(names->homes[2], sudo ? sudo->pw_dir : "");
    COPY_STRING(names->users[0], getenv("USER") ?: "");
    COPY_STRING(names->users[1], own ? own->pw_name : "");
    COPY_STRING(names->users[2], sudo_user ?: "");
}

char *redact_text(const char *text) {
    char host[HOST_NAME_MAX + 1] = {};
    OwnNames names;

    gethostname(host, sizeof(host) - 1);
    redact_find_names(&names);

    const Secret secrets[] = {
        {SECRET_HOME, names.homes[0]}, {SECRET_HOME, names.homes[1]}, {SECRET_HOME, names.homes[2]},
        {SECRET_USER, names.users[0]}, {SECRET_USER, names.users[1]}, {SECRET_USER, names.users[2]},
        {SECRET_HOST, host},
    };
    return redact_secrets(text, secrets, COUNT_OF(secrets));
}

char *redact_homes(const char *text, const OwnNames *names) {
    const Secret secrets[] = {
        {SECRET_HOME, names->homes[0]}, {SECRET_HOME, names->homes[1]},
        {SECRET_HOME, names->homes[2]}, {SECRET_HOMES, "/home/"},
        {SECRET_HOMES, "/var/home/"},   {SECRET_HOMES, "Z:\\home\\"},
        {SECRET_HOMES, "C:\\Users\\"},
    };

    return strpbrk(text, "/\\") ? redact_secrets(text, secrets, COUNT_OF(secrets)) : strdup(text);
}
