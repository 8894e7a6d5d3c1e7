/* SPDX-License-Identifier: MIT */
/* This has the accessors of a Mono whose structures are not those of any real one. Each member's
 * offset is 8 times one more than its number in layout.h. */
#include <stdint.h>

typedef struct Thing {
    void *words[16];
} Thing;

/* The library reaches this through its global offset table. */
Thing mono_defaults;

static void *root, **domains;
static uint16_t domain_count;

static __attribute__((noinline)) void *third(const Thing *thing) {
    return thing->words[4];
}

static __attribute__((noinline)) void note(const char *text) {
    __asm__ volatile("" : : "r"(text) : "memory");
}

#define ACCESSOR(type, name, value) \
    type name(const Thing *thing);  \
    type name(const Thing *thing) { \
        return value;               \
    }

ACCESSOR(void *, mono_jit_info_get_method, thing->words[1])
ACCESSOR(void *, mono_jit_info_get_code_start, thing->words[2])
ACCESSOR(int, mono_jit_info_get_code_size, *(const int *)&thing->words[3])
ACCESSOR(void *, mono_method_get_name, third(thing))
ACCESSOR(void *, mono_method_get_class, thing->words[5])
ACCESSOR(void *, mono_class_get_name, (note(""), thing->words[6]))
ACCESSOR(void *, mono_class_get_namespace, thing->words[7])
ACCESSOR(void *, mono_class_get_nesting_type, thing->words[8])
ACCESSOR(void *, mono_class_get_image, thing->words[9])
ACCESSOR(void *, mono_image_get_name, thing->words[10])
ACCESSOR(int, mono_domain_get_id, *(const int *)&thing->words[11])
ACCESSOR(void *, mono_get_root_domain, root)
ACCESSOR(void *, mono_get_object_class, mono_defaults.words[1])
ACCESSOR(void *, mono_domain_get_by_id,
         (uintptr_t)thing < domain_count ? domains[(uintptr_t)thing] : 0)
ACCESSOR(const char *, mono_get_runtime_build_info, "6.13.0 (seed)")
ACCESSOR(void *, mono_init,
         (note("Minor overflow"), domain_count++, root = domains = thing->words[0]))
