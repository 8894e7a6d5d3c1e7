/* SPDX-License-Identifier: MIT */
/* What gfxmon knows of each API: its libraries, and the functions to probe in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "include/event.h"

typedef enum Library {
    LIBRARY_NONE,
    LIBRARY_GLX,
    LIBRARY_GLX_VENDOR,
    LIBRARY_EGL,
    LIBRARY_EGL_VENDOR,
    LIBRARY_WAYLAND_EGL,
    LIBRARY_VULKAN,
    LIBRARY_VULKAN_DRIVER,
    LIBRARY_COUNT,
} Library;

typedef struct LibraryInfo {
    Api api;
    bool driver;    /* only a program that really uses the API maps it */
    bool front_end; /* what the program links; it holds the pointers that the program fetched */
    const char *patterns[6];
} LibraryInfo;

typedef enum Lookup {
    LOOKUP_NAME,    /* in the library's file, by name */
    LOOKUP_POINTER, /* anywhere, by a pointer that the library holds in the process's memory */
} Lookup;

typedef struct Function {
    const char *name;
    Library library;
    Role role;
    Lookup lookup;
    bool required;   /* a library without it is of no use */
    int table_index; /* see Cookie */
} Function;

const LibraryInfo *library_info(Library library);

/* The library that the last part of @path names. */
Library library_from_path(const char *path);

/* The bit of the API whose driver @path names, or 0. */
unsigned driver_apis(const char *path);

/* Functions are numbered from 0. Gives NULL after the last. */
const Function *function_at(size_t index);

bool role_is_present(Role role);
