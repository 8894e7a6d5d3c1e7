/* SPDX-License-Identifier: MIT */
/* Tracks Mono's application domains. Each has its own compiled code, which is freed when the domain
 * is unloaded, and the next domain often gets the same number and the same addresses. So the code
 * of a domain counts only for stacks that were copied after that domain was first seen. */
#pragma once

#include "daemon/helpers/unwind/runtimes/mono/layout.h"

#define DOMAINS_MAX 64

typedef struct Domain {
    uint64_t address; /* 0 if its number is free */
    uint32_t serial;
    int64_t since_ns; /* 0 if it was there at the first look */
} Domain;

/* The first is the root domain, which cannot be unloaded. */
typedef struct Domains {
    Domain items[DOMAINS_MAX];
    size_t count;
    int64_t read_ns;
} Domains;

void domains_update(Domains *domains, const Layout *layout);
