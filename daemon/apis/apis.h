/* SPDX-License-Identifier: MIT */
/* What gfxmon knows of each API: its libraries, and the functions that frames come through.
 * Those for compute are in daemon/apis/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "include/event.h"

/* The parts that a file can play, a bit each. One file may play several. */
typedef enum Library {
    LIBRARY_GLX = 1 << 0,
    LIBRARY_GLX_VENDOR = 1 << 1,
    LIBRARY_EGL = 1 << 2,
    LIBRARY_EGL_VENDOR = 1 << 3,
    LIBRARY_WAYLAND_EGL = 1 << 4,
    LIBRARY_VULKAN = 1 << 5,
    LIBRARY_VULKAN_DRIVER = 1 << 6,
    LIBRARY_ITT = 1 << 7, /* gfxmon's own collector */
    LIBRARY_OPENCL = 1 << 8,
    LIBRARY_OPENCL_DRIVER = 1 << 9,
    LIBRARY_POCL = 1 << 10,
    LIBRARY_OPENCL_LAYER = 1 << 11, /* gfxmon's own */
    LIBRARY_CUDA = 1 << 12,
    LIBRARY_STACK_SWITCHER = 1 << 13, /* a return probe could crash a program that has one */

    /* What the program calls. They hold the pointers that it has fetched. */
    LIBRARY_FRONT_ENDS = LIBRARY_GLX | LIBRARY_EGL | LIBRARY_VULKAN,
    /* Only a program that really uses the API maps one. */
    LIBRARY_DRIVERS = LIBRARY_GLX_VENDOR | LIBRARY_EGL_VENDOR | LIBRARY_VULKAN_DRIVER,
    LIBRARY_COMPUTE_DRIVERS = LIBRARY_OPENCL_DRIVER | LIBRARY_CUDA,
    /* They wait for their probes. */
    LIBRARY_SHIMS = LIBRARY_ITT | LIBRARY_OPENCL_LAYER,
    /* Auto-detect watches a program that maps one. */
    LIBRARY_SIGNS = LIBRARY_DRIVERS | LIBRARY_COMPUTE_DRIVERS | LIBRARY_SHIMS,
    LIBRARY_ALL = 2 * LIBRARY_STACK_SWITCHER - 1,
} Library;

typedef enum Lookup {
    LOOKUP_NAME,    /* in the library's file, by name */
    LOOKUP_POINTER, /* anywhere, by a pointer that the library holds in the process's memory */
} Lookup;

typedef struct Function {
    const char *name;
    Library library;
    Role role;
    Lookup lookup;
    bool required;           /* a library without it is of no use */
    unsigned before_present; /* see Cookie */
} Function;

/* What the file called @name usually is. That saves time; its symbols decide (inspect/kinds.h). */
Library library_from_name(const char *name);

/* libGL is either glvnd's, which only forwards to libGLX, or a whole driver. */
bool library_is_libgl(const char *name);

/* The APIs that @libraries belong to, a bit each. */
unsigned library_apis(Library libraries);

/* Functions are numbered from 0. Gives NULL after the last. */
const Function *function_at(size_t index);
Api function_api(const Function *function);

/* Whether frames come through it. */
bool role_is_present(Role role);

/* How many arguments the probe reads. */
unsigned role_argument_count(Role role);
