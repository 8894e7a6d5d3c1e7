/* SPDX-License-Identifier: MIT */
#include "daemon/detect/traits.h"

#include "daemon/common/text.h"

static const struct {
    const char *pattern;
    Trait trait;
} names[] = {
    {"libX11.so*", TRAIT_DISPLAY},
    {"libxcb.so*", TRAIT_DISPLAY},
    {"libwayland-client.so*", TRAIT_DISPLAY},
    {"libdrm.so*", TRAIT_DISPLAY},
    {"libGL.so*", TRAIT_DISPLAY},
    {"libEGL.so*", TRAIT_DISPLAY},
    {"libvulkan.so*", TRAIT_DISPLAY},
    {"libOpenCL*.so*", TRAIT_DISPLAY},

    {"libgtk-*.so*", TRAIT_TOOLKIT},
    {"libQt[56]Widgets.so*", TRAIT_TOOLKIT},
    {"libQt[56]Quick.so*", TRAIT_TOOLKIT},
    {"libflutter_linux_gtk.so", TRAIT_TOOLKIT},
    {"libelementary.so*", TRAIT_TOOLKIT},

    {"libdecor-gtk.so", TRAIT_GAME},
    {"UnityPlayer.so", TRAIT_GAME},
    {"libsteam_api.so", TRAIT_GAME},

    /* Games play video and sound with FFmpeg, GStreamer and libvlc too, so those show nothing. */
    {"libmpv.so*", TRAIT_PLAYER},
    {"libtotem.so*", TRAIT_PLAYER},
    {"libclapper-*.so*", TRAIT_PLAYER},

    /* Mesa loads libwayland-server into every program, so that shows nothing either. */
    {"libwlroots*.so*", TRAIT_COMPOSITOR},
    {"libweston-[0-9]*.so*", TRAIT_COMPOSITOR},
    {"libmutter-[0-9]*.so*", TRAIT_COMPOSITOR},
    {"libmuffin.so*", TRAIT_COMPOSITOR},
    {"libkwin.so*", TRAIT_COMPOSITOR},
    {"libaquamarine.so*", TRAIT_COMPOSITOR}, /* Hyprland */
    {"libmirserver.so*", TRAIT_COMPOSITOR},

    {"*easyanticheat*", TRAIT_ANTI_CHEAT},
    {"beclient*", TRAIT_ANTI_CHEAT},   /* BattlEye */
    {"npggnt*.des", TRAIT_ANTI_CHEAT}, /* nProtect GameGuard */
    {"x3*.xem", TRAIT_ANTI_CHEAT},     /* XIGNCODE3 */
    {"pbcl*.so", TRAIT_ANTI_CHEAT},    /* PunkBuster */
    {"pbcl*.dll", TRAIT_ANTI_CHEAT},

    {"*_dri.so*", TRAIT_GL_DRIVER},
    {"libgallium*.so*", TRAIT_GL_DRIVER},
    {"libGLESv2.so", TRAIT_GL_DRIVER},
    {"libGLX_mesa.so*", TRAIT_GL_DRIVER},
    {"libOSMesa*.so*", TRAIT_OSMESA},

    {"libjvm.so", TRAIT_JVM},

    {"ntdll.so", TRAIT_WINE},
    {"ntdll.dll.so", TRAIT_WINE},

    {"vgpreload_core-*.so", TRAIT_TRANSLATOR}, /* Valgrind */
    {"libdynamorio.so*", TRAIT_TRANSLATOR},
    {"pinbin", TRAIT_TRANSLATOR}, /* Intel's Pin and SDE */
    {"libpinvm.so", TRAIT_TRANSLATOR},
    {"libQBDI.so", TRAIT_TRANSLATOR},
    {"librrpreload*.so", TRAIT_TRANSLATOR},
    {"librrpage*.so", TRAIT_TRANSLATOR},
    {"qemu-x86_64*", TRAIT_TRANSLATOR}, /* not qemu-system-*, which draws like any program */
    {"qemu-i386*", TRAIT_TRANSLATOR},
};

Trait traits_from_name(const char *name) {
    FOREACH_ARRAY (known, names, COUNT_OF(names))
        if (text_matches(known->pattern, name))
            return known->trait;
    return 0;
}
