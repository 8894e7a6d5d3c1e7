/* SPDX-License-Identifier: MIT */
#include "daemon/apis/signature.h"

#include <string.h>

#include "daemon/common/macros.h"

#define WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))

const char *const object_type_names[OBJECT_TYPES] = {
    "", "context", "queue", "program", "kernel", "buffer", "image", "sampler", "event"};

static const struct {
    const char *names;
    Meaning meaning;
    uint8_t words;
    DataKind data;
} vocabulary[] = {
    {"context", MEANS_CONTEXT},
    {"queue stream", MEANS_QUEUE},
    {"program module library", MEANS_PROGRAM},
    {"kernel function pipeline graph graph_exec", MEANS_KERNEL},
    {"event fence", MEANS_EVENT},
    {"command_buffer", MEANS_COMMAND_BUFFER},
    {"buffer memobj svm_ptr", MEANS_BUFFER},
    {"image src_image dst_image", MEANS_IMAGE},
    {"mapped_ptr", MEANS_MAPPING},
    {"image_format", MEANS_FORMAT, 1},
    {"image_desc", MEANS_IMAGE_SHAPE, 5},
    {"image_width", MEANS_WIDTH},
    {"image_depth", MEANS_DEPTH},
    {"input_programs", MEANS_INPUTS, 1},
    {"num_input_programs", MEANS_INPUT_COUNT},
    {"flags", MEANS_FLAGS},
    {"queue_properties", MEANS_PROPERTIES, 3},
    {"blocking", MEANS_BLOCKING},
    {"size", MEANS_SIZE},
    {"region", MEANS_REGION, 3},
    {"origin src_origin dst_origin buffer_origin host_origin global_offset", MEANS_ORIGIN, 3},
    {"work_dim", MEANS_DIMENSIONS},
    {"global_size", MEANS_GLOBAL_SIZE, 3},
    {"local_size", MEANS_LOCAL_SIZE, 3},
    {"grid_x group_count_x", MEANS_GROUPS},
    {"block_x", MEANS_GROUP_SIZE},
    {"shared_bytes", MEANS_LOCAL_BYTES},
    {"config", MEANS_STRUCTURE, 5},
    {"copy_2d", MEANS_STRUCTURE, 16},
    {"copy_3d", MEANS_STRUCTURE, 25},
    {"report", MEANS_STRUCTURE, WORDS_OF(LayerReport)},
    {"profiling_info", MEANS_PROFILING_INFO},
    {"wait_all", MEANS_ALL},
    {"errcode", MEANS_STATUS},
    {"strings", MEANS_DATA, .data = DATA_STRINGS},
    {"events fences command_buffers svm_pointers", MEANS_DATA, .data = DATA_HANDLES},
    {"submits", MEANS_DATA, .data = DATA_SUBMITS},
    {"submits2", MEANS_DATA, .data = DATA_SUBMITS2},
};

static const char *next_word(const char *words) {
    words = strchrnul(words, ' ');
    return words + (*words == ' ');
}

static bool is_among(const char *words, const char *name, size_t length) {
    for (; *words; words = next_word(words))
        if (strcspn(words, " ") == length && strncmp(words, name, length) == 0)
            return true;
    return false;
}

static ObjectType type_called(const char *name, size_t length) {
    for (ObjectType type = 1; type < OBJECT_TYPES; type++)
        if (is_among(object_type_names[type], name, length))
            return type;
    return is_among("stream", name, length) ? OBJECT_QUEUE : OBJECT_NONE;
}

static void add_fetch(CallPlan *plan, Parameter *parameter, FetchKind kind, uint8_t argument,
                      uint8_t count) {
    Fetch *fetch = plan->fetches;

    while (fetch->kind)
        fetch++;
    assert(fetch < plan->fetches + CALL_FETCHES_MAX && plan->word_count + count <= CALL_WORDS_MAX);
    *fetch = (Fetch){kind, argument, plan->word_count, count};
    parameter->fetched = plan->word_count;
    parameter->fetch_count = count;
    plan->word_count += count;
}

static void interpret(Signature *signature, uint8_t index) {
    Parameter *parameter = &signature->parameters[index];
    const ComputeFunction *function = signature->function;
    CallPlan *plan = &signature->plan;

    if (parameter->sign == '>') {
        parameter->meaning = MEANS_OUT;
        signature->makes = signature->makes ?: type_called(parameter->name, parameter->length);
    } else if (parameter->sign == '\'') {
        parameter->meaning = MEANS_DATA;
        plan->data_kind = DATA_STRING;
    }
    FOREACH_ARRAY (entry, vocabulary, COUNT_OF(vocabulary)) {
        if (parameter->meaning || !is_among(entry->names, parameter->name, parameter->length))
            continue;
        parameter->meaning = entry->meaning;
        plan->data_kind = plan->data_kind ?: entry->data;
        if (entry->words)
            add_fetch(plan, parameter, FETCH_WORDS, index, entry->words);
    }

    if (function->command && parameter->meaning == MEANS_QUEUE)
        add_fetch(plan, parameter, FETCH_POCL_QUEUE, index, 1);
    else if (function->command && parameter->meaning == MEANS_KERNEL)
        add_fetch(plan, parameter, FETCH_POCL_KERNEL, index, WORDS_OF(PoclKernel));
    else if (function->verb == VERB_RUNNING)
        add_fetch(plan, parameter, FETCH_POCL_EVENT, index, WORDS_OF(PoclEvent));
    if (!signature->places[parameter->meaning])
        signature->places[parameter->meaning] = index + 1;
}

static uint8_t flags_of(size_t number) {
    Verb verb = call_at(number)->verb;

    return (verb == VERB_BEGIN ? PLAN_BEGINS : 0) |
           (verb == VERB_LAUNCH || verb == VERB_LAUNCH_GRAPH || verb == VERB_DISPATCH
                ? PLAN_LAUNCHES
                : 0) |
           (verb == VERB_BIND ? PLAN_BINDS : 0) | (call_is_internal(number) ? PLAN_INTERNAL : 0) |
           ((verb == VERB_NAME || verb == VERB_GRAPH_END) && call_api(number) == API_CUDA
                ? PLAN_READS_OUTPUT
                : 0);
}

void signature_parse(Signature *signature, size_t number) {
    CallPlan *plan = &signature->plan;

    *signature = (Signature){call_at(number),
                             call_table(number),
                             {call_api(number), flags_of(number)},
                             .returns_code = true};
    for (const char *word = signature->function->parameters; *word; word = next_word(word)) {
        size_t length = strcspn(word, " ");
        bool has_sign = strchr("#%='>", *word);

        if (*word == '-') {
            signature->returns_code = false;
            signature->returns_object = !is_among("->void", word, length);
            signature->makes = type_called(word + 2, length - 2);
        } else {
            assert(plan->argument_count < CALL_ARGUMENTS_MAX);
            signature->parameters[plan->argument_count++] =
                (Parameter){word + has_sign, length - has_sign, (char)(has_sign ? *word : 0)};
        }
    }

    plan->word_count = plan->argument_count;
    for (uint8_t i = 0; i < plan->argument_count; i++)
        interpret(signature, i);
    plan->data = signature->places[MEANS_DATA];
    plan->out = signature->places[MEANS_OUT];
    plan->status = signature->places[MEANS_STATUS];
}
