/* SPDX-License-Identifier: MIT */
#include "agent/launch/environment.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "daemon/common/text-file.h"

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\ufeff"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char would_expand[] = "has a $, ` or ~ that a shell would expand and gfxmon does not; "
                                   "write the result, or use single quotes to keep it as it is";
static const char odd_quote[] = "begins with a typographic quote; use \" or '";
static const char odd_space[] = "has a no-break or zero-width space; delete it, or use quotes";

/* An unquoted value that matches one of these patterns is refused, because a shell or its author
 * would read it differently. The brackets hold only ASCII, since glibc's fnmatch() also matches
 * single bytes of other characters. */
static const struct {
    const char *pattern, *problem;
} ambiguities[] = {
    {"*[$]?*", would_expand},
    {"*`*", would_expand},
    {"~*", would_expand},
    {"*:~*", would_expand},
    {"*[\"']*", "has a quote inside; put all of it in quotes of the other kind"},
    {"“*", odd_quote},
    {"”*", odd_quote},
    {"„*", odd_quote},
    {"‘*", odd_quote},
    {"’*", odd_quote},
    {"*\\\\*", "has a backslash; write it on one line, and in single quotes to keep that"},
    {"*;", "ends in a semicolon; delete that, or use quotes"},
    {"*[;&|][ \t]*", "continues like a command; start a comment with #, or put text in quotes"},
    {"*[ \t][A-Za-z_]*=*", "seems to hold another assignment; give each a line, or use quotes"},
    {"*%command%*", "has Steam's %command% in it; delete that"},
    {"*\u00a0*", odd_space},
    {"*\u200b*", odd_space},
};

void environment_clear(Environment *environment) {
    FOREACH_ARRAY (assignment, environment->assignments, environment->count)
        free(*assignment);
    free(environment->assignments);
    *environment = (Environment){};
}

int environment_add(Environment *environment, const char *assignment, Reason *why) {
    char **slot = ARRAY_APPEND(environment->assignments, environment->count);

    return slot && (*slot = strdup(assignment)) ? 0 : reason_out_of_memory(why);
}

const char *environment_get_assigned(const Environment *environment, const char *name) {
    const char *value = NULL;
    size_t length = strlen(name);

    FOREACH_ARRAY (assignment, environment->assignments, environment->count)
        if (strncmp(*assignment, name, length) == 0 && (*assignment)[length] == '=')
            value = *assignment + length + 1;
    return value;
}

const char *environment_get(const Environment *environment, const char *name) {
    return environment_get_assigned(environment, name) ?: getenv(name);
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

/* Removes the quotes from @value in place, by a shell's rules. Returns the problem, or NULL. */
static const char *unquote(char *value) {
    char quote = value[0], *in = value + 1;
    bool expands = false;

    for (; *in != quote; *value++ = *in++) {
        if (!*in)
            return "has a quote that is not closed on this line";
        if (quote == '"' && *in == '\\' && in[1] && strchr("\"\\$`", in[1]))
            in++;
        else if (quote == '"')
            expands |= *in == '`' || (*in == '$' && !strchr("\" ", in[1]));
    }
    *value = '\0';

    size_t blanks = strspn(++in, BLANKS);
    if (expands)
        return would_expand;
    return *in && !(blanks && in[blanks] == '#') ? "continues after its closing quote" : NULL;
}

/* Turns *@value, the text after the =, into the value itself. Returns the problem, or NULL. */
static const char *parse_value(char **value) {
    char *start = *value + strspn(*value, BLANKS);
    bool quoted = *start == '"' || *start == '\'';

    for (char *c = *value; !quoted && *c; c++)
        if (isblank((unsigned char)*c) && c[1] == '#')
            c[1] = '\0';

    *value = trim(start);
    const char *problem = quoted ? unquote(*value) : NULL;
    if (problem)
        return problem;
    if (mbstowcs(NULL, *value, 0) == (size_t)-1)
        return "is not UTF-8; save the file as UTF-8";
    FOREACH_ARRAY (ambiguity, ambiguities, COUNT_OF(ambiguities))
        if (!quoted && fnmatch(ambiguity->pattern, *value, 0) == 0)
            return ambiguity->problem;
    return NULL;
}

static int add_line(Environment *environment, char *line, const char *place, Reason *why) {
    line = trim(line);
    if (strchr(line, '\r'))
        return reason_set(why, REASON_BAD_ENV_FILE,
                          "%s: it has a CR inside; save the file with LF or CRLF", place);
    if (!line[0] || line[0] == '#')
        return 0;

    char *value = line, *name = trim(strsep(&value, "="));
    if (!value)
        return reason_set(why, REASON_BAD_ENV_FILE, "%s: it has no =", place);
    if (fnmatch("export[ \t]*", name, 0) == 0)
        name = trim(name + strlen("export"));
    if (!name[0] || isdigit((unsigned char)name[0]) || name[strspn(name, NAME_CHARACTERS)])
        return reason_set(why, REASON_BAD_ENV_FILE,
                          "%s: \"%.60s\" is not a name; use ASCII letters, digits and _, "
                          "and do not start with a digit",
                          place, name);

    const char *problem = parse_value(&value);
    if (problem)
        return reason_set(why, REASON_BAD_ENV_FILE, "%s: the value of %.60s %s", place, name,
                          problem);

    char assignment[TEXT_FILE_SIZE];
    FORMAT(assignment, "%s=%s", name, value);
    return environment_add(environment, assignment, why);
}

int environment_add_lines(Environment *environment, char *text, const char *name, Reason *why) {
    char place[REASON_MESSAGE_SIZE];
    int r = 0;

    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (int number = 1; r >= 0 && text; number++) {
        FORMAT(place, "%s, line %d", name, number);
        r = add_line(environment, strsep(&text, "\n"), place, why);
    }
    return r;
}

int environment_add_file(Environment *environment, const char *path, Reason *why) {
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    char text[TEXT_FILE_SIZE];

    if (!file)
        return reason_set_errno(why, REASON_ENV_FILE_UNREADABLE, errno, "%s", path);
    return text_file_read(file, path, text, REASON_BAD_ENV_FILE, why)
               ?: environment_add_lines(environment, text, path, why);
}
