/* SPDX-License-Identifier: MIT */
/*
 * Holds the program's ITT domains, strings and counters. There is one of each per name, and none is
 * ever freed. The functions that create one return NULL for a NULL name, and if memory runs out.
 */
#pragma once

#include <stdbool.h>

#include "include/itt.h"

/* The member `own` of a domain or a string points to a Name. */
typedef struct Name {
    const char *text;
    uint16_t number;
    IttDomain *domain;
    IttString *string;
    struct Gauge *gauges; /* the counters of this name, in any domain */
} Name;

/* The member `own` of a counter points to a Gauge. */
typedef struct Gauge {
    IttCounter counter;
    const Name *domain, *name;
    double value;
    struct Gauge *next, *next_of_all;

    /* The range of the values that the rate limit has left out. */
    _Atomic bool has_unsent;
    _Atomic double low, high;
} Gauge;

void registry_init(void);

/* Takes over the objects that the program created before the collector was loaded. */
void registry_adopt(IttGlobal *global, bool has_counters);

const Name *registry_name(const char *text);
IttDomain *registry_domain(const char *text);
IttString *registry_string(const char *text);
Gauge *registry_gauge(const Name *domain, const Name *name, IttType type);

/* These return the heads of two lists, which may be walked at any time without a lock. */
const IttDomain *registry_domains(void);
Gauge *registry_gauges(void);
