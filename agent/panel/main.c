/* SPDX-License-Identifier: MIT */
/* gfxmon-panel is the window. A second instance hands its command line to the first. */
#include "agent/desktop/icons.h"
#include "agent/panel/panel.h"
#include "daemon/common/text.h"
#include "include/capture-format.h"

#define EXIT_USAGE 2

EMBED_FILE(style_css, "agent/panel/style.css");

static void add_resources(GdkDisplay *display) {
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    g_autofree char *icons = icons_unpack();

    gtk_css_provider_load_from_data(style, style_css, -1);
    gtk_style_context_add_provider_for_display(display, GTK_STYLE_PROVIDER(style),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
    gtk_icon_theme_add_search_path(gtk_icon_theme_get_for_display(display), icons);
}

static int on_local_options(GApplication *application, GVariantDict *options, void *data) {
    const char *page;
    Reason why;

    if (g_variant_dict_contains(options, "version"))
        return puts("gfxmon-panel " GFXMON_VERSION) < 0;
    if (g_variant_dict_lookup(options, "page", "&s", &page) && !panel_is_page(page)) {
        fputs("gfxmon-panel: there is no such page. See `gfxmon-panel --help`.\n", stderr);
        return EXIT_USAGE;
    }
    if (gtk_init_check())
        return -1;
    reason_set(&why, REASON_NO_SESSION, "no display can be opened");
    reason_print(&why, stderr);
    return EXIT_FAILURE;
}

static int on_command_line(GApplication *application, GApplicationCommandLine *line, void *data) {
    g_auto(GStrv) words = g_application_command_line_get_arguments(line, NULL);
    g_autoptr(GFile) file =
        words[1] ? g_application_command_line_create_file_for_arg(line, words[1]) : NULL;
    const char *page = "now";
    Panel *panel = data;

    if (!panel->window) {
        add_resources(gdk_display_get_default());
        panel_build(panel, GTK_APPLICATION(application));
    }

    g_variant_dict_lookup(g_application_command_line_get_options_dict(line), "page", "&s", &page);
    if (!file)
        panel_show(panel, page);
    else if (strchr(words[1], '/') || g_str_has_suffix(words[1], CAPTURE_SUFFIX))
        captures_open(panel, g_file_peek_path(file) ?: words[1]);
    else
        captures_open(panel, words[1]);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    static const GOptionEntry options[] = {
        {"page", .arg = G_OPTION_ARG_STRING, .arg_description = "NAME",
         .description = "Show now, captures, history, log, settings, about, attach or launch"},
        {"version", .arg = G_OPTION_ARG_NONE, .description = "Show the version"},
        {},
    };
    Panel panel = {};

    /* GTK must not set the locale, so that numbers have a decimal point in the window and in every
     * file that it writes. */
    text_init();
    gtk_disable_setlocale();
    g_set_application_name("gfxmon");

    GApplication *application =
        G_APPLICATION(adw_application_new("org.gfxmon.Panel", G_APPLICATION_HANDLES_COMMAND_LINE));
    g_application_set_option_context_parameter_string(application, "[CAPTURE]");
    g_application_add_main_option_entries(application, options);
    g_signal_connect(application, "handle-local-options", G_CALLBACK(on_local_options), NULL);
    g_signal_connect(application, "command-line", G_CALLBACK(on_command_line), &panel);

    /* The program ends without cleaning up, because worker threads may still be using the pages. */
    int status = g_application_run(application, argc, argv);
    fflush(stdout);
    _exit(status);
}
