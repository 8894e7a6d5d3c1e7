/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/python/codes.h"

#include "daemon/common/binary/memory.h"
#include "daemon/helpers/unwind/runtimes/python/names.h"

#define WORD sizeof(uint64_t)
#define TEXT_SIZE 512
#define LINE_TABLE_BYTES_MAX (1 << 20)

/* A program can compile code without end. Beyond this, all that was read is forgotten. */
#define KEPT_BYTES_MAX (64 << 20)

#define HASH_UNKNOWN UINT64_MAX

typedef struct Stamp {
    uint64_t address, name_hash;
    __u64 block[CALL_LIST_BLOCK_WORDS];
} Stamp;

typedef struct Site {
    uint64_t instruction;
    Spot *spot;
} Site;

typedef struct CodeObject {
    Stamp stamp;
    char *name, *file;
    CodeRole role;
    bool is_comprehension, is_hidden;
    uint8_t *line_table;
    size_t line_table_size;
    void *sites; /* a tree */
} CodeObject;

static bool read_bytes(const PythonCodes *codes, uint64_t address, void *out, size_t size) {
    return pread(codes->space->memory, out, size, (off_t)address) == (ssize_t)size;
}

static uint64_t read_word(const PythonCodes *codes, uint64_t address) {
    uint64_t word;

    return read_bytes(codes, address, &word, WORD) ? word : 0;
}

static uint64_t member(const PythonCodes *codes, const Stamp *stamp, uint32_t offset, size_t size) {
    return python_member(stamp->block, offset - python_code_block(&codes->layout), size);
}

static size_t encode_utf8(char *out, uint32_t point) {
    size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;

    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(length > 1 ? 0xf00 >> length | point : point);
    return length;
}

/* Reads the string that a code object's member at @offset points to. Its characters follow it, with
 * one, two or four bytes each. A subclass of str keeps them elsewhere, and is not read. */
static bool read_text(const PythonCodes *codes, const Stamp *stamp, uint32_t offset,
                      char out[TEXT_SIZE]) {
    const PythonLayout *layout = &codes->layout;
    uint64_t string = member(codes, stamp, offset, WORD);
    uint8_t characters[TEXT_SIZE * sizeof(uint32_t)];
    struct {
        uint64_t length, hash, state;
    } head;

    if (!read_bytes(codes, string + layout->object_size, &head, sizeof(head)))
        return false;

    /* The first member of the state has two bits, or a byte in a free-threaded 3.14. */
    uint64_t state = head.state >> (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
    size_t width = state & 7, count = MIN(head.length, TEXT_SIZE), used = 0;
    bool is_compact = state & 8, is_ascii = state & 16;
    size_t more = is_ascii ? 0 : layout->minor == 11 ? 3 * WORD : 2 * WORD;

    if (!is_compact || (width != 1 && width != 2 && width != 4) ||
        !read_bytes(codes, string + layout->ascii_size + more, characters, count * width))
        return false;
    for (size_t i = 0; i < count && used + sizeof(uint32_t) < TEXT_SIZE; i++) {
        uint32_t point = 0;

        memcpy(&point, characters + i * width, width);
        used += encode_utf8(out + used, point);
    }
    out[used] = '\0';
    return true;
}

/* An allocator puts NULL or a pointer where a freed object had its count of references. A
 * free-threaded build has two counts, which are both 0 in a freed object. */
static bool is_referenced(const PythonLayout *layout, const uint64_t *header) {
    if (layout->is_free_threaded)
        return header[1] >> 32 || header[2] >> 2;
    return (uint32_t)header[0] && !(uint16_t)(header[0] >> 32);
}

/* A type's name follows its header and its size. */
static bool is_alive(const PythonCodes *codes, const Stamp *stamp) {
    const PythonLayout *layout = &codes->layout;
    uint64_t header[4], block[CALL_LIST_BLOCK_WORDS];
    char type_name[sizeof("code")];

    if (!read_bytes(codes, stamp->address, header, sizeof(header)) ||
        !is_referenced(layout, header) ||
        !read_bytes(codes, stamp->address + python_code_block(layout), block, sizeof(block)) ||
        memcmp(block, stamp->block, sizeof(block)) != 0)
        return false;

    uint64_t type = header[layout->object_size / WORD - 1];
    uint64_t hash = member(codes, stamp, layout->name, WORD) + layout->object_size + WORD;
    return read_bytes(codes, read_word(codes, type + layout->object_size + WORD), type_name,
                      sizeof(type_name)) &&
           memcmp(type_name, "code", sizeof(type_name)) == 0 &&
           (stamp->name_hash == HASH_UNKNOWN || stamp->name_hash == read_word(codes, hash));
}

/* A bytes object has its size, its hash and then its content. */
static uint8_t *read_line_table(const PythonCodes *codes, const Stamp *stamp, size_t *size) {
    uint64_t at = member(codes, stamp, codes->layout.line_table, WORD) + codes->layout.object_size;

    *size = read_word(codes, at);
    *size = MIN(*size, LINE_TABLE_BYTES_MAX);

    uint8_t *table = must(malloc(*size + 1));
    if (!read_bytes(codes, at + 2 * WORD, table, *size))
        *size = 0;
    return table;
}

static void free_code(void *data) {
    CodeObject *code = data;

    tdestroy(code->sites, free);
    free(code->name);
    free(code->file);
    free(code->line_table);
    free(code);
}

static int compare_codes(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Stamp));
}

/* The object is checked last, because its strings are valid only if it has outlived their reading.
 * The frame that finishes a call of a class has `__init__` as both its name and its file. */
static CodeObject *read_code(PythonCodes *codes, const Stamp *stamp) {
    char qualified_name[TEXT_SIZE], file[TEXT_SIZE], name[TEXT_SIZE];
    CodeObject code = {*stamp};

    if (!read_text(codes, stamp, codes->layout.qualified_name, qualified_name) ||
        !read_text(codes, stamp, codes->layout.file, file) || !qualified_name[0])
        return NULL;
    _cleanup_(freep) uint8_t *line_table = read_line_table(codes, stamp, &code.line_table_size);
    if (!is_alive(codes, stamp))
        return NULL;

    code.role = python_name_function(name, sizeof(name), qualified_name, file, codes->script);
    code.name = must(strdup(name));
    code.file = must(strdup(file));
    code.is_comprehension = python_is_comprehension(qualified_name);
    code.is_hidden = strcmp(file, "__init__") == 0;
    code.line_table = TAKE_AS(line_table, NULL);
    codes->bytes += sizeof(code) + strlen(name) + strlen(file) + code.line_table_size;
    return intern(&codes->tree, &code, sizeof(code), compare_codes, &(bool){0});
}

/* Reads a number that has six bits in each byte, the lowest first, and its sign in the lowest bit.
 */
static int64_t read_signed(const uint8_t *at, const uint8_t *end) {
    int64_t value = 0;

    for (int shift = 0; at < end && shift < 32; shift += 6) {
        value |= (int64_t)(*at & 0x3f) << shift;
        if (!(*at++ & 0x40))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Returns the line of the instruction @index, or 0. Each entry of the table covers up to eight
 * instructions. Only its first byte has the top bit, and that byte's form says how the line moves.
 */
static int find_line(const CodeObject *code, int64_t line, uint64_t index) {
    enum {
        SAME_LINE = 10,
        NO_COLUMNS = 13,
        LONG,
        NO_LINE
    };
    const uint8_t *end = code->line_table + code->line_table_size;

    for (const uint8_t *at = code->line_table; at < end; at++) {
        unsigned form = *at >> 3 & 0xf, length = (*at & 7) + 1;

        if (!(*at & 0x80))
            continue;
        if (form == NO_COLUMNS || form == LONG)
            line += read_signed(at + 1, end);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        if (index < length)
            return form != NO_LINE && line > 0 && line <= INT32_MAX ? (int)line : 0;
        index -= length;
    }
    return 0;
}

/* In a free-threaded 3.14 a thread may run its own copy of the bytecode. The array of the copies
 * begins with its size. An instruction has two bytes. */
static uint64_t find_index(const PythonCodes *codes, const CodeObject *code,
                           const ListedCall *frame, uint64_t instruction) {
    const PythonLayout *layout = &codes->layout;
    uint64_t start = code->stamp.address + layout->bytecode;
    uint64_t copy =
        layout->copies ? python_member(frame->node, layout->copy_index, sizeof(int32_t)) : 0;

    if (copy)
        start = read_word(codes, read_word(codes, code->stamp.address + layout->copies) +
                                     (1 + copy) * WORD);
    return (instruction - start) / 2;
}

static int compare_sites(const void *a, const void *b) {
    return COMPARE(((const Site *)a)->instruction, ((const Site *)b)->instruction);
}

static Spot *get_spot(PythonCodes *codes, CodeObject *code, const ListedCall *frame) {
    uint64_t instruction = python_member(frame->node, codes->layout.instruction, WORD);
    bool added;
    Site *site = intern(&code->sites, &(Site){instruction}, sizeof(Site), compare_sites, &added);

    if (added) {
        int32_t first =
            (int32_t)member(codes, &code->stamp, codes->layout.first_line, sizeof(first));
        int line = find_line(code, first, find_index(codes, code, frame, instruction));

        site->spot = space_label(codes->space,
                                 &(Label){code->name, PYTHON_MODULE, code->file, line, code->role});
        codes->bytes += sizeof(Site);
    }
    return site->spot;
}

PythonCall python_codes_find(PythonCodes *codes, const ListedCall *frame) {
    Stamp stamp = {CALL_LIST_UNTAG(python_member(frame->node, codes->layout.code, WORD)),
                   frame->name_hash};

    if (codes->bytes > KEPT_BYTES_MAX) {
        tdestroy(TAKE_AS(codes->tree, NULL), free_code);
        codes->bytes = 0;
    }
    memcpy(stamp.block, frame->object, sizeof(stamp.block));

    CodeObject *const *known = tfind(&stamp, &codes->tree, compare_codes);
    CodeObject *code = known ? *known : read_code(codes, &stamp);
    if (!code)
        return (PythonCall){space_label(
            codes->space, &(Label){"[unknown function]", PYTHON_MODULE, .role = CODE_SYSTEM})};
    return (PythonCall){code->is_hidden ? NULL : get_spot(codes, code, frame),
                        code->is_comprehension};
}
