/* SPDX-License-Identifier: MIT */
/* Names Mono's methods as their author knows them. A compiler turns lambdas, iterators and local
 * functions into classes and methods with names such as Game/<Walk>d__1:MoveNext, and those are
 * named after the method that they were written in. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/helpers/unwind/runtimes/mono/table.h"

/* Tells the program's own assemblies from those of the libraries that it is built on. */
CodeRole names_role_of(const char *assembly);

/* Returns the call for a method that is spelled in Mono's way, as Space.Outer/Inner:Method. */
Spot *names_of_spelling(Space *space, const char *spelling, const char *assembly);

/* Returns the call for code that Mono adds to a program, such as a wrapper or a trampoline. */
Spot *names_of_glue(Space *space, const char *name, const char *kind);

/* Reads the name of @entry, or returns NULL. A dynamic method can be freed at any time. */
Spot *names_read(const Layout *layout, Space *space, const TableEntry *entry, bool *is_dynamic);
