/* SPDX-License-Identifier: MIT */
#include "agent/import/number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "daemon/common/macros.h"

#define NO_NUMBER "is not a number"
#define DIGITS_MAX 64

/* Digits are a number without its sign and exponent. */
typedef struct Digits {
    char text[DIGITS_MAX + 16];
    size_t count, separators;
    size_t before_separator;         /* how many digits come before the last separator */
    char first_separator, separator; /* a point, a comma, or a space for any other separator */
    bool is_misgrouped;
} Digits;

/* Moves *@text past a separator and returns that, or returns 0 if there is none. */
static char take_separator(const char **text) {
    static const char *const spaces[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019", "\xa0"};

    if (**text == '.' || **text == ',')
        return *(*text)++;
    FOREACH_ARRAY (space, spaces, **text ? COUNT_OF(spaces) : 0)
        if (strncmp(*text, *space, strlen(*space)) == 0) {
            *text += strlen(*space);
            return ' ';
        }
    return 0;
}

/* Returns the text after the digits. A group may have two digits, as it does in India. */
static const char *take_digits(Digits *digits, const char *text) {
    for (char separator;; digits->before_separator = digits->count) {
        while (isdigit((unsigned char)*text) && digits->count < DIGITS_MAX)
            digits->text[digits->count++] = *text++;
        if (!(separator = take_separator(&text)))
            return text;

        size_t group = digits->count - digits->before_separator;
        if (digits->separators++)
            digits->is_misgrouped |=
                group < 2 || group > 3 || digits->separator != digits->first_separator;
        else
            digits->first_separator = separator;
        digits->separator = separator;
    }
}

/* Returns whether the last separator is the decimal one, or -1 if the column's earlier numbers rule
 * that out. */
static int judge_separator(const Digits *digits, bool has_exponent, Notation *notation) {
    bool is_decimal = digits->separator != digits->first_separator || digits->separators == 1;
    char other = digits->separator == '.' ? ',' : '.';

    notation->plain += !digits->separators;
    if (!digits->separators || digits->separator == ' ')
        return false;

    if (digits->separators == 1 && !has_exponent && digits->count - digits->before_separator == 3 &&
        digits->before_separator >= 1 && digits->before_separator <= 3 && digits->text[0] != '0') {
        notation->doubtful++;
        notation->padded += digits->text[digits->count - 1] == '0';
        if (!notation->decimal)
            notation->decimal = (char)(notation->is_whole ? other : digits->separator);
        return notation->decimal == digits->separator;
    }

    if (notation->decimal == (is_decimal ? other : digits->separator))
        return -1;
    notation->decimal = (char)(is_decimal ? digits->separator : other);
    notation->is_proven = true;
    return is_decimal;
}

const char *number_read(Number *number, const char *text, Notation *notation) {
    bool is_negative = *text == '-';
    Digits digits = {};
    long exponent = 0;

    text = take_digits(&digits, text + (is_negative || *text == '+'));
    bool has_exponent = tolower((unsigned char)*text) == 'e' && text[1];
    if (has_exponent)
        exponent = strtol(text + 1, (char **)&text, 10);
    if (*text || !digits.count || digits.is_misgrouped || exponent < -99 || exponent > 99)
        return NO_NUMBER;

    size_t last_digits = digits.count - digits.before_separator;
    if (digits.separators && last_digits != 3 &&
        (digits.separator == ' ' ||
         (digits.separators > 1 && digits.separator == digits.first_separator)))
        return NO_NUMBER;

    int is_decimal = judge_separator(&digits, has_exponent, notation);
    if (is_decimal < 0)
        return "has a different decimal separator from the numbers above it";

    exponent -= is_decimal ? (long)last_digits : 0;
    number->unit = exp10((double)exponent);
    number->value = strtod(digits.text, NULL) * number->unit * (is_negative ? -1 : 1);
    return NULL;
}

/* A spreadsheet either pads every number to three decimals, or drops all trailing zeros. */
bool notation_is_in_doubt(const Notation *notation) {
    return !notation->is_proven && notation->doubtful &&
           notation->plain > (notation->padded ? 0 : notation->doubtful);
}
