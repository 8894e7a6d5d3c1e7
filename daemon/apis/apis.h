/* SPDX-License-Identifier: MIT */
/*
 * What gfxmon knows about each API: which libraries belong to it, and which functions its frames
 * pass through. To probe another graphics function, add a row to a table in apis.c. The compute
 * functions are in calls.h.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "include/event.h"

/* The kinds of library, a bit each. One file can be of several kinds. */
typedef enum Library {
    LIBRARY_GLX = 1 << 0,
    LIBRARY_GLX_VENDOR = 1 << 1,
    LIBRARY_EGL = 1 << 2,
    LIBRARY_EGL_VENDOR = 1 << 3,
    LIBRARY_WAYLAND_EGL = 1 << 4,
    LIBRARY_VULKAN = 1 << 5,
    LIBRARY_VULKAN_DRIVER = 1 << 6,
    LIBRARY_ITT = 1 << 7, /* gfxmon's own ITT collector */
    LIBRARY_OPENCL = 1 << 8,
    LIBRARY_OPENCL_DRIVER = 1 << 9,
    LIBRARY_POCL = 1 << 10,
    LIBRARY_OPENCL_LAYER = 1 << 11, /* gfxmon's own OpenCL layer */
    LIBRARY_CUDA = 1 << 12,
    LIBRARY_XCB_PRESENT = 1 << 13,
    LIBRARY_WAYLAND_CLIENT = 1 << 14,
    LIBRARY_XLIB = 1 << 15,
    LIBRARY_VULKAN_LAYER = 1 << 16, /* gfxmon's own Vulkan layer */
    /* The file has a function of ROLE_PICTURE; see daemon/attach/place-pictures.c. */
    LIBRARY_X11_PICTURES = 1 << 17,
    /* The file has Go code or coroutines, which a return probe could crash. */
    LIBRARY_STACK_SWITCHER = 1 << 18,

    /* The libraries that the program calls directly. They hold the pointers that it has fetched. */
    LIBRARY_FRONT_ENDS = LIBRARY_GLX | LIBRARY_EGL | LIBRARY_VULKAN,
    /* Only a program that really uses an API maps one of its drivers. */
    LIBRARY_DRIVERS = LIBRARY_GLX_VENDOR | LIBRARY_EGL_VENDOR | LIBRARY_VULKAN_DRIVER,
    LIBRARY_COMPUTE_DRIVERS = LIBRARY_OPENCL_DRIVER | LIBRARY_CUDA,
    /* gfxmon's own libraries, which wait for their probes when they are loaded. */
    LIBRARY_SHIMS = LIBRARY_ITT | LIBRARY_OPENCL_LAYER,
    /* Auto-detect watches a program as soon as it maps one of these. */
    LIBRARY_TRIGGERS = LIBRARY_DRIVERS | LIBRARY_COMPUTE_DRIVERS | LIBRARY_SHIMS,
    /* These talk to the display server. They belong to no API, and only a profile probes them. */
    LIBRARY_DISPLAY_CLIENTS = LIBRARY_XCB_PRESENT | LIBRARY_WAYLAND_CLIENT | LIBRARY_XLIB,
    LIBRARY_ALL = 2 * LIBRARY_STACK_SWITCHER - 1,
} Library;

typedef enum Lookup {
    LOOKUP_NAME,    /* by name, in the library's file */
    LOOKUP_POINTER, /* in any file, through a pointer in the library's data at run time */
    LOOKUP_IMPORT,  /* where the library calls this function of another */
} Lookup;

typedef struct Function {
    const char *name;
    Library library;
    Role role;
    Lookup lookup;
    bool required;           /* a library without this function cannot be probed */
    unsigned before_present; /* see Cookie.before_present */
} Function;

/*
 * Returns what a file called @name usually is. This is only a shortcut: the file's symbols decide.
 */
Library library_from_name(const char *name);

/*
 * libGL needs a closer look: it is either glvnd's, which only forwards to libGLX, or a whole
 * driver.
 */
bool library_is_libgl(const char *name);

/* Returns the APIs that @libraries belong to, a bit each. */
unsigned library_apis(Library libraries);

/* The functions of all tables are numbered from 0. Returns NULL after the last. */
const Function *function_at(size_t index);

/* Returns API_COUNT for a function of no API. */
Api function_api(const Function *function);

/* Returns whether frames pass through a function with @role. */
bool role_is_present(Role role);

/*
 * Returns how many arguments the probe of a function with @role needs. Of more than four, it gets
 * the first three and the last.
 */
unsigned role_argument_count(Role role);
