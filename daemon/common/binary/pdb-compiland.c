/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pdb-compiland.h"

#include "daemon/common/binary/demangle.h"
#include "daemon/common/binary/extent.h"
#include "daemon/common/binary/memory.h"

/* These constants have their names from Microsoft's cvinfo.h. */
enum {
    S_THUNK32 = 0x1102,
    S_LPROC32 = 0x110f,
    S_GPROC32 = 0x1110,
    S_TRAMPOLINE = 0x112c,
    S_SEPCODE = 0x1132,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    S_INLINESITE = 0x114d,
    S_INLINESITE2 = 0x115d,
};

enum {
    DEBUG_S_LINES = 0xf2,
    DEBUG_S_FILECHKSMS = 0xf4,
    DEBUG_S_INLINEELINES = 0xf6,
};

enum {
    BA_OP_CodeOffset = 1,
    BA_OP_ChangeCodeOffsetBase,
    BA_OP_ChangeCodeOffset,
    BA_OP_ChangeCodeLength,
    BA_OP_ChangeFile,
    BA_OP_ChangeLineOffset,
    BA_OP_ChangeCodeOffsetAndLineOffset = 11,
    BA_OP_ChangeCodeLengthAndCodeOffset,
    BA_OP_ChangeColumnEnd,
};

#define LINE_MASK 0xffffff

/* Microsoft's compiler gives these line numbers to code that a debugger is to step through. */
#define LINE_NEVER_STEP_INTO 0xf00f00
#define LINE_ALWAYS_STEP_INTO 0xfeefee

typedef struct IndexEntry {
    Extent extent;
    uint32_t at, size;
} IndexEntry;

typedef struct Position {
    uint32_t file; /* an offset in the compiland's list of files */
    uint32_t line; /* or 0 if neither is known */
} Position;

static void index_add(Index *index, uint64_t start, uint32_t length, uint64_t at, uint64_t size) {
    if (start && length)
        *(IndexEntry *)must(ARRAY_APPEND(index->entries, index->count)) =
            (IndexEntry){{start, start + length}, at, size};
}

/* Where the linker has folded equal functions into one, the first in the stream is found. That goes
 * for the tables of lines too, so the name and the line are those of the same function. */
static int compare_entries(const void *left, const void *right) {
    const IndexEntry *a = left, *b = right;

    return COMPARE(a->extent.start, b->extent.start) ?: COMPARE(b->at, a->at);
}

static void index_sort(Index *index) {
    if (index->entries)
        qsort(index->entries, index->count, sizeof(IndexEntry), compare_entries);
}

static const IndexEntry *index_find(const Index *index, uint64_t key) {
    return extent_find(index->entries, index->count, sizeof(IndexEntry), key);
}

static Bytes copy_entry(const Compiland *compiland, const IndexEntry *entry) {
    return entry ? stream_copy(&compiland->stream, entry->at, entry->size) : (Bytes){};
}

static bool is_procedure(uint16_t kind) {
    return kind == S_LPROC32 || kind == S_GPROC32 || kind == S_LPROC32_ID || kind == S_GPROC32_ID;
}

static Bytes record_at(Bytes records, uint64_t at) {
    return bytes_part(records, at, 2 + bytes_u16(records, at));
}

static uint64_t address_in(const Compiland *compiland, Bytes record, int section, int offset) {
    return pdb_code_address(compiland->tables, bytes_u16(record, section),
                            bytes_u32(record, offset));
}

/* A record that opens a scope, such as a function's, has at byte 8 the offset of the scope's end.
 */
static void index_code(Compiland *compiland, Bytes records) {
    for (uint64_t at = 4; bytes_u16(records, at); at += 2 + bytes_u16(records, at)) {
        Bytes record = record_at(records, at);
        uint16_t kind = bytes_u16(record, 2);
        uint64_t scope_bytes = MAX(bytes_u32(record, 8), at + record.size) - at;

        if (is_procedure(kind))
            index_add(&compiland->code, address_in(compiland, record, 36, 32),
                      bytes_u32(record, 16), at, scope_bytes);
        else if (kind == S_SEPCODE)
            index_add(&compiland->code, address_in(compiland, record, 28, 20),
                      bytes_u32(record, 12), at, scope_bytes);
        else if (kind == S_THUNK32)
            index_add(&compiland->code, address_in(compiland, record, 20, 16),
                      bytes_u16(record, 22), at, record.size);
        else if (kind == S_TRAMPOLINE)
            index_add(&compiland->code, address_in(compiland, record, 16, 8), bytes_u16(record, 6),
                      at, record.size);
    }
}

/* Each inlined function has a row with its id, its file and its first line. If the table begins
 * with a 1, a row goes on with a list of further files. */
static void index_inlinees(Compiland *compiland, Bytes table, uint64_t table_at) {
    const uint64_t row_bytes = 12;

    for (uint64_t at = 4; at + row_bytes <= table.size;) {
        index_add(&compiland->inlinees, bytes_u32(table, at), 1, table_at + at, row_bytes);
        at += row_bytes;
        if (bytes_u32(table, 0) == 1)
            at += 4 + 4 * (uint64_t)bytes_u32(table, at);
    }
}

static void index_lines(Compiland *compiland, Bytes tables, uint64_t tables_at) {
    for (uint64_t at = 0; at < tables.size;) {
        Bytes table = bytes_part(tables, at + 8, bytes_u32(tables, at + 4));
        uint64_t table_at = tables_at + at + 8;
        uint32_t kind = bytes_u32(tables, at);

        if (kind == DEBUG_S_LINES)
            index_add(&compiland->lines, address_in(compiland, table, 4, 0), bytes_u32(table, 8),
                      table_at, table.size);
        else if (kind == DEBUG_S_FILECHKSMS)
            compiland->files_at = table_at;
        else if (kind == DEBUG_S_INLINEELINES)
            index_inlinees(compiland, table, table_at);
        at += 8 + roundup((uint64_t)bytes_u32(tables, at + 4), 4);
    }
}

static void index_compiland(Compiland *compiland) {
    uint64_t lines_at = (uint64_t)compiland->symbol_bytes + compiland->old_line_bytes;
    _cleanup_(bytes_free) Bytes records =
        stream_copy(&compiland->stream, 0, compiland->symbol_bytes);
    _cleanup_(bytes_free) Bytes lines =
        stream_copy(&compiland->stream, lines_at, compiland->line_bytes);

    index_code(compiland, records);
    index_lines(compiland, lines, lines_at);
    index_sort(&compiland->code);
    index_sort(&compiland->lines);
    index_sort(&compiland->inlinees);
}

void compiland_free(Compiland *compiland) {
    free(compiland->code.entries);
    free(compiland->lines.entries);
    free(compiland->inlinees.entries);
}

static const IndexEntry *find_code(Compiland *compiland, uint64_t address) {
    if (!TAKE_AS(compiland->is_indexed, true))
        index_compiland(compiland);
    return index_find(&compiland->code, address);
}

static SourceCall make_call(const Compiland *compiland, char *function, Position position) {
    if (!compiland->files_at || !position.line || position.line > LINE_MASK ||
        position.line == LINE_NEVER_STEP_INTO || position.line == LINE_ALWAYS_STEP_INTO)
        return (SourceCall){function};

    const char *path =
        bytes_text(compiland->tables->paths,
                   stream_u32(&compiland->stream, compiland->files_at + position.file));
    return path[0] ? (SourceCall){function, path, (int)position.line} : (SourceCall){function};
}

/* A table of lines has a block for each run of code from one file. For inlined code it has the line
 * of the outermost call. */
static Position find_position(const Compiland *compiland, uint64_t address) {
    const IndexEntry *entry = index_find(&compiland->lines, address);
    _cleanup_(bytes_free) Bytes table = copy_entry(compiland, entry);
    Position found = {};
    uint32_t nearest = 0;

    for (uint64_t at = 12; entry && bytes_u32(table, at + 8); at += bytes_u32(table, at + 8)) {
        uint64_t count = bytes_u32(table, at + 4);
        Bytes rows = 12 + 8 * count <= bytes_u32(table, at + 8)
                         ? bytes_part(table, at + 12, 8 * count)
                         : (Bytes){};

        for (size_t row = 0; row < rows.size; row += 8) {
            uint32_t offset = bytes_u32(rows, row);

            if (offset >= nearest && offset <= address - entry->extent.start) {
                nearest = offset;
                found = (Position){bytes_u32(table, at), bytes_u32(rows, row + 4) & LINE_MASK};
            }
        }
    }
    return found;
}

/* A number takes one, two or four bytes, of which the first is the highest. */
static uint32_t take_number(Bytes *bytes) {
    uint8_t first = bytes_u8(*bytes, 0);
    size_t size = first < 0x80 ? 1 : first < 0xc0 ? 2 : 4;
    uint32_t number = first & (size == 1 ? 0x7f : 0x3f);

    for (size_t i = 1; i < size; i++)
        number = number << 8 | bytes_u8(*bytes, i);
    *bytes = bytes_from(*bytes, size);
    return number;
}

/* The lowest bit is the sign. */
static uint32_t add_signed(uint32_t sum, uint32_t encoded) {
    return encoded & 1 ? sum - (encoded >> 1) : sum + (encoded >> 1);
}

/*
 * An inlined call has annotations, a small program that lists its code as rows of a start and a
 * position. A row ends where the next begins, unless it is given a length. This returns whether a
 * row has @offset, and if so moves *@position from the function's first line to that row.
 */
static bool run_annotations(Bytes program, uint64_t offset, Position *position) {
    Position next = *position;
    uint64_t code = 0, open_row = UINT64_MAX;

    for (uint32_t operation; (operation = take_number(&program));) {
        uint32_t operand = take_number(&program);
        uint64_t length = 0;

        switch (operation) {
        case BA_OP_CodeOffset:
            code = operand;
            continue;
        case BA_OP_ChangeFile:
            next.file = operand;
            continue;
        case BA_OP_ChangeLineOffset:
            next.line = add_signed(next.line, operand);
            continue;
        case BA_OP_ChangeCodeOffsetBase:
            /* The rows that follow lie in a separated part of the function. */
            if (operand)
                return false;
            continue;
        case BA_OP_ChangeCodeOffsetAndLineOffset:
            next.line = add_signed(next.line, operand >> 4);
            code += operand & 15;
            break;
        case BA_OP_ChangeCodeLengthAndCodeOffset:
            length = operand;
            code += take_number(&program);
            break;
        case BA_OP_ChangeCodeOffset:
        case BA_OP_ChangeCodeLength:
            code += operand;
            break;
        default:
            if (operation > BA_OP_ChangeColumnEnd)
                return false;
            continue;
        }

        if (offset >= open_row && offset < code)
            return true;
        *position = next;
        if (offset >= code && offset < code + length)
            return true;
        open_row =
            operation == BA_OP_ChangeCodeLength || operation == BA_OP_ChangeCodeLengthAndCodeOffset
                ? UINT64_MAX
                : code;
    }
    return false;
}

/* Describes the inlined call of the record @site, if it has the code at @offset in its function. */
static bool find_in_site(const Compiland *compiland, Bytes site, uint64_t offset,
                         SourceCall *call) {
    uint32_t id = bytes_u32(site, 12);
    const IndexEntry *first = index_find(&compiland->inlinees, id);
    Position position = {};

    if (first)
        position = (Position){stream_u32(&compiland->stream, first->at + 4),
                              stream_u32(&compiland->stream, first->at + 8)};
    if (!run_annotations(bytes_from(site, bytes_u16(site, 2) == S_INLINESITE ? 16 : 20), offset,
                         &position))
        return false;
    *call = make_call(compiland, pdb_types_name_function(&compiland->tables->types, id),
                      first ? position : (Position){});
    return call->function;
}

/* Adds the inlined calls at @address from the outermost inwards, after the @count that are there.
 */
static size_t add_inlined(const Compiland *compiland, const IndexEntry *code, uint64_t address,
                          SourceCall calls[SOURCE_CALLS_MAX], size_t count) {
    _cleanup_(bytes_free) Bytes records = copy_entry(compiland, code);
    uint64_t at = record_at(records, 0).size, end = records.size;

    while (at < end && bytes_u16(records, at) && count < SOURCE_CALLS_MAX) {
        Bytes record = record_at(records, at);
        uint16_t kind = bytes_u16(record, 2);
        uint64_t scope_end = bytes_u32(record, 8) - (uint64_t)code->at;
        bool is_site = kind == S_INLINESITE || kind == S_INLINESITE2;

        at += 2 + bytes_u16(records, at);
        if (is_site &&
            find_in_site(compiland, record, address - code->extent.start, &calls[count])) {
            count++;
            end = MIN(end, scope_end);
        } else if (is_site || is_procedure(kind) || kind == S_SEPCODE) {
            at = MAX(at, scope_end);
        }
    }
    return count;
}

/* Code that the compiler has moved out of a function has only the address of its parent. */
static char *name_code(const Compiland *compiland, const IndexEntry *code) {
    for (int parts = 0; code && parts < PE_PARTS_MAX; parts++) {
        _cleanup_(bytes_free) Bytes record = stream_copy_record(&compiland->stream, code->at);
        uint16_t kind = bytes_u16(record, 2);

        if (is_procedure(kind) && bytes_text(record, 39)[0])
            return must(strdup(bytes_text(record, 39)));
        if (kind == S_THUNK32 && bytes_text(record, 25)[0])
            return demangle(bytes_text(record, 25));
        code = kind == S_SEPCODE
                   ? index_find(&compiland->code, address_in(compiland, record, 30, 24))
                   : NULL;
    }
    return NULL;
}

size_t compiland_find_calls(Compiland *compiland, uint64_t address,
                            SourceCall calls[SOURCE_CALLS_MAX]) {
    const IndexEntry *code = find_code(compiland, address);
    char *name = name_code(compiland, code);
    SourceCall inwards[SOURCE_CALLS_MAX];

    if (!name)
        return 0;
    inwards[0] = make_call(compiland, name, find_position(compiland, address));

    size_t count = add_inlined(compiland, code, address, inwards, 1);
    for (size_t i = 0; i < count; i++)
        calls[i] = inwards[count - 1 - i];
    return count;
}

uint64_t compiland_follow_trampoline(Compiland *compiland, uint64_t address) {
    _cleanup_(bytes_free) Bytes record = copy_entry(compiland, find_code(compiland, address));

    return bytes_u16(record, 2) == S_TRAMPOLINE ? address_in(compiland, record, 18, 12) : 0;
}
