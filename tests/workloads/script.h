/* SPDX-License-Identifier: MIT */
/* A workload is a real program that draws as its command line says. script.c has the steps that all
 * of them take, and each API is a file with the functions below. */
#pragma once

#include <X11/Xlib.h>
#include <stdbool.h>

#define WINDOWS_MAX 4

/* Loads the API's libraries and its driver. It comes before all others. */
void api_load(void);
void api_open(int window, int width, int height);
void api_resize(int window, int width, int height);

/* Makes @window the calling thread's, or none for -1. */
void api_bind(int window);
void api_present(int window);

/* Has the driver compile a shader. */
void api_compile(void);

/* The function that api_present() calls. */
void *api_present_function(void);

/* Takes a step that only this API has. Returns false if there is no such step. */
bool api_step(const char *name, const char *value, int window);

/* Takes a step of engine.c in the same way. */
bool engine_step(const char *name, const char *value, long number, int window);

/* Takes a step of timed.c in the same way. */
bool timed_step(const char *name, long number, int window);

Display *x11_display(void);
Window x11_window(int width, int height);

/* dlsym() in @library, which is loaded first. Ends the program if either is missing. */
void *library_symbol(const char *library, const char *name);
#define CALL(library, function, ...) \
    ((typeof(&(function)))library_symbol(library, #function))(__VA_ARGS__)

/* libhook.so has this function. With @whole, the hook never calls @function. */
void hook_install(void *function, bool whole);
