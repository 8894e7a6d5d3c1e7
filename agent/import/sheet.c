/* SPDX-License-Identifier: MIT */
#include "agent/import/sheet.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <uchar.h>

#include "daemon/common/clock.h"

#define SEPARATORS ",;\t|"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define LINES_PER_PROGRESS 4096

static int refuse_length(const Sheet *sheet, Reason *why) {
    return reason_set(why, REASON_IMPORT_TOO_LARGE, "%s has over 20 million lines", sheet->path);
}

/* Counting line ends is many times faster than hitting the limit while parsing rows. */
static bool has_too_many_lines(int fd) {
    char block[65536];
    size_t lines = 0;

    for (ssize_t size; lines <= SHEET_LINES_MAX && (size = read(fd, block, sizeof(block))) > 0;)
        for (const char *at = block; (at = memchr(at, '\n', block + size - at)); at++)
            lines++;
    return lines > SHEET_LINES_MAX;
}

int sheet_open(Sheet *sheet, const char *path, Progress *progress, Reason *why) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char start[3] = "";
    struct stat st;

    *sheet = (Sheet){path, .progress = progress};
    if (fd < 0 || fstat(fd, &st) < 0)
        return reason_set_errno(why, REASON_CAPTURE_UNREADABLE, errno, "%s", path);
    if (!S_ISREG(st.st_mode) || pread(fd, start, 2, 0) <= 0)
        return reason_set(why, REASON_NOT_A_CAPTURE, "%s is %s", path,
                          S_ISREG(st.st_mode) ? "empty" : "not a regular file");
    if (st.st_size > SHEET_BYTES_MAX)
        return reason_set(why, REASON_IMPORT_TOO_LARGE, "%s has over 4 GiB", path);
    if (has_too_many_lines(fd))
        return refuse_length(sheet, why);

    sheet->size = st.st_size;
    sheet->modified_ns = MIN(MAX(st.st_mtime, 0), UINT32_MAX) * NS_PER_S;
    sheet->is_big_endian = strcmp(start, "\xfe\xff") == 0;
    sheet->is_wide = sheet->is_big_endian || strcmp(start, "\xff\xfe") == 0;
    if (lseek(fd, 0, SEEK_SET) < 0 || !(sheet->file = fdopen(fd, "r")))
        return reason_set_errno(why, REASON_CAPTURE_UNREADABLE, errno, "%s", path);
    fd = -1;
    return 0;
}

void sheet_close(Sheet *sheet) {
    if (sheet->file)
        fclose(TAKE(sheet->file));
}

/* Returns the next byte, or the next code unit of UTF-16, or EOF. */
static int read_unit(const Sheet *sheet) {
    int first = getc_unlocked(sheet->file);

    if (!sheet->is_wide || first < 0)
        return first;

    int second = getc_unlocked(sheet->file);
    return second < 0 ? EOF : sheet->is_big_endian ? first << 8 | second : second << 8 | first;
}

/* A line ends in LF, CRLF or CR. Returns 0 at the end of the file. */
static int read_line(Sheet *sheet, Reason *why) {
    mbstate_t state = {};
    size_t length = 0;
    int c;

    sheet->line++;
    while ((c = read_unit(sheet)) >= 0) {
        if (TAKE_AS(sheet->follows_cr, c == '\r') && c == '\n')
            continue;
        if (c == '\r' || c == '\n')
            break;
        if (c == '\0')
            return sheet_refuse(sheet, why, "it has a zero byte, so it is not text");

        sheet->text[length] = (char)c;
        size_t added = sheet->is_wide ? c16rtomb(sheet->text + length, c, &state) : 1;
        if (added == (size_t)-1)
            return sheet_refuse(sheet, why, "it is not valid UTF-16");
        length += added;
        if (length > SHEET_LINE_MAX)
            return reason_set(why, REASON_IMPORT_TOO_LARGE, "line %u of %s has over 64 KiB",
                              sheet->line, sheet->path);
    }
    if (length && sheet->line > SHEET_LINES_MAX)
        return refuse_length(sheet, why);
    if (ferror_unlocked(sheet->file))
        return sheet_refuse(sheet, why, "it cannot be read (%m)");

    sheet->text[length] = '\0';
    sheet->is_ended = c >= 0;
    if (sheet->line % LINES_PER_PROGRESS == 0)
        progress_within(sheet->progress, lseek(fileno(sheet->file), 0, SEEK_CUR), sheet->size);
    return length || sheet->is_ended;
}

/* Returns the length of the blank at the start of the text, or if @is_last at its end; or 0. */
static size_t find_blank(const char *text, const char *end, bool is_last) {
    if (end > text && isblank((unsigned char)(is_last ? end[-1] : text[0])))
        return 1;
    return end - text >= 2 && memcmp(is_last ? end - 2 : text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static char *trim(char *cell, char *end) {
    size_t length;

    while ((length = find_blank(cell, end, false)))
        cell += length;
    while ((length = find_blank(cell, end, true)))
        end -= length;
    *end = '\0';
    return cell;
}

/* Unquotes the cell at *@rest in place, and moves *@rest on to the next cell or to NULL. A quote
 * that is not closed runs to the end of the line. */
static char *take_cell(char **rest, char separator) {
    char *cell = *rest + strspn(*rest, " "), *from = cell, *to = cell;
    bool is_quoted = *from == '"';

    for (from += is_quoted; *from && (is_quoted || *from != separator); from++) {
        if (is_quoted && *from == '"' && from[1] != '"') {
            is_quoted = false;
            continue;
        }
        from += is_quoted && *from == '"';
        *to++ = *from;
    }
    *rest = *from ? from + 1 : NULL;
    return trim(cell, to);
}

static char *split(Sheet *sheet, char *rest) {
    char *first = NULL;

    for (sheet->count = sheet->width = 0; rest && sheet->width < SHEET_CELLS_MAX;) {
        char *cell = take_cell(&rest, sheet->separator);

        first = first ?: cell;
        sheet->cells[sheet->width++] = cell;
        if (cell[0])
            sheet->count = sheet->width;
    }
    return first;
}

int sheet_next(Sheet *sheet, Reason *why) {
    int r;

    do {
        if ((r = read_line(sheet, why)) <= 0)
            return r;

        char *text = sheet->text;
        if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            text += strlen(BYTE_ORDER_MARK);
        if (!sheet->keeps_separator)
            sheet->separator = *(strpbrk(text, SEPARATORS) ?: ",");

        /* A spreadsheet that expected another separator has put the whole line into one cell. */
        char *first = split(sheet, text);
        if (sheet->width == 1 && strchr(first, sheet->separator))
            split(sheet, first);
    } while (sheet->count == 0);
    return 1;
}
