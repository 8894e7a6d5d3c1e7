/* SPDX-License-Identifier: MIT */
/* These tests sort the paths that real installations have into the program's own and the rest. */
#include "tests/unit/unit.h"

#include "daemon/common/names.h"
#include "daemon/helpers/unwind/core/roles.h"

#define STEAM "/home/ann/.local/share/Steam/"
#define GAME STEAM "steamapps/common/Pong/"

#define EXPECT(role, program, ...) expect(role, program, (const char *[]){__VA_ARGS__, NULL})

static void expect(CodeRole role, const char *program, const char *const *paths) {
    for (; *paths; paths++)
        if (role_of_file(*paths, program) != role)
            fail_msg("%s is %s", *paths, code_role_names[role_of_file(*paths, program)]);
}

static void overlays_and_layers_are_not_the_games_even_in_its_folder(void **state) {
    EXPECT(CODE_SYSTEM, GAME "pong", GAME "gameoverlayrenderer.so", GAME "libMangoHud_opengl.so",
           GAME "steamoverlayvulkanlayer.so", GAME "libVkLayer_steam_fossilize.so",
           GAME "libvkbasalt.so", GAME "libobs_glcapture.so", GAME "libVkLayer_obs_vkcapture.so",
           GAME "libVkLayer_khronos_validation.so", GAME "DiscordHook64.dll", GAME "ReShade64.dll",
           GAME "GameOverlayRenderer64.dll", GAME "libsteam_api.so", GAME "libSDL2-2.0.so.0.2600.5",
           GAME "libSDL2_mixer-2.0.so.0", GAME "libSDL3.so.0", GAME "libGL-guest.so");
}

static void translators_are_drivers_or_the_system(void **state) {
    EXPECT(CODE_DRIVER, GAME "pong.exe", GAME "d3d11.dll", GAME "DXGI.DLL", GAME "d3d12core.dll",
           GAME "libdxvk_d3d9.so.0", GAME "libvkd3d-proton-d3d12.so", "/opt/dxvk/d3d11.dll.so",
           "/usr/lib/libVkLayer_FROG_gamescope_wsi_x86_64.so");
    EXPECT(CODE_SYSTEM, GAME "pong.exe",
           STEAM "steamapps/common/Proton 9.0 (Beta)/files/lib64/gstreamer-1.0/libgstapp.so",
           STEAM "compatibilitytools.d/GE-Proton9-1/files/lib64/libavcodec.so.58",
           "/opt/wine-staging/lib/wine/x86_64-unix/win32u.so");
    EXPECT(CODE_SYSTEM, "/opt/wine/bin/wine64-preloader", "/opt/wine/bin/wine64-preloader");
    assert_string_equal(translator_of_file(GAME "dxgi.dll"), "DXVK");
    assert_null(translator_of_file(GAME "libengine.so"));
}

static void runtimes_and_plug_ins_of_system_libraries_are_the_system(void **state) {
    EXPECT(CODE_SYSTEM, GAME "pong", "/usr/lib/x86_64-linux-gnu/libcurl.so.4",
           "/lib64/libcurl.so.4", "/usr/lib/x86_64-linux-gnu/blas/libblas.so.3",
           "/usr/lib64/pulseaudio/libpulsecommon.so",
           "/usr/lib/pressure-vessel/overrides/lib/x86_64-linux-gnu/libelf.so.1",
           "/overrides/lib/libelf.so.1", "/run/host/usr/lib64/libelf.so.1",
           "/usr/lib/x86_64-linux-gnu/GL/default/lib/libelf.so.1",
           "/var/lib/flatpak/runtime/org.gnome.Platform/x86_64/45/1a/files/lib/libcurl.so.4",
           "/nix/store/1a-curl-8.4.0/lib/libcurl.so.4", "/snap/gnome-42/141/lib/libcurl.so.4");
    EXPECT(CODE_SYSTEM, GAME "pong",
           STEAM "ubuntu12_32/steam-runtime/lib/x86_64-linux-gnu/libdbus-1.so.3",
           STEAM "steamapps/common/SteamLinuxRuntime_sniper/var/tmp-1/usr/lib/libcurl.so.4");
    EXPECT(CODE_OWN, GAME "pong", GAME "pong", GAME "libengine.so", GAME "lib/libengine.so",
           GAME "lib/x86_64-linux-gnu/libengine.so", "/memfd:plugin", "/tmp/mod.so",
           "/home/ann/snap/steam/common/Pong/libengine.so");
}

static void a_game_that_is_installed_among_the_system_is_its_own(void **state) {
    const char *nix = "/nix/store/2b-pong-1.0/bin/pong", *snap = "/snap/pong/7/bin/pong";

    EXPECT(CODE_OWN, nix, nix, "/nix/store/2b-pong-1.0/lib/libengine.so",
           "/nix/store/3c-pong-1.0-lib/lib/libpong.so.1");
    EXPECT(CODE_SYSTEM, nix, "/nix/store/2b-pong-1.0-curl/lib/libcurl.so.4");
    EXPECT(CODE_OWN, snap, snap, "/snap/pong/7/usr/lib/libengine.so");
    EXPECT(CODE_SYSTEM, snap, "/snap/pong/7/usr/lib/x86_64-linux-gnu/libcurl.so.4",
           "/snap/core22/1/usr/lib/libcurl.so.4");
    EXPECT(CODE_OWN, "/usr/lib/ioquake3/ioquake3", "/usr/lib/ioquake3/renderer_opengl1_x86_64.so",
           "/usr/lib/openarena/baseoa/cgamex86_64.so");
    EXPECT(CODE_OWN, "/usr/lib/pong", "/usr/lib/pong");
    EXPECT(CODE_OWN, "/usr/games/pong", "/usr/lib/x86_64-linux-gnu/pong/libengine.so");
    EXPECT(CODE_OWN, "/usr/bin/love-11.4", "/usr/lib/x86_64-linux-gnu/liblove-11.4.so");
    EXPECT(CODE_SYSTEM, "/usr/bin/love-11.4", "/usr/lib/x86_64-linux-gnu/liblovely.so");
}

static void a_name_that_only_resembles_a_known_one_is_the_games(void **state) {
    EXPECT(CODE_OWN, GAME "pong", GAME "GameModes.dll", GAME "GameMode.dll", GAME "libgamemodes.so",
           GAME "libGameMode.so", GAME "libstrangler.so", GAME "RenderDocument.dll",
           GAME "ReShadeEffects.dll", GAME "libgame-host.so", GAME "libvulkan_renderer.so",
           GAME "libdrm_check.so", GAME "D3D11Drv.dll", GAME "libnet.so", GAME "libigcore.so",
           GAME "libOpenCloth.so", GAME "libXextra.so", GAME "libSDL_game.so", GAME "ld-48.so");
    EXPECT(CODE_SYSTEM, GAME "pong", GAME "libgamemodeauto.so.0", GAME "libstrangle_vk.so",
           GAME "renderdoc.dll", GAME "MSVCP140.dll", GAME "jre/lib/amd64/libnet.so",
           GAME "ld-linux-x86-64.so.2");
    EXPECT(CODE_DRIVER, GAME "pong", "/opt/mesa/libvulkan_radeon.so", "/usr/lib/libvulkan_new.so",
           "/opt/mesa/libgallium-25.1.so");
    EXPECT(CODE_DRIVER, GAME "pong.exe", GAME "d3d10_1.dll");
}

static void the_executable_is_the_games_unless_it_only_loads_the_game(void **state) {
    const char *games[] = {GAME "Strangled.x86_64", GAME "VkLayer_demo", GAME "Fex", GAME "Wine"};

    FOREACH_ARRAY (game, games, COUNT_OF(games))
        EXPECT(CODE_OWN, *game, *game);
    EXPECT(CODE_SYSTEM, "/usr/bin/box64", "/usr/bin/box64");
    EXPECT(CODE_SYSTEM, "/lib64/ld-linux-x86-64.so.2", "/lib64/ld-linux-x86-64.so.2");
}

UNIT_MAIN(TEST(a_name_that_only_resembles_a_known_one_is_the_games),
          TEST(the_executable_is_the_games_unless_it_only_loads_the_game),
          TEST(overlays_and_layers_are_not_the_games_even_in_its_folder),
          TEST(translators_are_drivers_or_the_system),
          TEST(runtimes_and_plug_ins_of_system_libraries_are_the_system),
          TEST(a_game_that_is_installed_among_the_system_is_its_own))
