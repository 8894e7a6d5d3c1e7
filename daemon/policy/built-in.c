/* SPDX-License-Identifier: MIT */
/*
 * A pattern here must fit no game. So a name that is an ordinary word takes no wildcard, and
 * does not apply in a Steam library. A launcher is never listed by its Flatpak id, which its games
 * inherit.
 */
#include "daemon/policy/built-in.h"

#include <stddef.h>

#define LIST(title, ...)               \
    {                                  \
        title, (const char *const[]) { \
            __VA_ARGS__, NULL          \
        }                              \
    }

/* clang-format off */
const BuiltInList built_in_lists[] = {
    LIST("display servers and compositors",
         "Xorg", "Xwayland", "Xvfb", "Xephyr", "Xvnc", "Xtigervnc", "mutter*", "kwin_*", "weston",
         "sway", "Hyprland", "wayfire", "labwc", "river", "niri", "cage", "cosmic-comp", "muffin",
         "marco", "xfwm4", "gala", "budgie-wm", "picom", "compton", "compiz", "enlightenment",
         "gamescope*"),
    LIST("desktop shells and their helpers",
         "gnome-shell", "plasmashell", "cinnamon", "cosmic-panel", "xfce4-panel", "krunner",
         "ksplashqml", "kscreenlocker_greet", "sddm-greeter*", "hyprlock", "hyprpaper",
         "quickshell", "xdg-desktop-portal*"),
    LIST("terminals", "kitty", "alacritty", "wezterm-gui", "ghostty"),
    LIST("browsers",
         "firefox*", "librewolf", "thunderbird*", "chrome", "chromium", "chromium-browser", "brave",
         "msedge", "opera", "vivaldi-bin", "epiphany", "WebKit*Process", "QtWebEngineProcess",
         "QtWebEngineProcess.exe"),
    LIST("video players",
         "mpv", "mpvpaper", "mplayer", "smplayer", "ffplay", "vlc", "xine", "kodi", "kodi.bin",
         "kodi-x11", "kodi-wayland", "kodi-gbm", "celluloid", "haruna", "totem", "showtime",
         "clapper", "parole", "kaffeine", "QMPlay2", "gst-play-1.0", "gst-launch-1.0",
         "jellyfinmediaplayer", "jellyfin-desktop", "mythfrontend", "stremio", "freetube"),
    LIST("Steam's own windows and helpers",
         "steam", "steam.exe", "steamwebhelper*", "gameoverlayui", "gameoverlayui*.exe",
         "gldriverquery*", "vulkandriverquery*", "d3ddriverquery*", "steamsysinfo*",
         "fossilize_replay", "mangoapp"),
    LIST("stores and launchers",
         "heroic", "lutris", "bottles", "itch", "minigalaxy", "gamehub", "cartridges",
         "faugus-launcher", "prismlauncher", "minecraft-launcher",
         "EpicGamesLauncher.exe", "EpicWebHelper.exe", "EOSOverlayRenderer-*.exe",
         "Battle.net.exe", "Battle.net Launcher.exe", "Battle.net Helper.exe",
         "EADesktop.exe", "EALauncher.exe", "EACefSubProcess.exe", "Link2EA.exe",
         "upc.exe", "Uplay.exe", "UplayWebCore.exe", "UbisoftConnect.exe", "UbisoftGameLauncher*.exe",
         "GalaxyClient.exe", "GalaxyClient Helper.exe", "GOG Galaxy Notifications Renderer.exe",
         "SocialClubHelper.exe", "Amazon Games UI.exe"),
    LIST("Wine's own programs",
         "explorer.exe", "wineboot.exe", "winedevice.exe", "rundll32.exe", "xalia.exe"),
    LIST("gfxmon's own programs", "gfxmon", "gfxmon-*"),
    {},
};
/* clang-format on */
