/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/roles.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "daemon/common/macros.h"

#define MULTIARCH "@(x86_64|i386)-linux-gnu"

/* A pattern for the directories in which a distribution keeps its libraries. */
#define LIBRARIES "@(?(/run/host)?(/usr)/lib?(32|64)|?(*/usr|/app|/snap/*)/lib/" MULTIARCH ")"

/* A name shorter than this could begin the name of an unrelated library. */
#define PROGRAM_NAME_MIN 4

typedef struct KnownFile {
    const char *pattern;
    CodeRole role;
    const char *translator;
} KnownFile;

/* The first pattern that matches a file's name decides. */
static const KnownFile known_files[] = {
    /* Translators */
    {"@(ntdll.so|wine?(64)?(-preloader))", CODE_SYSTEM, "Wine"},
    {"@(@(d3d@(8|9|10core|11)|dxgi).dll?(.so)|libdxvk_*)", CODE_DRIVER, "DXVK"},
    {"@(d3d12?(core).dll|libvkd3d-proton*)", CODE_DRIVER, "vkd3d-proton"},
    {"@(libvkd3d.so*|libvkd3d-1.dll)", CODE_DRIVER, "vkd3d"},
    {"wined3d.dll", CODE_DRIVER, "wined3d"},
    {"libGLESv2.@(so|dll)", CODE_DRIVER, "ANGLE"},
    {"zink_dri.so", CODE_DRIVER, "Zink"},
    {"@(box@(64|86)|FEX?(Interpreter|Loader)|libFEXCore*)", CODE_SYSTEM},
    {"lib*-@(guest|host).so", CODE_SYSTEM}, /* FEX's thunks */

    /* Overlays and layers */
    {"libVkLayer_FROG_gamescope_wsi*", CODE_DRIVER, "gamescope"},
    {"libMangoHud*", CODE_SYSTEM, "MangoHud"},
    {"libvkbasalt*", CODE_SYSTEM, "vkBasalt"},
    {"@(libVkLayer_obs_*|libobs_@(gl|vk)capture*|graphics-hook@(32|64).dll)", CODE_SYSTEM,
     "OBS capture"},
    {"@(?(lib)ReShade*.@(dll|so)|*.addon?(32|64))", CODE_SYSTEM, "ReShade"},
    {"@(gameoverlayrenderer|steamoverlayvulkanlayer)*", CODE_SYSTEM, "Steam overlay"},
    {"libVkLayer_*fossilize*", CODE_SYSTEM, "Fossilize"},
    {"?(lib)Discord?(_)@(Hook|Overlay)*", CODE_SYSTEM, "Discord overlay"},
    {"?(lib)VkLayer_khronos_validation*", CODE_SYSTEM, "Vulkan validation"},
    {"liblsfg-vk*", CODE_SYSTEM, "lsfg-vk"},
    {"libVkLayer_MESA_@(device_select|anti_lag)*", CODE_DRIVER},
    {"?(lib)@(VkLayer_|latencyflex|renderdoc|strangle|mumbleoverlay|gamemode)*", CODE_SYSTEM},
    {"@(RTSSHooks*.dll|EOSOVH-*.dll|@(glx|egl)trace.so)", CODE_SYSTEM},
    {"?(lib|l)@(steamclient|steam_api)?(64).@(so|dll)", CODE_SYSTEM},

    /* Drivers */
    {"lib@(LLVM|igc|amd_comgr|SPIRV-Tools|spirv_to_dxil|vkd3d-shader)*", CODE_COMPILER},
    {"libnvidia-@(glvkspirv|gpucomp|nvvm|ptxjitcompiler|rtcore)*", CODE_COMPILER},
    {"@(*_dri|amdvlk*|libvk_swiftshader|libgbm|libglapi).so*", CODE_DRIVER},
    {"lib@(GL|GLX|EGL|OpenGL|GLdispatch|GLESv1_CM|GLESv2|vulkan|drm).so*", CODE_DRIVER},
    {"lib@(GLX_|EGL_|vulkan_|drm_|gallium|nvidia-|vkd3d)*", CODE_DRIVER},
    {"lib@(OpenCL|pocl|MesaOpenCL|RusticlOpenCL|amdocl|igdrcl|intelocl|cuda.so)*", CODE_DRIVER},
    {"gfxmon-vulkan.so*", CODE_DRIVER},
    {"lib@(X11|Xext|xcb|xshmfence|wayland-)*", CODE_DISPLAY},

    /* System libraries, also where a program brings its own copy */
    {"@(\\[vdso\\]|ld-*.so*)", CODE_SYSTEM},
    {"lib@(c|m|pthread|dl|rt|stdc++|c++|c++abi|gcc_s|SDL?([23])?(_*)?(-[12].*)|glfw).so*",
     CODE_SYSTEM},
    {"lib@(z|zstd|png+([0-9])|jpeg|freetype|openal|ogg|vorbis?(file)|asound|pulse).so*",
     CODE_SYSTEM},
    {"@(libomp|libiomp5|libgomp|libtbb|gfxmon-itt|gfxmon-opencl).so*", CODE_SYSTEM},
    {"lib@(jvm|java|jli|jimage|zip|nio|net|verify|awt?(_*)|lwjgl*|jogl*|gluegen*).so", CODE_SYSTEM},

    /* Windows */
    {"@(d3dcompiler_*|dxcompiler|dxil).dll?(.so)", CODE_COMPILER},
    {"@(d3d+([0-9])*|dxgi|ddraw|wined3d|opengl32|vulkan-1|winevulkan|nvapi?(64)).@(dll|so)",
     CODE_DRIVER},
    {"wine@(x11|wayland).@(drv|so)", CODE_DISPLAY},
    {"@(ucrtbase|msvc[pr]*|vcruntime*|libstdc++-6|libgcc_s_*|libwinpthread-1|SDL[23]).dll",
     CODE_SYSTEM},
};

/* Whatever lies in or below one of these directories belongs to the system. */
static const char *const system_trees[] = {
    "*/@(x86_64|i386)-@(windows|unix)", /* Wine's own */
    "*/windows/@(system32|syswow64|winsxs)",
    "*/@(common/Proton*|compatibilitytools.d/*)/@(files|dist)",
    "*/@(steam-runtime?(-*)|SteamLinuxRuntime*|ubuntu12_@(32|64)|pressure-vessel|flatpak/runtime)",
    "@(/overrides|/run/gfx|/usr/lib/extensions)", /* inside pressure-vessel and Flatpak */
    LIBRARIES "/@(alsa-lib|dri|gbm|gconv|gdk-pixbuf-*|gio|gstreamer-*|gtk-*|jvm|libdecor|"
              "ossl-modules|pipewire-*|pulseaudio|python[23]*|qt?([56])|spa-*|vdpau|wine)",
};

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static const KnownFile *find_known(const char *path) {
    FOREACH_ARRAY (file, known_files, COUNT_OF(known_files))
        if (matches(file->pattern, basename(path)))
            return file;
    return NULL;
}

/* Tells whether any of the directories that lead to @path matches @pattern, and returns the length
 * of the shortest such directory's path, or 0. */
static size_t find_directory(const char *path, const char *pattern) {
    char directory[PATH_MAX];

    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        FORMAT(directory, "%.*s", (int)(slash - path), path);
        if (matches(pattern, directory))
            return slash - path;
    }
    return 0;
}

/* A program such as LÖVE is a few lines around a library that is named after it. */
static bool is_named_after(const char *name, const char *program) {
    const char *stem = basename(program);
    size_t length = strcspn(stem, ".-");

    name += strncmp(name, "lib", strlen("lib")) == 0 ? strlen("lib") : 0;
    return length >= PROGRAM_NAME_MIN && strncasecmp(name, stem, length) == 0 &&
           strchr("./-_", name[length]);
}

/* Nix, Guix and snap give each package a directory, and a distribution may do the same among its
 * libraries. Of those packages only the program's is its own code. */
static bool is_in_other_package(const char *path, const char *program) {
    size_t parent = find_directory(path, "@(*/@(nix|gnu)/store|?(/var/lib/snapd)/snap|"
                                         "?(/run/host)/usr/lib/" MULTIARCH ")");
    const char *package = path + parent + 1;

    return parent && strncmp(path, program, strchrnul(package, '/') + 1 - path) != 0 &&
           !is_named_after(package, program) && !matches("@(games|libretro)/*", package);
}

static bool is_installed_with_system(const char *path, const char *program) {
    char directory[PATH_MAX];

    FOREACH_ARRAY (tree, system_trees, COUNT_OF(system_trees))
        if (find_directory(path, *tree))
            return true;

    FORMAT(directory, "%.*s", (int)(basename(path) - path), path);
    return (matches(LIBRARIES "/", directory) || is_in_other_package(path, program)) &&
           !is_named_after(basename(path), program);
}

CodeRole role_of_file(const char *path, const char *program) {
    const KnownFile *known = find_known(path);

    if (known)
        return known->role;
    return strcmp(path, program) != 0 && is_installed_with_system(path, program) ? CODE_SYSTEM
                                                                                 : CODE_OWN;
}

const char *translator_of_file(const char *path) {
    const KnownFile *known = find_known(path);

    return known ? known->translator : NULL;
}
