/* SPDX-License-Identifier: MIT */
/* The program's domains, strings and counters: one of each for a name, and none is ever freed.
 * Whatever makes one gives NULL for NULL, and if memory runs out. */
#pragma once

#include <stdbool.h>

#include "include/itt.h"

/* What the `own` of a domain and of a string points to. */
typedef struct Name {
    const char *text;
    uint16_t number;
    IttDomain *domain;
    IttString *string;
    struct Gauge *gauges; /* the counters of this name, in any domain */
} Name;

/* Likewise of a counter. */
typedef struct Gauge {
    IttCounter counter;
    const Name *domain, *name;
    double value;
    struct Gauge *next, *next_of_all;

    /* Of the values that have been left out. */
    _Atomic bool has_unsent;
    _Atomic double low, high;
} Gauge;

void registry_init(void);

/* Takes over what the program has made before the collector was loaded. */
void registry_adopt(IttGlobal *global, bool has_counters);

const Name *registry_name(const char *text);
IttDomain *registry_domain(const char *text);
IttString *registry_string(const char *text);
Gauge *registry_gauge(const Name *domain, const Name *name, IttType type);

/* The first of each of two lists, which may be followed at any time. */
const IttDomain *registry_domains(void);
Gauge *registry_gauges(void);
