/* SPDX-License-Identifier: MIT */
#include "agent/base/redact.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>

#include "daemon/common/text.h"

#define SHORT_NAME_MAX 2
#define FOLDER_ENDS "/\\\t\r\n\"'`:;,()[]{}<>"

/* Distributions give this range of uids to people, as opposed to services. */
#define PEOPLE_UID_MIN 1000
#define PEOPLE_UID_MAX 60513

static const char *const placeholders[] = {[SECRET_HOME] = "~",
                                           [SECRET_HOMES] = "~",
                                           [SECRET_USER] = "<user>",
                                           [SECRET_ACCOUNT] = "<user>",
                                           [SECRET_HOST] = "<host>"};

/* The folders inside these, in any letter case, are named after users. Wine writes backslashes, and
 * JSON doubles them. */
static const char *const user_folders[] = {"/home/",     "/media/",     "/users/",
                                           "\\home\\",   "\\media\\",   "\\users\\",
                                           "\\home\\\\", "\\media\\\\", "\\users\\\\"};

/* If a path begins with one of these, the next folder is a home directory. */
static const char *const home_folders[] = {"/home/", "/var/home/", "Z:\\home\\", "C:\\Users\\"};

/* A word that follows one of these is taken to be a name, however short it is. */
static const char *const introductions[] = {"@", "=", "user ", "host "};

/* A position in a text. */
typedef struct Cursor {
    const char *start, *at;
} Cursor;

static bool follows(Cursor cursor, const char *words) {
    size_t length = strlen(words);

    return (size_t)(cursor.at - cursor.start) >= length &&
           strncasecmp(cursor.at - length, words, length) == 0;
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

/* Returns whether a path begins right after a short option, as in -I/home/ann/include. */
static bool follows_option(Cursor cursor) {
    size_t before = cursor.at - cursor.start;

    return *cursor.at == '/' && before >= 2 && cursor.at[-2] == '-' &&
           (before == 2 || cursor.at[-3] == ' ');
}

/* The last character of an escape (\n, \t or \xNN) is not part of the next word. */
static bool begins_word(Cursor cursor) {
    return cursor.at == cursor.start || !is_letter(cursor.at[-1]) || follows(cursor, "\\n") ||
           follows(cursor, "\\t") || follows_option(cursor) ||
           (cursor.at - cursor.start >= 4 && strncmp(cursor.at - 4, "\\x", 2) == 0);
}

/* Returns the length of the folder name at @at, which must not be the start of the text. Full stops
 * at its end belong to the sentence, not to the name. */
static size_t folder_length(const char *at) {
    size_t length = strcspn(at, " " FOLDER_ENDS), with_spaces = strcspn(at, FOLDER_ENDS);

    /* A name can contain spaces, as in C:\Users\Jo Doe\Games, if the path continues right after a
     * word. */
    if (length && strchr("/\\", at[-1]) && at[with_spaces] == at[-1] &&
        is_letter(at[with_spaces - 1]) && !memmem(at, with_spaces, " -", 2))
        length = with_spaces;

    while (length > 0 && at[length - 1] == '.')
        length--;
    return length;
}

/* Returns the length of the domain at @at, such as ".example.org". A single label does not count,
 * because it may be a file extension. */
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
    if (home[0] != '/' || length == 0 || strncmp(cursor.at, home, length) != 0)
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

    /* "root" and "localhost" identify nobody, and a placeholder is not replaced again. */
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

/* Returns the number of bytes at @cursor that reveal @secret. */
static size_t match(Cursor cursor, const Secret *secret) {
    const char *text = secret->text ?: "";

    if (secret->kind == SECRET_HOME)
        return match_home(cursor, text);
    if (secret->kind == SECRET_HOMES)
        return match_homes(cursor, text);
    if (secret->kind == SECRET_ACCOUNT && !follows(cursor, "/") && !follows(cursor, "\\"))
        return 0;

    size_t length = match_name(cursor, text, strlen(text), secret->kind);
    if (secret->kind == SECRET_ACCOUNT)
        return length == folder_length(cursor.at) ? length : 0;
    if (length == 0 && secret->kind == SECRET_HOST)
        return match_name(cursor, text, strcspn(text, "."), secret->kind);
    return length;
}

/* Returns whether @cursor comes right after -DNAME=, -D NAME= or -DNAME(a,b)=. */
static bool follows_define(Cursor cursor) {
    const char *at = cursor.at - 1;

    if (!follows(cursor, "="))
        return false;
    while (at > cursor.start && (is_letter(at[-1]) || strchr("_$(),.\\\"'", at[-1])))
        at--;

    Cursor name = {cursor.start, at};
    if (follows(name, "-") && *at == 'D')
        return begins_word((Cursor){cursor.start, at - 1});
    while (follows(name, " "))
        name.at--;
    return follows(name, "-D") && name.at[-1] == 'D';
}

static bool begins_option(const char *at) {
    return at[0] == ' ' && at[1] == '-' && isalpha((unsigned char)at[2]);
}

/* Compilers disagree about quotes and spaces, so the value is taken to be everything up to the next
 * option. */
static size_t value_length(const char *value) {
    const char *at = value, *end = strchrnul(value, '\n');
    int open_parentheses = 0;

    for (; at < end && (open_parentheses > 0 || !begins_option(at)); at++) {
        const char *closing = *at == '"' || *at == '\'' ? memchr(at + 1, *at, end - at - 1) : NULL;

        /* In the arguments of a traced call, the whole option string is quoted, and this quote ends
         * it. */
        if (*at == '"' && !closing && (at[1] == ',' || !at[1]))
            break;
        if (*at == '"' || *at == '\'')
            at = closing ?: end - 1;
        open_parentheses += (*at == '(') - (*at == ')');
    }
    return at - value;
}

/* Returns the length of the longest secret at @cursor, or 0, and sets its @placeholder. */
static size_t match_longest(Cursor cursor, const Secrets *secrets, const char **placeholder) {
    size_t longest = 0;

    *placeholder = "<value>";
    if (follows_define(cursor))
        return value_length(cursor.at);

    *placeholder = placeholders[SECRET_USER];
    if ((follows(cursor, "/") || follows(cursor, "\\")) &&
        follows_any(cursor, user_folders, COUNT_OF(user_folders)) &&
        (longest = folder_length(cursor.at)) == strlen("root") &&
        strncmp(cursor.at, "root", longest) == 0)
        return 0;
    if (!begins_word(cursor))
        return longest;

    FOREACH_ARRAY (secret, secrets->items, secrets->count) {
        size_t length = match(cursor, secret);

        if (length > longest) {
            longest = length;
            *placeholder = placeholders[secret->kind];
        }
    }
    return longest;
}

/* This quick test matters: an export may have millions of texts, and nearly none has a secret. */
static bool may_have_secret(const char *text, const Secrets *secrets) {
    FOREACH_ARRAY (secret, secrets->items, secrets->count)
        if (secret->kind == SECRET_HOST ||
            (secret->kind == SECRET_USER && secret->text && strstr(text, secret->text)))
            return true;
    return strpbrk(text, "/\\") || strstr(text, "-D");
}

char *redact(const char *text, const Secrets *secrets) {
    char *copy = NULL;
    size_t size;

    if (!may_have_secret(text, secrets))
        return strdup(text);

    FILE *out = open_memstream(&copy, &size);
    if (!out)
        return NULL;
    for (Cursor cursor = {text, text}; *cursor.at;) {
        const char *placeholder;
        size_t length = match_longest(cursor, secrets, &placeholder);

        if (length > 0)
            fputs(placeholder, out);
        else
            fputc(*cursor.at, out);
        cursor.at += MAX(length, 1);
    }

    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        free(TAKE(copy));
    return copy;
}

static int add(Secrets *secrets, SecretKind kind, const char *text) {
    if (!text || !text[0])
        return 0;

    Secret *secret = ARRAY_APPEND(secrets->items, secrets->count);
    if (secret)
        *secret = (Secret){kind, text_escape_copy(text)};
    return secret && secret->text ? 0 : -ENOMEM;
}

static int add_account(Secrets *secrets, SecretKind kind, const struct passwd *account) {
    return account
               ? add(secrets, kind, account->pw_name) ?: add(secrets, SECRET_HOME, account->pw_dir)
               : 0;
}

int secrets_add_people(Secrets *secrets, uid_t owner) {
    const char *sudo_user = getenv("SUDO_USER") ?: "";
    const uid_t uids[] = {getuid(), owner};
    struct passwd entry, *found;
    char strings[4096];
    int r = add(secrets, SECRET_HOME, getenv("HOME"));

    r = r ?: add(secrets, SECRET_USER, getenv("USER")) ?: add(secrets, SECRET_USER, sudo_user);
    FOREACH_ARRAY (folder, home_folders, COUNT_OF(home_folders))
        r = r ?: add(secrets, SECRET_HOMES, *folder);
    FOREACH_ARRAY (uid, uids, COUNT_OF(uids)) {
        getpwuid_r(*uid, &entry, strings, sizeof(strings), &found);
        r = r ?: add_account(secrets, SECRET_USER, found);
    }
    getpwnam_r(sudo_user, &entry, strings, sizeof(strings), &found);
    r = r ?: add_account(secrets, SECRET_USER, found);

    /* Only local accounts are listed, because listing a directory service can take minutes. */
    _cleanup_(fclosep) FILE *accounts = fopen("/etc/passwd", "re");
    while (accounts && fgetpwent_r(accounts, &entry, strings, sizeof(strings), &found) == 0)
        if (entry.pw_uid >= PEOPLE_UID_MIN && entry.pw_uid <= PEOPLE_UID_MAX)
            r = r ?: add_account(secrets, SECRET_ACCOUNT, found);
    return r;
}

int secrets_add_host(Secrets *secrets) {
    char host[HOST_NAME_MAX + 1] = {};

    gethostname(host, sizeof(host) - 1);
    return add(secrets, SECRET_HOST, host);
}

void secrets_clear(Secrets *secrets) {
    FOREACH_ARRAY (secret, secrets->items, secrets->count)
        free((void *)secret->text);
    free(secrets->items);
    *secrets = (Secrets){};
}

char *redact_people(const char *text) {
    _cleanup_(secrets_clear) Secrets secrets = {};

    return secrets_add_people(&secrets, geteuid()) < 0 ? NULL : redact(text, &secrets);
}
