/* SPDX-License-Identifier: MIT */
/* The catalogue of advice. A row has a name, the code that scripts match on, whose the cost is, the
 * evidence that the advice needs, what a player can do, and what the program's developer can do.
 * Reports, `gfxmon explain --advice` and docs/advice.md are all made from it. A code that has been
 * released keeps its meaning. A text with SUBJECT gets a name there, and must have no backquotes.
 */
#pragma once

#define SUBJECT "PROGRAM"

#define COMPILE_AHEAD "Create each pipeline, or draw with each shader once, while the level loads."
#define SEND_REPORT "send the game's developer the page that `gfxmon report --html` writes."
#define COLLECTS_GARBAGE \
    "The game pauses to free memory. If you use mods, try without them. Otherwise " SEND_REPORT

/* clang-format off */
#define REMEDY_CATALOGUE(X) \
    /* Shader compilation */ \
    X(SHADERS, "shaders", DRIVER, \
      "Shader compilation, with nothing more known", \
      "Play on. The driver keeps compiled shaders on disk, so the same scenes should stutter less next time.", \
      COMPILE_AHEAD) \
    X(SHADERS_STEAM, "shaders-steam", DRIVER, \
      "Shader compilation in a Steam game", \
      "Keep Shader Pre-Caching on in Steam's settings, and do not skip it when the game starts. The same scenes should stutter less next time.", \
      COMPILE_AHEAD) \
    X(SHADERS_NEW_DRIVER, "shaders-new-driver", DRIVER, \
      "Shader compilation, and the previous run had another driver", \
      "Play on. This is the first run since the driver changed, and a new driver compiles each shader once more.", \
      COMPILE_AHEAD) \
    X(SHADERS_NEW_BUILD, "shaders-new-build", DRIVER, \
      "Shader compilation, and the previous run had another build or other translators", \
      "Play on. This is the first run since a change of the game or of a translator such as Proton, and any new shaders have to be compiled once.", \
      COMPILE_AHEAD) \
    X(SHADERS_CACHED, "shaders-cached", DRIVER, \
      "Shader compilation, and the next run had at most a quarter as many such stutters", \
      "Nothing needs doing: most or all of these compiles did not recur in the next run.", \
      COMPILE_AHEAD) \
    X(SHADERS_RECUR_MESA, "shaders-recur-mesa", DRIVER, \
      "Shader compilation in three runs in a row, with the same build and the same Mesa driver", \
      "Compiles came in three runs in a row. If those were the same scenes, the shader cache does not work: unset `MESA_SHADER_CACHE_DISABLE`, check that `~/.cache` can be written, or try `MESA_SHADER_CACHE_MAX_SIZE=10G`.", \
      COMPILE_AHEAD) \
    X(SHADERS_RECUR, "shaders-recur", DRIVER, \
      "The same with any other driver", \
      "Compiles came in three runs in a row. If those were the same scenes, the driver's shader cache is off, full or cannot be written. With NVIDIA's driver, check that `__GL_SHADER_DISK_CACHE` is not 0.", \
      COMPILE_AHEAD) \
    /* The program's own doing */ \
    X(GAME_WORK, "game-work", GAME, \
      "CPU work outside the driver", \
      "Try lower settings that load the CPU, such as the view distance, or " SEND_REPORT, \
      "Spread that work over several frames, or do it on a thread that the frame does not wait for.") \
    X(SCRIPT_WORK, "script-work", GAME, \
      "CPU work in a script whose functions have no names", \
      "The game's scripts did this work. If you use mods, try without them. Otherwise " SEND_REPORT, \
      "Find the function as the note SCRIPT_UNNAMED says, and spread its work over several frames.") \
    X(WORK_UNSEEN, "work-unseen", GAME_OR_DRIVER, \
      "CPU work whose function was not seen", \
      "Try lower settings that load the CPU, such as the view distance.", \
      "Record it with `gfxmon run`, whose samples show the function of short work too.") \
    X(SLOWED_DOWN, "slowed-down", GAME, \
      "A dip in which the program slept longer in each frame", \
      "The game slowed itself down, as many do in a menu or without the focus. If you were playing then, check its frame limit.", \
      "") \
    X(GAME_WAITS, "game-waits", GAME, \
      "A sleep, or a wait for a lock", \
      "This is for the developer to fix: " SEND_REPORT, \
      "Do not let a frame wait there. Check whether the result is ready, and draw without it if it is not.") \
    X(GAME_READS, "game-reads", GAME, \
      "Reading or writing that was not seen to wait for a disk", \
      "The game reads or writes while it draws, which is for its developer to fix: " SEND_REPORT, \
      "Do the reading and writing ahead of time, or on a thread that the frame does not wait for.") \
    X(GAME_THREADS, "game-threads", GAME, \
      "Waiting for a CPU while the program's other threads ran", \
      "If the game has a setting for its number of threads, lower it.", \
      "Start no more busy threads than there are CPUs, or give the background threads a lower priority.") \
    X(GARBAGE, "garbage-collection", GAME, \
      "A Java VM's garbage collection", \
      "With Java 15 or later, try the option `-XX:+UseZGC` in place of any that chooses another collector. Its pauses are shorter.", \
      "Allocate less in each frame.") \
    X(GARBAGE_MONO, "garbage-collection-mono", GAME, \
      "Mono's garbage collection", \
      COLLECTS_GARBAGE, \
      "Allocate less in each frame, and call `GC.Collect()` only while a level loads. In Unity, turn on incremental garbage collection in the player settings.") \
    X(GARBAGE_PYTHON, "garbage-collection-python", GAME, \
      "Python's garbage collection", \
      COLLECTS_GARBAGE, \
      "Call `gc.freeze()` once a level has loaded, so that collections skip its objects. Make fewer lasting objects in each frame, and call `gc.collect()` only while a level loads.") \
    X(GARBAGE_LUA, "garbage-collection-lua", GAME, \
      "Lua's garbage collection", \
      COLLECTS_GARBAGE, \
      "Make fewer tables, strings and closures in each frame. In place of a full `collectgarbage()`, call `collectgarbage(\"step\")` a little in every frame.") \
    X(HANG, "hang", GAME, \
      "The program hung", \
      "To report the hang, " SEND_REPORT, \
      "Start with the last thread of the hang's chain. The others only wait for it.") \
    X(CRASH, "crash", GAME, \
      "The program crashed", \
      "Report the crash to the game's developer. If systemd-coredump is installed, `coredumpctl info` shows where it happened.", \
      "") \
    X(FAILED, "failed", NOBODY, \
      "The program exited with an error, and nothing slowed it", \
      "Look in the program's own messages for why it ended with an error.", \
      "") \
    X(KILLED, "killed", NOBODY, \
      "SIGKILL ended the program", \
      "If you did not kill it yourself, look in `journalctl -b` for whether the machine ran out of memory.", \
      "") \
    /* The driver */ \
    X(DRIVER_WORK, "driver-work", DRIVER, \
      "CPU work inside the graphics driver", \
      "Try a lower texture quality or level of detail, which gives the driver less to do.", \
      "Look at what that call hands to the driver. Upload textures and buffers ahead of time, or a few in each frame.") \
    X(SOFTWARE, "software-rendering", DRIVER, \
      "The time went to drawing, and the driver draws on the CPU", \
      "Get the GPU's own driver to work, because the CPU does the drawing. `gfxmon about` shows which drivers work.", \
      "") \
    /* Other programs */ \
    X(RIVAL, "rival", PROGRAM, \
      "Waiting for a CPU while a program of the same user ran", \
      "If you do not need " SUBJECT " meanwhile, close it or let it finish first.", \
      "") \
    X(RIVAL_NEEDED, "rival-needed", PROGRAM, \
      "The same, and that program is a display server, a compositor, a sound server, Wine's server or part of gfxmon", \
      "That program has to run too, so leave a CPU free for it: limit the game's frame rate, or close other busy programs.", \
      "") \
    X(BUSY_MACHINE, "busy-machine", MACHINE, \
      "Waiting for a CPU, and what ran instead is not known or not the user's", \
      "Find out with `top` what else keeps the CPUs busy, and stop it meanwhile.", \
      "") \
    X(DISPLAY_SERVER, "display-server", PROGRAM, \
      "A wait for the display server, either outside the driver or with a driver that draws on the CPU", \
      "The display server answered late. Close whatever keeps it busy, such as a screen recorder.", \
      "") \
    /* The machine */ \
    X(GPU, "gpu", MACHINE, \
      "Waiting for the GPU or the display, or a dip in which the GPU worked longer", \
      "Lower the resolution or the graphics quality. If that changes nothing, close whatever else draws or records the screen.", \
      "Compare the GPU time of the slow frames with that of the others. `gfxmon run` measures it for Vulkan.") \
    X(DISK, "disk", MACHINE, \
      "A wait for a disk, or for a page of a file", \
      "Pause downloads and backups while you play, or move the game to a faster disk.", \
      "Load those files ahead of time, or on a thread that the frame does not wait for.") \
    X(MEMORY, "memory", MACHINE, \
      "A wait for a page while the program read its memory back from swap, or a dip under memory pressure", \
      "The machine is short of memory. Close other programs, or add memory.", \
      "") \
    X(QUOTA, "quota", MACHINE, \
      "Waiting for a CPU while the control group's quota throttled the program", \
      "Raise the `CPUQuota` of its service, or the CPU limit of its container.", \
      "") \
    X(HEAT, "heat", MACHINE, \
      "A busy CPU or a falling clock, while the CPU was throttled for heat", \
      "Check the cooling, because the CPU was throttled for being too hot.", \
      "") \
    X(CLOCK, "clock", MACHINE, \
      "A dip in which the CPU's or the GPU's clock fell", \
      "Plug the machine in, choose the performance mode in its power settings, and check the cooling.", \
      "") \
    /* The ordinary pace */ \
    X(CPU_BOUND, "cpu-bound", GAME, \
      "One thread sets the pace", \
      "For a higher rate, lower the settings that load the CPU, such as the view distance. A lower resolution is unlikely to help.", \
      "Record it with `gfxmon run`, and `gfxmon hotspots` shows where that thread spends its time.") \
    X(CPU_AND_SOFTWARE, "cpu-bound-software", GAME_OR_DRIVER, \
      "The same, and the driver draws on the CPU", \
      "Get the GPU's own driver to work first, because the CPU does the drawing too. `gfxmon about` shows which drivers work.", \
      "") \
    X(GPU_BOUND, "gpu-bound", MACHINE, \
      "The GPU sets the pace", \
      "For a higher rate, lower the resolution or the graphics quality.", \
      "") \
    X(CAPPED, "capped", NOBODY, \
      "A frame cap sets the pace", \
      "Nothing needs fixing. For a higher rate, raise the frame limit in the game or in whatever starts it.", \
      "") \
    X(VSYNC, "vsync", NOBODY, \
      "Vsync sets the pace", \
      "Nothing needs fixing. For a higher rate, turn vsync off or raise the screen's refresh rate.", \
      "") \
    /* How to get the evidence that is missing */ \
    X(RECORD_PROFILE, "record-profile", NOBODY, \
      "Auto-detect saw too little to say more", \
      "To learn more, start it with `gfxmon run`, which looks at the program all the time.", \
      "") \
    X(RECORD_ITSELF, "record-itself", NOBODY, \
      "The capture was imported from a log", \
      "To learn the causes, play with gfxmon running, or start the game with `gfxmon run`.", \
      "") \
    X(RECORD_LONGER, "record-longer", NOBODY, \
      "The run is too short to judge", \
      "Record a longer run, with several seconds of drawing.", \
      "")
/* clang-format on */
