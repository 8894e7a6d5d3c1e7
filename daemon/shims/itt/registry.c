/* SPDX-License-Identifier: MIT */
#include "daemon/shims/itt/registry.h"

#include <search.h>
#include <string.h>

#include "daemon/common/macros.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *names; /* the root of a tsearch() tree */
static uint16_t name_count;
static IttDomain *domains;
static Gauge *gauges;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

void registry_init(void) {
    pthread_atfork(lock, unlock, unlock);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Name *)a)->text, ((const Name *)b)->text);
}

/* Once the numbers have run out, all further names share the last one. */
static Name *get_name(const char *text) {
    static Name rest = {"[too many names]", UINT16_MAX};
    Name **known = text ? tfind(&(Name){text}, &names, compare_names) : NULL;

    if (!text || known)
        return known ? *known : NULL;
    if (name_count + 1 == rest.number)
        return &rest;

    size_t size = strlen(text) + 1;
    _cleanup_(freep) Name *name = malloc(sizeof(*name) + size);
    if (!name)
        return NULL;
    *name = (Name){memcpy(name + 1, text, size), ++name_count};
    return tsearch(name, &names, compare_names) ? TAKE(name) : NULL;
}

static void add_domain(IttDomain *domain, Name *name) {
    domain->own = name;
    domain->next = domains;
    __atomic_store_n(&domains, domain, __ATOMIC_RELEASE);
    if (name && !name->domain)
        name->domain = domain;
}

static Gauge *find_gauge(const Name *domain, const Name *name) {
    Gauge *gauge = __atomic_load_n(&name->gauges, __ATOMIC_ACQUIRE);

    while (gauge && gauge->domain != domain)
        gauge = gauge->next;
    return gauge;
}

static Gauge *get_gauge(const Name *domain, Name *name, IttType type) {
    Gauge *gauge = name ? find_gauge(domain, name) : NULL;

    if (name && !gauge && (gauge = malloc(sizeof(*gauge)))) {
        *gauge = (Gauge){
            {name->text, .type = type, .own = gauge}, domain, name, 0, name->gauges, gauges};
        __atomic_store_n(&gauges, gauge, __ATOMIC_RELEASE);
        __atomic_store_n(&name->gauges, gauge, __ATOMIC_RELEASE);
    }
    return gauge;
}

/* The program's lists are emptied, because __itt_release_resources() would free what is in them. */
void registry_adopt(IttGlobal *global, bool has_counters) {
    LOCK_SCOPE(&mutex);
    for (IttDomain *domain = TAKE(global->domains), *next; domain; domain = next) {
        next = domain->next;
        add_domain(domain, get_name(domain->name));
    }
    for (IttString *string = TAKE(global->strings); string; string = string->next) {
        Name *name = string->own = get_name(string->text);

        if (name && !name->string)
            name->string = string;
    }
    for (IttCounter *counter = has_counters ? TAKE(global->counters) : NULL; counter;
         counter = counter->next)
        counter->own = get_gauge(get_name(counter->domain), get_name(counter->name), counter->type);
}

const Name *registry_name(const char *text) {
    LOCK_SCOPE(&mutex);

    return get_name(text);
}

IttDomain *registry_domain(const char *text) {
    IttDomain *domain;

    LOCK_SCOPE(&mutex);
    Name *name = get_name(text);
    if (name && !name->domain && (domain = malloc(sizeof(*domain)))) {
        *domain = (IttDomain){true, name->text};
        add_domain(domain, name);
    }
    return name ? name->domain : NULL;
}

IttString *registry_string(const char *text) {
    LOCK_SCOPE(&mutex);
    Name *name = get_name(text);
    if (name && !name->string && (name->string = malloc(sizeof(IttString))))
        *name->string = (IttString){name->text, .own = name};
    return name ? name->string : NULL;
}

Gauge *registry_gauge(const Name *domain, const Name *name, IttType type) {
    Gauge *gauge = name ? find_gauge(domain, name) : NULL;

    if (gauge)
        return gauge;
    LOCK_SCOPE(&mutex);
    return get_gauge(domain, (Name *)name, type);
}

const IttDomain *registry_domains(void) {
    return __atomic_load_n(&domains, __ATOMIC_ACQUIRE);
}

Gauge *registry_gauges(void) {
    return __atomic_load_n(&gauges, __ATOMIC_ACQUIRE);
}
