/* SPDX-License-Identifier: MIT */
#include "daemon/common/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

void text_init(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    tzset();
}

/* glibc calls these characters printable, but they reverse the direction of the rest of a line. */
static bool changes_direction(wchar_t c) {
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void text_escape(char *out, size_t size, const char *text) {
    size_t used = 0;

    while (*text) {
        char piece[8];
        wchar_t c;
        ssize_t length = (ssize_t)mbrtowc(&c, text, strnlen(text, 4), &(mbstate_t){});

        if (length > 0 && iswprint(c) && !changes_direction(c)) {
            FORMAT(piece, "%.*s", (int)length, text);
        } else {
            length = 1;
            if (*text == '\n' || *text == '\t')
                FORMAT(piece, "\\%c", *text == '\n' ? 'n' : 't');
            else
                FORMAT(piece, "\\x%02x", (unsigned char)*text);
        }

        if (used + strlen(piece) >= size)
            break;
        used = stpcpy(out + used, piece) - out;
        text += length;
    }
    out[used] = '\0';
}

/* Only ASCII characters that are not wildcards can be compared without fnmatch(). */
static bool is_plain(char c) {
    return c && isascii(c) && c != '*' && c != '?' && c != '[';
}

#define CASE_BIT 0x20

/*
 * Returns false only if @name does not begin with the plain characters that @pattern begins with.
 */
static bool begins_alike(const char *pattern, const char *name) {
    for (; is_plain(*pattern); pattern++, name++)
        if ((*pattern | CASE_BIT) != (*name | CASE_BIT) || !*name)
            return false;
    return true;
}

/*
 * Most names are ruled out before fnmatch(), which is slow in a UTF-8 locale. This is called for
 * every library that any process maps.
 */
bool text_matches(const char *pattern, const char *name) {
    const char *at = name;

    while (pattern[0] == '*' && *at && !begins_alike(pattern + 1, at))
        at++;
    return begins_alike(pattern + (pattern[0] == '*'), at) &&
           (strcasecmp(pattern, name) == 0 ||
            fnmatch(pattern, name, FNM_CASEFOLD | FNM_NOESCAPE) == 0);
}

/* Returns the next character of *@text in lower case. An invalid byte stands for itself. */
static wint_t take_lower_case(const char **text) {
    wchar_t c = (unsigned char)**text;
    ssize_t length =
        isascii(c) ? 1 : (ssize_t)mbrtowc(&c, *text, strnlen(*text, 4), &(mbstate_t){});

    *text += MAX(length, 1);
    return towlower(c);
}

int text_compare_caseless(const char *a, const char *b) {
    while (*a && *b) {
        wint_t left = take_lower_case(&a), right = take_lower_case(&b);

        if (left != right)
            return COMPARE(left, right);
    }
    return !!*a - !!*b;
}

bool text_ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

void text_list_add(char *list, size_t size, const char *format, ...) {
    va_list arguments;

    if (list[0])
        strncat(list, ", ", size - strlen(list) - 1);
    va_start(arguments, format);
    vsnprintf(list + strlen(list), size - strlen(list), format, arguments);
    va_end(arguments);
}

int text_width(const char *text) {
    wchar_t wide[1024];
    ssize_t length = (ssize_t)mbstowcs(wide, text, COUNT_OF(wide));

    return length < 0 ? 0 : wcswidth(wide, length);
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number) {
    char *end;

    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && !*end && errno == 0 && *number <= max;
}

void text_from_time(char out[TEXT_TIME_SIZE], int64_t realtime_ns) {
    time_t seconds = realtime_ns / NS_PER_S;
    char date[24], zone[8];
    struct tm local;

    localtime_r(&seconds, &local);
    strftime(date, sizeof(date), "%FT%T", &local);
    strftime(zone, sizeof(zone), "%z", &local);
    snprintf(out, TEXT_TIME_SIZE, "%s.%03d%.3s:%s", date,
             abs((int)(realtime_ns % NS_PER_S / NS_PER_MS)), zone, zone + 3);
}

char *text_escape_copy(const char *text) {
    size_t size = strlen(text) * strlen("\\xNN") + 1;
    char *copy = malloc(size);

    if (copy)
        text_escape(copy, size, text);
    return copy;
}

void text_write_lines(const char *text, FILE *out) {
    char piece[256], escaped[4 * sizeof(piece)];

    while (*text) {
        size_t length = strcspn(text, "\t\r\n");

        /* A long line is split between characters, never within one. */
        if (length >= sizeof(piece))
            for (length = sizeof(piece) - 1; length > 1 && (text[length] & 0xc0) == 0x80;)
                length--;
        FORMAT(piece, "%.*s", (int)length, text);
        text_escape(escaped, sizeof(escaped), piece);
        fputs(escaped, out);
        for (text += length; *text && strchr("\t\r\n", *text); text++)
            if (*text != '\r')
                fputc(*text, out);
    }
}

static const char *write_figure(char *out, double figure, double step, const char *const *unit) {
    const char *const *least = unit;

    for (; figure >= step && unit[1]; unit++)
        figure /= step;
    if (isnan(figure))
        snprintf(out, UNIT_TEXT_SIZE, "-");
    else
        snprintf(out, UNIT_TEXT_SIZE, "%.*f %s",
                 unit == least || figure >= 100 ? 0 : 1 + (figure < 10), figure, *unit);
    return out;
}

const char *units_of_time(char out[UNIT_TEXT_SIZE], double ns) {
    return write_figure(out, ns, 1000, (const char *[]){"ns", "µs", "ms", "s", NULL});
}

const char *units_of_bytes(char out[UNIT_TEXT_SIZE], double bytes) {
    return write_figure(out, bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}
