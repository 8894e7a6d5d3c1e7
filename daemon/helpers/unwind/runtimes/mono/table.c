/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/table.h"

#include <string.h>

#define DOMAIN_WORDS_MAX 128
#define CHUNKS_MAX (1 << 20)
#define CHUNK_ITEMS_MAX 64

/* Entries of freed code stay in a table for a while, among those of the code that took its place.
 */
#define FREED_ENTRIES_MAX 256

/* These heads are the same in every Mono since 2.0, and in Unity's. */
typedef struct Table {
    uint64_t domain;
    uint32_t chunk_count;
} Table;

typedef struct Chunk {
    uint32_t references, item_count;
    uint64_t code_end;
} Chunk;

/* Returns 0 unless @address is a table of @domain. */
static uint32_t count_chunks(const Layout *layout, uint64_t address, uint64_t domain) {
    Table table = {};

    return pread(layout->memory, &table, sizeof(table), (off_t)address) > 0 &&
                   table.domain == domain && table.chunk_count <= CHUNKS_MAX
               ? table.chunk_count
               : 0;
}

/* Returns the chunk's address. */
static uint64_t read_chunk(const Layout *layout, uint64_t table, uint32_t index, Chunk *chunk) {
    uint64_t address = layout_pointer(layout, table + sizeof(Table), index);

    if (pread(layout->memory, chunk, sizeof(*chunk), (off_t)address) != sizeof(*chunk) ||
        chunk->item_count > CHUNK_ITEMS_MAX)
        *chunk = (Chunk){};
    return address;
}

static TableEntry read_entry(const Layout *layout, uint64_t address) {
    uint64_t start = layout_member(layout, address, INFO_CODE);

    return (TableEntry){address,
                        layout_member(layout, address, INFO_METHOD),
                        {start, start + layout_member(layout, address, INFO_CODE_BYTES)}};
}

static TableEntry read_item(const Layout *layout, uint64_t chunk, uint32_t index) {
    return read_entry(layout, layout_pointer(layout, chunk + layout->chunk_items, index));
}

static bool is_table(const Layout *layout, uint64_t address, uint64_t domain) {
    Chunk first = {};

    if (count_chunks(layout, address, domain))
        read_chunk(layout, address, 0, &first);
    return first.references;
}

/* A chunk's head has one more pointer in later versions. With the right size, its last entry ends
 * where the head says. */
static bool learn_chunk(Layout *layout, uint64_t table) {
    Chunk chunk;
    uint64_t address = read_chunk(layout, table, 0, &chunk);

    for (size_t words = 0; words < 2 && chunk.item_count && chunk.code_end; words++) {
        layout->chunk_items = sizeof(Chunk) + words * sizeof(uint64_t);
        if (read_item(layout, address, chunk.item_count - 1).code.end == chunk.code_end)
            return true;
    }
    return false;
}

/* A second table follows in the domain, which lists the images that were compiled ahead of time. */
bool table_learn(Layout *layout) {
    uint64_t domain = layout_variable(layout, layout->root_domain);

    for (size_t i = 0; domain && i < DOMAIN_WORDS_MAX; i++) {
        uint64_t table = layout_pointer(layout, domain, i);

        layout->domain_table = i * sizeof(uint64_t);
        if (is_table(layout, table, domain))
            return learn_chunk(layout, table);
    }
    return false;
}

/* This and the next function return the first place whose code ends after @address. */
static uint32_t search_table(const Layout *layout, uint64_t table, uint32_t count,
                             uint64_t address) {
    uint32_t low = 0;

    for (Chunk chunk; low < count;) {
        uint32_t middle = low + (count - low) / 2;

        read_chunk(layout, table, middle, &chunk);
        if (address < chunk.code_end)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

static uint32_t search_chunk(const Layout *layout, uint64_t chunk, uint32_t count,
                             uint64_t address) {
    uint32_t low = 0;

    while (low < count) {
        uint32_t middle = low + (count - low) / 2;

        if (address < read_item(layout, chunk, middle).code.end)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool table_find(const Layout *layout, uint64_t domain, uint64_t address, TableEntry *entry) {
    uint64_t table = layout_peek(layout, domain + layout->domain_table, sizeof(uint64_t));
    uint32_t count = count_chunks(layout, table, domain);
    int tries = 0;

    for (uint32_t i = search_table(layout, table, count, address);
         i < count && tries++ < FREED_ENTRIES_MAX; i++) {
        Chunk chunk;
        uint64_t place = read_chunk(layout, table, i, &chunk);

        for (uint32_t k = search_chunk(layout, place, chunk.item_count, address);
             k < chunk.item_count; k++, tries++) {
            *entry = read_item(layout, place, k);
            if (entry->owner && address < entry->code.end)
                return address >= entry->code.start;
        }
    }
    return false;
}

bool table_entry_is_unchanged(const Layout *layout, const TableEntry *entry) {
    TableEntry now = read_entry(layout, entry->address);

    return now.owner == entry->owner && memcmp(&now.code, &entry->code, sizeof(Extent)) == 0;
}
