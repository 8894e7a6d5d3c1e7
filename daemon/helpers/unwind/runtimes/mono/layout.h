/* SPDX-License-Identifier: MIT */
/* A Layout says where one build of Mono keeps its compiled methods and their names. Most of it
 * comes from the library's accessors, and the rest from the shape of the live structures. None of
 * it is believed until it gives the right name for System.Object. Mono keeps running while it is
 * read, so any value may be stale or nonsense. */
#pragma once

#include "daemon/common/reason.h"
#include "daemon/helpers/unwind/runtimes/mono/accessors.h"

typedef enum Member {
    INFO_METHOD,
    INFO_CODE,
    INFO_CODE_BYTES,
    METHOD_NAME,
    METHOD_CLASS,
    CLASS_NAME,
    CLASS_NAMESPACE,
    CLASS_OUTER,
    CLASS_IMAGE,
    IMAGE_NAME,
    DOMAIN_ID,
    MEMBERS,
} Member;

#define LAYOUT_CANDIDATES_MAX 4

typedef struct Layout {
    int memory;
    int offsets[MEMBERS];
    Variable root_domain, object_class;      /* with the addresses of the process */
    uint64_t domains[LAYOUT_CANDIDATES_MAX]; /* one of these points to the array of domains */
    uint64_t domain_count;                   /* the address of that array's length, or 0 */
    uint64_t interprets;                     /* the address of a flag, or 0 */
    uint32_t domain_table, chunk_items;      /* table_learn() finds these two offsets */
} Layout;

/* Tells whether @image has Mono in it, as its library or as a program that is linked with it. */
bool layout_is_in(const Image *image);

/* Writes the version of the Mono in @image, or an empty text. */
void layout_write_version(const Image *image, char *out, size_t size);

/* Decodes the accessors of @image. @bias is what the loader added to its addresses. */
int layout_open(Layout *layout, int memory, const Image *image, uint64_t bias, Reason *why);

/* Tells whether the offsets lead to the known names of System.Object. */
bool layout_is_right(const Layout *layout);

/* What cannot be read is returned as 0. */
uint64_t layout_peek(const Layout *layout, uint64_t address, size_t bytes);
uint64_t layout_variable(const Layout *layout, Variable variable);
uint64_t layout_member(const Layout *layout, uint64_t base, Member member);

static inline uint64_t layout_pointer(const Layout *layout, uint64_t array, uint64_t index) {
    return layout_peek(layout, array + index * sizeof(uint64_t), sizeof(uint64_t));
}

/* Reads a name, and cuts a long one short. Returns false unless it is all printable. */
#define MONO_NAME_SIZE 240
bool layout_text(const Layout *layout, uint64_t address, char out[MONO_NAME_SIZE]);
