/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/naming.h"

#include "agent/capture/evidence.h"
#include "daemon/common/binary/compiler-names.h"
#include "daemon/common/binary/memory.h"

typedef struct KnownFunction {
    const char *name, *module;
    uint32_t module_id, id;
    int rank; /* of the call that has decided its role */
} KnownFunction;

/* A Plan says what becomes of an old call. */
typedef struct Plan {
    const Location *location; /* or NULL if nothing is known of it */
    bool is_replaced;
    uint32_t depth_below; /* of its deepest stack, without the inlined calls that are to come */
} Plan;

typedef struct Builder {
    const StackTree *old;
    StackTree *tree;
    void *functions;  /* a tree of KnownFunction */
    uint32_t *depths; /* of the new calls */
    size_t depth_count;
} Builder;

static int compare_functions(const void *left, const void *right) {
    const KnownFunction *a = left, *b = right;

    return COMPARE(a->module_id, b->module_id)
               ?: strcmp(a->name, b->name) ?: strcmp(a->module, b->module);
}

/* Calls of one function can disagree on its role. One that is not inlined then knows best, and
 * among those one that the unwinder has found to be a compiler's. */
static uint32_t add_call(Builder *builder, TreeCall call, TreeFunction function) {
    StackTree *tree = builder->tree;
    int rank = call.is_inlined ? 1 : 2 + (function.role == CODE_COMPILER);
    bool added;
    KnownFunction *known =
        intern(&builder->functions, &(KnownFunction){function.name, function.module, call.module},
               sizeof(KnownFunction), compare_functions, &added);

    if (added) {
        known->id = tree->function_count;
        must(ARRAY_APPEND(tree->functions, tree->function_count));
    }
    if (rank > known->rank) {
        known->rank = rank;
        tree->functions[known->id] = function;
    }

    uint32_t depth = builder->depths[call.caller] + 1;
    call.function = known->id;
    *(uint32_t *)must(ARRAY_APPEND(builder->depths, builder->depth_count)) = depth;
    *(TreeCall *)must(ARRAY_APPEND(tree->calls, tree->call_count)) = call;
    return tree->call_count - 1;
}

/* The unwinder names a driver's entry points after the Vulkan functions that they are, which says
 * more than the driver's own names. */
static TreeFunction rename_function(TreeFunction function, const char *name) {
    if (function.role != CODE_COMPILER || strncmp(function.name, "vk", 2) != 0 ||
        tree_lacks_name(&function))
        function.name = name;
    if (function.role == CODE_DRIVER && name_is_compilers(name))
        function.role = CODE_COMPILER;
    return function;
}

/* Tells whether @path is of a header of the system or of a compiler, such as that of std::mutex. */
static bool is_system_header(const char *path) {
    static const char *const folders[] = {"/usr/include/",
                                          "/include/c++/",
                                          "/lib/gcc/",
                                          "/lib/clang/",
                                          "/rustc/",
                                          "/rust/deps/",
                                          "-w64-mingw32/include/",
                                          "/mingw-w64/include/",
                                          "\\VC\\Tools\\MSVC\\",
                                          "\\Windows Kits\\"};

    FOREACH_ARRAY (folder, folders, COUNT_OF(folders))
        if (strcasestr(path, *folder))
            return true;
    return false;
}

/* An inlined function has the role of its module, and not of the function that it is inlined into:
 * a driver's compiler uses the same small helpers as the rest of the driver. */
static TreeFunction inlined_function(const TreeModule *module, TreeFunction host,
                                     const SourceCall *call) {
    CodeRole role = host.role == CODE_COMPILER && module->is_driver ? CODE_DRIVER : host.role;

    if (role == CODE_OWN && is_system_header(call->file))
        role = CODE_SYSTEM;
    return rename_function((TreeFunction){call->function, host.module, role}, call->function);
}

static void set_place(TreeCall *call, const SourceCall *source) {
    const char *name = basename(source->file);

    call->line = name[0] ? source->line : 0;
    call->file = !call->line ? "" : strrchr(name, '\\') ? strrchr(name, '\\') + 1 : name;
}

/* Returns the id of the innermost new call. Inlined calls are left out where they would make a
 * stack deeper than a reader accepts. */
static uint32_t add_calls(Builder *builder, TreeCall call, const Plan *plan) {
    TreeFunction function = builder->old->functions[call.function];
    const Location *location = plan->location;

    if (!location)
        return add_call(builder, call, function);

    const SourceCall *source = &location->calls[location->count - 1];
    function = rename_function(function, source->function);
    if (plan->is_replaced)
        set_place(&call, source);

    uint32_t id = add_call(builder, call, function);
    while (plan->is_replaced && source > location->calls &&
           builder->depths[id] + plan->depth_below < STACK_DEPTH_MAX) {
        call.caller = id;
        call.is_inlined = true;
        set_place(&call, --source);
        id = add_call(builder, call,
                      inlined_function(&builder->old->modules[call.module], function, source));
    }
    return id;
}

static bool is_dropped(const TreeCall *call, const Plan *plan) {
    return call->is_inlined && plan->is_replaced;
}

/* A call without a known address can still get a name, but no line, from its function's start. */
static Plan *make_plans(const StackTree *old) {
    Plan *plans = must(calloc(old->call_count, sizeof(*plans)));

    for (size_t id = 1; id < old->call_count; id++) {
        const TreeCall *call = &old->calls[id];
        const TreeModule *module = &old->modules[call->module];
        const Location *location = tree_find_location(module, call->address);

        if (call->is_inlined)
            plans[id].is_replaced = plans[call->caller].is_replaced;
        else if (location)
            plans[id] = (Plan){location, location->count > 1 || location->calls->line};
        else
            plans[id] = (Plan){tree_find_location(module, tree_find_start(old, call))};
    }
    for (size_t id = old->call_count; --id;) {
        Plan *outer = &plans[old->calls[id].caller];

        outer->depth_below = MAX(outer->depth_below,
                                 plans[id].depth_below + !is_dropped(&old->calls[id], &plans[id]));
    }
    return plans;
}

static bool is_same_tree(const StackTree *one, const StackTree *other) {
    for (size_t id = 1; id < one->call_count && one->call_count == other->call_count; id++) {
        const TreeCall *a = &one->calls[id], *b = &other->calls[id];
        const TreeFunction *f = &one->functions[a->function], *g = &other->functions[b->function];

        if (a->caller != b->caller || a->line != b->line || strcmp(a->file, b->file) != 0 ||
            f->role != g->role || strcmp(f->name, g->name) != 0)
            return false;
    }
    return one->call_count == other->call_count;
}

void naming_apply(Naming *naming, const StackTree *old) {
    _cleanup_(freep) Plan *plans = make_plans(old);
    uint32_t *ids = must(calloc(old->call_count, sizeof(*ids)));
    StackTree *tree = &naming->tree;
    Builder builder = {old, tree};

    *naming = (Naming){{old->modules, .module_count = old->module_count}, ids};
    *(TreeFunction *)must(ARRAY_APPEND(tree->functions, tree->function_count)) = old->functions[0];
    *(TreeCall *)must(ARRAY_APPEND(tree->calls, tree->call_count)) = old->calls[0];
    must(ARRAY_APPEND(builder.depths, builder.depth_count));

    for (size_t id = 1; id < old->call_count; id++) {
        TreeCall call = old->calls[id];

        call.caller = ids[call.caller];
        ids[id] =
            is_dropped(&call, &plans[id]) ? call.caller : add_calls(&builder, call, &plans[id]);
    }
    naming->has_changed = !is_same_tree(old, tree);
    tdestroy(builder.functions, free);
    free(builder.depths);
}
