/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/debug-info.h"

#include <dwarf.h>

#include "daemon/common/binary/demangle.h"
#include "daemon/common/binary/memory.h"

/* These bound the nesting of scopes, and the references from one entry to another. */
#define NESTING_MAX 64
#define REFERENCES_MAX 8

#define FOREACH_CHILD(child, parent)                                                               \
    for (Dwarf_Die child##_die, *child = &child##_die, *child##_more = first_child(parent, child); \
         child##_more; child##_more = dwarf_siblingof(child, child) == 0 ? child : NULL)

typedef struct FunctionRange {
    Extent extent;
    Dwarf_Die die;
} FunctionRange;

/* With split DWARF, the lines are in the program's debug file and the entries in a .dwo file. */
typedef struct Unit {
    Dwarf_Die lines;
    FunctionRange *functions;
    size_t function_count;
    bool is_indexed;
} Unit;

typedef struct UnitRange {
    Extent extent;
    Unit *unit;
} UnitRange;

typedef struct KnownName {
    const void *entry;
    char *name; /* or NULL */
} KnownName;

/* A Nest has the function at an address, followed by the calls that are inlined there. */
typedef struct Nest {
    Unit *unit;
    Dwarf_Die dies[SOURCE_CALLS_MAX + 1];
    size_t count;
} Nest;

static Dwarf_Die *first_child(Dwarf_Die *parent, Dwarf_Die *child) {
    return dwarf_child(parent, child) == 0 ? child : NULL;
}

/* Steps to the next range of @die. Code that the linker has dropped is at the address 0. */
static bool next_range(Dwarf_Die *die, ptrdiff_t *at, Dwarf_Addr *base, Extent *extent) {
    while ((*at = dwarf_ranges(die, *at, base, &extent->start, &extent->end)) > 0)
        if (extent->start && extent->start < extent->end)
            return true;
    return false;
}

/* libdw's own search for a unit needs .debug_aranges, which clang does not write. */
void debug_info_init(DebugInfo *info, Dwarf *dwarf) {
    Dwarf_Addr base;
    Dwarf_Die die;
    Extent extent;

    *info = (DebugInfo){};
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        Unit *unit = NULL;

        for (ptrdiff_t at = 0; next_range(&die, &at, &base, &extent);) {
            unit = unit ?: memcpy(must(malloc(sizeof(Unit))), &(Unit){die}, sizeof(Unit));
            *(UnitRange *)must(ARRAY_APPEND(info->ranges, info->range_count)) =
                (UnitRange){extent, unit};
        }
    }
    if (info->ranges)
        qsort(info->ranges, info->range_count, sizeof(UnitRange), extent_compare);
}

static bool is_type(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* A function can lie in a namespace or a type, and a lambda lies in a type in another function. */
static void index_functions(Unit *unit, Dwarf_Die *parent, int depth) {
    Dwarf_Addr base;
    Extent extent;

    FOREACH_CHILD (die, parent) {
        int tag = dwarf_tag(die);

        for (ptrdiff_t at = 0; tag == DW_TAG_subprogram && next_range(die, &at, &base, &extent);)
            *(FunctionRange *)must(ARRAY_APPEND(unit->functions, unit->function_count)) =
                (FunctionRange){extent, *die};
        if (depth < NESTING_MAX &&
            (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
             tag == DW_TAG_module || is_type(tag)))
            index_functions(unit, die, depth + 1);
    }
}

static void index_unit(Unit *unit) {
    Dwarf_Die split = {};
    uint8_t type = 0;

    dwarf_cu_info(unit->lines.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    index_functions(unit, type == DW_UT_skeleton && split.addr ? &split : &unit->lines, 0);
    if (unit->functions)
        qsort(unit->functions, unit->function_count, sizeof(FunctionRange), extent_compare);
}

/* Moves @scope to its block or inlined call that has @address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address) {
    FOREACH_CHILD (die, scope) {
        int tag = dwarf_tag(die);

        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            dwarf_haspc(die, address) == 1) {
            *scope = *die;
            return true;
        }
    }
    return false;
}

/* Finds at most @most entries. Returns false if no unit has the address. */
static bool find_nest(DebugInfo *info, uint64_t address, size_t most, Nest *nest) {
    const UnitRange *range = extent_find(info->ranges, info->range_count, sizeof(*range), address);

    if (!range)
        return false;

    Unit *unit = nest->unit = range->unit;
    if (!TAKE_AS(unit->is_indexed, true))
        index_unit(unit);

    const FunctionRange *function =
        extent_find(unit->functions, unit->function_count, sizeof(*function), address);
    Dwarf_Die scope = nest->dies[0] = function ? function->die : (Dwarf_Die){};
    for (nest->count = 1; function && nest->count < most && enter_scope(&scope, address);)
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            nest->dies[nest->count++] = scope;
    return true;
}

/* Returns the place within the function at @level. That is where it calls the next one, and for the
 * innermost it is the line of the address itself. */
static SourceCall find_place(Nest *nest, size_t level, uint64_t address) {
    Dwarf_Die *call = &nest->dies[level + 1];
    Dwarf_Word file, line;
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    SourceCall place = {};

    if (level + 1 == nest->count) {
        Dwarf_Line *row = dwarf_getsrc_die(&nest->unit->lines, address);

        if (dwarf_lineno(row, &place.line) == 0)
            place.file = dwarf_linesrc(row, NULL, NULL);
    } else if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
               dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
               dwarf_getsrcfiles(&nest->unit->lines, &files, NULL) == 0) {
        place = (SourceCall){NULL, dwarf_filesrc(files, file, NULL, NULL), (int)line};
    }
    return place;
}

const char *debug_info_find_line(DebugInfo *info, uint64_t address, int *line) {
    Nest nest;
    SourceCall place =
        find_nest(info, address, 2, &nest) ? find_place(&nest, 0, address) : (SourceCall){};

    *line = place.line;
    return place.file;
}

/* An inlined call refers to its function, and that may refer to a declaration in its class. */
static Dwarf_Die find_declaration(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    Dwarf_Die next;

    for (int i = 0; i < REFERENCES_MAX &&
                    dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute)
                                          ?: dwarf_attr(&die, DW_AT_specification, &attribute),
                                      &next);
         i++)
        die = next;
    return die;
}

/* Moves @scope to its child that is @die or contains it. Entries are stored in the order of their
 * tree, so that is the last child which does not lie behind @die. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *die) {
    Dwarf_Die parent = *scope;

    FOREACH_CHILD (child, &parent) {
        if (child->addr > die->addr)
            break;
        *scope = *child;
    }
    return scope->addr != parent.addr;
}

static void append_name(char **path, const char *name) {
    _cleanup_(freep) char *outer = TAKE(*path);

    if (asprintf(path, "%s%s%s", outer ?: "", outer ? "::" : "", name) < 0)
        must(NULL);
}

static const char *find_name(DebugInfo *info, Dwarf_Die *die, int depth);

/* Puts the namespaces, types and functions around the declaration @die before its @name. */
static char *qualify(DebugInfo *info, Dwarf_Die *die, const char *name, int depth) {
    bool is_operator = strncmp(name, "operator()", strlen("operator()")) == 0;
    char *path = NULL;
    Dwarf_Die scope;

    if (!dwarf_diecu(die, &scope, NULL, NULL))
        return NULL;

    int language = dwarf_srclang(&scope);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    while (!is_c && step_towards(&scope, die) && scope.addr != die->addr) {
        int tag = dwarf_tag(&scope);

        if (tag == DW_TAG_subprogram && depth < REFERENCES_MAX) {
            free(TAKE(path));
            append_name(&path, find_name(info, &scope, depth + 1) ?: "");
        } else if (tag == DW_TAG_namespace) {
            append_name(&path, dwarf_diename(&scope) ?: "(anonymous namespace)");
        } else if (is_type(tag)) {
            append_name(&path, dwarf_diename(&scope)
                                   ?: is_operator ? "{lambda}"
                                                  : "{unnamed type}");
        }
    }
    append_name(&path, name);
    return path;
}

static int compare_entries(const void *a, const void *b) {
    return COMPARE(((const KnownName *)a)->entry, ((const KnownName *)b)->entry);
}

/* GCC gives no symbol to a function that only its own file can call, such as a lambda or a template
 * that takes one. In C, a symbol that differs from the name is only an alias. */
static const char *find_name(DebugInfo *info, Dwarf_Die *die, int depth) {
    Dwarf_Die declaration = find_declaration(*die);
    Dwarf_Attribute attribute;
    bool added;
    KnownName *known = intern(&info->names, &(KnownName){declaration.addr}, sizeof(KnownName),
                              compare_entries, &added);

    if (!added)
        return known->name;

    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
                             ?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    const char *name = dwarf_diename(die);
    if (symbol && (!name || strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_R", 2) == 0))
        known->name = demangle(symbol);
    else if (name && name[0])
        known->name = qualify(info, &declaration, name, depth);
    if (known->name)
        name_remove_folders(known->name);
    return known->name;
}

size_t debug_info_find_calls(DebugInfo *info, uint64_t address,
                             SourceCall calls[SOURCE_CALLS_MAX]) {
    size_t count = 0;
    Nest nest;

    if (!find_nest(info, address, COUNT_OF(nest.dies), &nest))
        return 0;
    for (size_t level = MIN(nest.count, SOURCE_CALLS_MAX); level--;) {
        const char *name = nest.dies[level].addr ? find_name(info, &nest.dies[level], 0) : NULL;

        if (!name && level)
            continue;
        calls[count] = find_place(&nest, level, address);
        calls[count++].function = name ? must(strdup(name)) : NULL;
    }
    return count;
}
