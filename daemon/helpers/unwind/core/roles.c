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

/* These executables only load the program, whose code is in another file. */
#define LOADERS \
    "@(wine?(64)?(-preloader)|box@(64|86)|FEX?(Interpreter|Loader)|ld-@(linux|musl-|2.)*)"

/* These executables are a language's runtime, and the program is the script that they run. */
#define INTERPRETERS                                                                              \
    "@(@(python|pypy|lua|ruby)*([0-9.])?([dmt]|-c)|luajit?(-[0-9]*)|mono?(-sgen|-boehm)?(32|64)|" \
    "dotnet|node?(js)|julia|beam.smp|dart?(vm|aotruntime)|wasmtime)"

/* A name shorter than this could begin the name of an unrelated library. */
#define PROGRAM_NAME_MIN 4

typedef struct KnownFile {
    const char *pattern;
    CodeRole role;
    const char *translator;
} KnownFile;

/* The first pattern that matches a file's name decides. A pattern may end in a wildcard only after
 * a product's name, and never after a word that a game might use too. */
static const KnownFile known_files[] = {
    /* Translators */
    {"@(ntdll.so|wine?(64)?(-preloader))", CODE_SYSTEM, "Wine"},
    {"@(@(d3d@(8|9|10core|11)|dxgi).dll?(.so)|libdxvk_*)", CODE_DRIVER, "DXVK"},
    {"@(d3d12?(core).dll|libvkd3d-proton*)", CODE_DRIVER, "vkd3d-proton"},
    {"@(libvkd3d.so*|libvkd3d-1.dll)", CODE_DRIVER, "vkd3d"},
    {"wined3d.dll", CODE_DRIVER, "wined3d"},
    {"libGLESv2.@(so|dll)", CODE_DRIVER, "ANGLE"},
    {"zink_dri.so", CODE_DRIVER, "Zink"},
    {"@(" LOADERS "|libFEXCore*)", CODE_SYSTEM},
    {"lib@(GL|EGL|vulkan|drm|asound|cuda|wayland-client|X11|xcb*|VDSO)-@(guest|host).so",
     CODE_SYSTEM}, /* FEX's thunks */

    /* Overlays and layers */
    {"libVkLayer_FROG_gamescope_wsi*", CODE_DRIVER, "gamescope"},
    {"libMangoHud*", CODE_SYSTEM, "MangoHud"},
    {"libvkbasalt*", CODE_SYSTEM, "vkBasalt"},
    {"@(libVkLayer_obs_*|libobs_@(gl|vk)capture*|graphics-hook@(32|64).dll)", CODE_SYSTEM,
     "OBS capture"},
    {"@(?(lib)ReShade?(32|64).@(dll|so)|*.addon?(32|64))", CODE_SYSTEM, "ReShade"},
    {"@(gameoverlayrenderer|steamoverlayvulkanlayer)*", CODE_SYSTEM, "Steam overlay"},
    {"libVkLayer_*fossilize*", CODE_SYSTEM, "Fossilize"},
    {"?(lib)Discord?(_)@(Hook|Overlay)?(32|64).@(dll|so)", CODE_SYSTEM, "Discord overlay"},
    {"?(lib)VkLayer_khronos_validation*", CODE_SYSTEM, "Vulkan validation"},
    {"liblsfg-vk*", CODE_SYSTEM, "lsfg-vk"},
    {"libVkLayer_MESA_@(device_select|anti_lag)*", CODE_DRIVER},
    {"?(lib)@(VkLayer_|latencyflex|mumbleoverlay)*", CODE_SYSTEM},
    {"@(lib@(renderdoc|strangle?(_*)|gamemode?(auto)).so*|renderdoc.dll)", CODE_SYSTEM},
    {"@(RTSSHooks*.dll|EOSOVH-*.dll|@(glx|egl)trace.so)", CODE_SYSTEM},
    {"?(lib|l)@(steamclient|steam_api)?(64).@(so|dll)", CODE_SYSTEM},

    /* Drivers */
    {"lib@(LLVM?(-*)|igc).so*", CODE_COMPILER},
    {"lib@(amd_comgr|SPIRV-Tools|spirv_to_dxil|vkd3d-shader)*", CODE_COMPILER},
    {"libnvidia-@(glvkspirv|gpucomp|nvvm|ptxjitcompiler|rtcore)*", CODE_COMPILER},
    {"@(*_dri|amdvlk*|libvk_swiftshader|libgbm|libglapi).so*", CODE_DRIVER},
    {"lib@(GL|GLX|EGL|OpenGL|GLdispatch|GLESv1_CM|GLESv2|vulkan|drm).so*", CODE_DRIVER},
    {"libvulkan_@(radeon|intel?(_hasvk)|nouveau|lvp|virtio|gfxstream|dzn|asahi|freedreno).so",
     CODE_DRIVER},
    {"libdrm_@(amdgpu|radeon|intel|nouveau).so*", CODE_DRIVER},
    {"lib@(GLX_|EGL_|gallium[-_.]|nvidia-|vkd3d)*", CODE_DRIVER},
    {"lib@(OpenCL.so|pocl[-.]|MesaOpenCL|RusticlOpenCL|amdocl|igdrcl|intelocl|cuda.so)*",
     CODE_DRIVER},
    {"gfxmon-vulkan.so*", CODE_DRIVER},
    {"lib@(X11?(-xcb)|Xext|xcb?(-*)|xshmfence|wayland-@(client|cursor|egl|server)).so*",
     CODE_DISPLAY},

    /* System libraries, also where a program brings its own copy */
    {"\\[vdso\\]", CODE_SYSTEM},
    {"lib@(c|m|pthread|dl|rt|stdc++|c++|c++abi|gcc_s|SDL?([23])?(_@(image|mixer|ttf|net|gfx|sound))?(-[12].*)|glfw).so*",
     CODE_SYSTEM},
    {"lib@(z|zstd|png+([0-9])|jpeg|freetype|openal|ogg|vorbis?(file)|asound|pulse).so*",
     CODE_SYSTEM},
    {"@(libomp|libiomp5|libgomp|libtbb|gfxmon-itt|gfxmon-opencl).so*", CODE_SYSTEM},
    {"lib@(jvm|java|jli|jimage|awt?(_*)|lwjgl*|jogl*|gluegen*).so", CODE_SYSTEM},

    /* Language runtimes */
    {"@(" INTERPRETERS "|libffi.so*|librenpython.so)", CODE_SYSTEM},
    {"lib@(python[23]*|pypy*-c|mono?(sgen|boehm|bdwgc)?(-2.0)|mono-native|MonoPosixHelper).so*",
     CODE_SYSTEM},
    {"lib@(lua?(-)*([0-9.])?(-c++)|luajit?(-5.1)|ruby?(-[0-9]*)|node|julia?(-*)).so*", CODE_SYSTEM},
    {"lib@(coreclr|clrjit|clrgc|hostfxr|hostpolicy|System.*Native*|wasmtime).so", CODE_SYSTEM},

    /* Windows */
    {"@(d3dcompiler_*|dxcompiler|dxil).dll?(.so)", CODE_COMPILER},
    {"@(d3d+([0-9])?(_1|core|on12|SDKLayers)|dxgi|ddraw|wined3d|opengl32|vulkan-1|winevulkan|nvapi?(64)).@(dll|so)",
     CODE_DRIVER},
    {"wine@(x11|wayland).@(drv|so)", CODE_DISPLAY},
    {"@(ucrtbase|msvc[pr]@(t|_win|[0-9]*)|vcruntime*|libstdc++-6|libgcc_s_*|libwinpthread-1|SDL[23]).dll",
     CODE_SYSTEM},
};

/* Whatever lies in or below one of these directories belongs to the system. */
static const char *const system_trees[] = {
    "*/@(x86_64|i386)-@(windows|unix)", /* Wine's own */
    "*/@(jre|jdk)?([-0-9]*)/lib",       /* the Java that a game brings */
    "*/@(site-packages|dist-packages|lib-dynload|lib/python3.+([0-9])?(t))",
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

/* Only Windows ignores the letter case of a file's name. */
static bool is_called(const char *pattern, const char *path) {
    return matches("*.@(dll|drv|addon*)?(.so)", path)
               ? matches(pattern, basename(path))
               : fnmatch(pattern, basename(path), FNM_EXTMATCH) == 0;
}

static const KnownFile *find_known(const char *path) {
    FOREACH_ARRAY (file, known_files, COUNT_OF(known_files))
        if (is_called(file->pattern, path))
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

    if (strcmp(path, program) == 0)
        return is_called(LOADERS, path) || is_called(INTERPRETERS, path) ? CODE_SYSTEM : CODE_OWN;
    if (known)
        return known->role;
    if (!is_installed_with_system(path, program))
        return CODE_OWN;
    return is_called("lib@(vulkan|drm)_*", path) ? CODE_DRIVER : CODE_SYSTEM;
}

const char *translator_of_file(const char *path) {
    const KnownFile *known = find_known(path);

    return known ? known->translator : NULL;
}
