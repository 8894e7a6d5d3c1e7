/* SPDX-License-Identifier: MIT */
#include "daemon/common/translators.h"

const TranslatorInfo translator_infos[TRANSLATOR_KINDS] = {
    [TRANSLATOR_PROTON] = {"Proton"},
    [TRANSLATOR_WINE] = {"Wine", .signature = "wine-"},
    [TRANSLATOR_ANGLE] = {"ANGLE", .signature = " git hash: ", .version_is_apart = true},
    [TRANSLATOR_DXVK] = {"DXVK", .signature = "DXVK: ", .version_is_apart = true,
                         .threads = "dxvk-@(cs|submit|queue)"},
    [TRANSLATOR_VKD3D_PROTON] = {"vkd3d-proton", .signature = "vkd3d-proton - applicationVersion",
                                 .version_is_apart = true, .threads = "vkd3d[_-]*"},
    [TRANSLATOR_VKD3D] = {"vkd3d", "wined3d.dll", "Build: vkd3d ", .threads = "vkd3d_*",
                          .yields_to = 1U << TRANSLATOR_VKD3D_PROTON},
    [TRANSLATOR_WINED3D] = {"wined3d", .threads = "wined3d_cs",
                            .yields_to = 1U << TRANSLATOR_DXVK | 1U << TRANSLATOR_VKD3D_PROTON |
                                         1U << TRANSLATOR_VKD3D},
    [TRANSLATOR_ZINK] = {"Zink", "libgallium*", .threads = "?(*:)z@(f|c|cf)q+([0-9])"},
    [TRANSLATOR_VKBASALT] = {"vkBasalt"},
    [TRANSLATOR_MANGOHUD] = {"MangoHud", .signature = "MangoHud "},
    [TRANSLATOR_GAMESCOPE] = {"gamescope"},
};
