/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/microsoft-names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>

#include "daemon/common/binary/memory.h"

#define TEXT_SIZE 1024
#define NESTING_MAX 24

typedef char Text[TEXT_SIZE];

/* A digit stands for one of the first ten names. Each template has such a list of its own. */
typedef struct Seen {
    Text names[10];
    size_t count;
} Seen;

typedef struct Parser {
    const char *at;
    Seen *seen;
    int depth;
} Parser;

typedef struct Spelling {
    const char *code, *text;
} Spelling;

// clang-format off
static const Spelling operators[] = {
    {"2", "operator new"}, {"3", "operator delete"}, {"4", "operator="}, {"5", "operator>>"},
    {"6", "operator<<"}, {"7", "operator!"}, {"8", "operator=="}, {"9", "operator!="},
    {"A", "operator[]"}, {"C", "operator->"}, {"D", "operator*"}, {"E", "operator++"},
    {"F", "operator--"}, {"G", "operator-"}, {"H", "operator+"}, {"I", "operator&"},
    {"K", "operator/"}, {"L", "operator%"}, {"M", "operator<"}, {"N", "operator<="},
    {"O", "operator>"}, {"P", "operator>="}, {"R", "operator()"}, {"S", "operator~"},
    {"T", "operator^"}, {"U", "operator|"}, {"X", "operator*="}, {"Y", "operator+="},
    {"Z", "operator-="}, {"_0", "operator/="}, {"_U", "operator new[]"},
    {"_V", "operator delete[]"}, {"_E", "`vector deleting destructor'"},
    {"_G", "`scalar deleting destructor'"}, {},
};

static const Spelling plain_types[] = {
    {"C", "signed char"}, {"D", "char"}, {"E", "unsigned char"}, {"F", "short"},
    {"G", "unsigned short"}, {"H", "int"}, {"I", "unsigned int"}, {"J", "long"},
    {"K", "unsigned long"}, {"M", "float"}, {"N", "double"}, {"O", "long double"}, {"X", "void"},
    {"_J", "__int64"}, {"_K", "unsigned __int64"}, {"_N", "bool"}, {"_Q", "char8_t"},
    {"_S", "char16_t"}, {"_U", "char32_t"}, {"_W", "wchar_t"}, {"$$T", "std::nullptr_t"}, {},
};

static const Spelling pointers[] = {
    {"P", " *"}, {"Q", " * const"}, {"A", " &"}, {"$$Q", " &&"}, {"$$C", ""}, {},
};

static const Spelling qualifiers[] = {
    {"A", ""}, {"B", " const"}, {"C", " volatile"}, {"D", " const volatile"}, {},
};
// clang-format on

static bool take(Parser *parser, const char *code) {
    bool is_next = strncmp(parser->at, code, strlen(code)) == 0;

    parser->at += is_next ? strlen(code) : 0;
    return is_next;
}

static const char *take_any(Parser *parser, const Spelling *spellings) {
    while (spellings->code && !take(parser, spellings->code))
        spellings++;
    return spellings->text;
}

/* Replaces @out, which may be among the arguments. A text that is too long is cut off. */
_printf_(2) static bool spell(Text out, const char *format, ...) {
    va_list arguments;
    Text text;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    memcpy(out, text, sizeof(text));
    return true;
}

static bool remember(Parser *parser, const char *name) {
    Seen *seen = parser->seen;

    FOREACH_ARRAY (known, seen->names, seen->count)
        if (strcmp(*known, name) == 0)
            return true;
    return seen->count == COUNT_OF(seen->names) || spell(seen->names[seen->count++], "%s", name);
}

static bool parse_word(Parser *parser, Text out) {
    const char *word = parser->at;
    int length = (int)strcspn(word, "@?");

    if (isdigit((unsigned char)*word)) {
        size_t number = *parser->at++ - '0';

        return number < parser->seen->count && spell(out, "%s", parser->seen->names[number]);
    }
    parser->at += length;
    return length && take(parser, "@") && spell(out, "%.*s", length, word) && remember(parser, out);
}

/* A digit stands for 1 to 10. Other numbers are hexadecimal, with the letters A to P. */
static bool parse_number(Parser *parser, Text out) {
    const char *sign = take(parser, "?") ? "-" : "";
    uint64_t number = 0;

    if (isdigit((unsigned char)*parser->at))
        return spell(out, "%s%d", sign, *parser->at++ - '0' + 1);
    while (*parser->at >= 'A' && *parser->at <= 'P')
        number = number << 4 | (*parser->at++ - 'A');
    return take(parser, "@") && spell(out, "%s%" PRIu64, sign, number);
}

static bool parse_scopes(Parser *parser, Text out);

static bool parse_type(Parser *parser, Text out) {
    const char *text = take_any(parser, plain_types), *qualifier;

    if (text)
        return spell(out, "%s", text);
    if (parser->depth == NESTING_MAX)
        return false;

    Parser inner = {parser->at, parser->seen, parser->depth + 1};
    bool is_known = false;
    if (take(&inner, "T") || take(&inner, "U") || take(&inner, "V") || take(&inner, "W4")) {
        out[0] = '\0';
        is_known = parse_scopes(&inner, out);
    } else if ((text = take_any(&inner, pointers))) {
        take(&inner, "E"); /* a pointer of 64 bits */
        is_known = (qualifier = take_any(&inner, qualifiers)) && parse_type(&inner, out) &&
                   spell(out, "%s%s%s", out, qualifier, text);
    }
    parser->at = inner.at;
    return is_known;
}

static bool parse_word_or_operator(Parser *parser, Text out) {
    if (!take(parser, "?"))
        return parse_word(parser, out);

    const char *text = take_any(parser, operators);
    return text && spell(out, "%s", text);
}

static bool parse_template(Parser *parser, Text out) {
    _cleanup_(freep) Seen *seen = must(calloc(1, sizeof(*seen)));
    Parser inner = {parser->at, seen, parser->depth};
    Text argument;

    if (!parse_word_or_operator(&inner, out) || !spell(out, "%s<", out))
        return false;
    for (const char *comma = ""; !take(&inner, "@");) {
        /* These stand for an empty pack of arguments, and for the border between two packs. */
        if (take(&inner, "$$V") || take(&inner, "$S") || take(&inner, "$$Z"))
            continue;
        if (!(take(&inner, "$0") ? parse_number : parse_type)(&inner, argument))
            return false;
        spell(out, "%s%s%s", out, TAKE_AS(comma, ","), argument);
    }
    parser->at = inner.at;
    return spell(out, "%s%s>", out, out[strlen(out) - 1] == '>' ? " " : "");
}

static bool parse_scope(Parser *parser, Text out) {
    if (take(parser, "?$"))
        return parse_template(parser, out) && remember(parser, out);
    if (take(parser, "?A"))
        return (parser->at = strchrnul(parser->at, '@'), take(parser, "@")) &&
               spell(out, "`anonymous namespace'") && remember(parser, out);
    return parse_word(parser, out);
}

/* Scopes are listed from the innermost outwards. This puts each before @out. */
static bool parse_scopes(Parser *parser, Text out) {
    Text scope;

    while (!take(parser, "@"))
        if (!parse_scope(parser, scope) || !spell(out, "%s%s%s", scope, out[0] ? "::" : "", out))
            return false;
    return true;
}

/* A constructor and a destructor have the name of their class. */
static bool parse_function(Parser *parser, Text out) {
    const char *prefix = take(parser, "?0") ? "" : take(parser, "?1") ? "~" : NULL;

    if (prefix)
        return parse_scope(parser, out) && spell(out, "%s::%s%s", out, prefix, out);
    return (take(parser, "?$") ? parse_template : parse_word_or_operator)(parser, out);
}

char *demangle_microsoft(const char *symbol) {
    _cleanup_(freep) Seen *seen = must(calloc(1, sizeof(*seen)));
    Parser parser = {symbol, seen};
    Text name;
    bool is_known =
        take(&parser, "?") && parse_function(&parser, name) && parse_scopes(&parser, name);

    return must(strdup(is_known ? name : symbol));
}
