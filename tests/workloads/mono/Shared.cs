// SPDX-License-Identifier: MIT
// What the programs in C# share: a window, and the end of a piece of work.
using System;
using System.Diagnostics;
using System.Runtime.InteropServices;

static class Window {
    const string Sdl = "libSDL2-2.0.so.0";
    const uint Video = 0x20, OpenGl = 2;

    [DllImport(Sdl)] static extern int SDL_Init(uint parts);
    [DllImport(Sdl)] static extern IntPtr SDL_CreateWindow(string title, int x, int y, int width,
                                                           int height, uint flags);
    [DllImport(Sdl)] static extern IntPtr SDL_GL_CreateContext(IntPtr window);
    [DllImport(Sdl)] static extern void SDL_GL_SwapWindow(IntPtr window);

    static IntPtr window;

    public static void Open() {
        SDL_Init(Video);
        window = SDL_CreateWindow("Game", 0, 0, 64, 64, OpenGl);
        if (SDL_GL_CreateContext(window) == IntPtr.Zero)
            throw new InvalidOperationException("no OpenGL");
    }

    public static void Present() {
        SDL_GL_SwapWindow(window);
    }
}

// A stall lasts until its deadline. The loops read the clock too seldom to pass for a frame limiter.
static class Deadline {
    public const int Batch = 200000;
    static long end;

    public static void Set(int ms) {
        end = Stopwatch.GetTimestamp() + ms * Stopwatch.Frequency / 1000;
    }

    public static bool IsAhead {
        get { return Stopwatch.GetTimestamp() < end; }
    }
}
