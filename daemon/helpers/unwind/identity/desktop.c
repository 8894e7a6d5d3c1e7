/* SPDX-License-Identifier: MIT */
/* A desktop file has the name under which the desktop's menu shows a program. */
#include <string.h>

#include "daemon/common/text.h"
#include "daemon/helpers/unwind/identity/title.h"

#define FILES_MAX 2000

/* Copies the value of @key from the file's first group, which describes the program itself. */
static bool find_value(char out[ROW_TEXT_SIZE], const char *text, const char *key) {
    const char *line = text ? strstr(text, "[Desktop Entry]") : NULL;

    out[0] = '\0';
    while (line && (line = strchr(line, '\n')) && *++line != '[') {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;

        const char *rest = line + strlen(key) + strspn(line + strlen(key), " ");
        if (*rest++ == '=') {
            rest += strspn(rest, " ");
            snprintf(out, ROW_TEXT_SIZE, "%.*s", (int)strcspn(rest, "\r\n"), rest);
            break;
        }
    }
    return out[0];
}

/* A Flatpak's own files are under /app. Any other file is a game that the Flatpak has launched. */
bool title_of_flatpak(Title *title, const Program *program) {
    const Origin *origin = &program->identity.origin;

    if (!origin->flatpak_id[0] || (!text_matches("/app/*", program->executable) &&
                                   !text_matches("/app/*", origin->program_path)))
        return false;

    _cleanup_(freep) char *text = file_take_text(
        program_find(program, "/app/share/applications/%s.desktop", origin->flatpak_id));
    return find_value(title->text, text, "Name");
}

/* A command with arguments of its own may make the program into something else, as it makes a
 * browser into a web app. Codes such as %U only stand for what the user opens. */
static bool starts_only(const char *text, const char *name) {
    char command[ROW_TEXT_SIZE], hidden[ROW_TEXT_SIZE], *rest = command;

    if (!find_value(command, text, "Exec") ||
        (find_value(hidden, text, "NoDisplay") && strcmp(hidden, "true") == 0))
        return false;

    bool is_quoted = *rest == '"';
    rest += is_quoted;
    if (strcmp(basename(strsep(&rest, is_quoted ? "\"" : " ")), name) != 0)
        return false;
    for (const char *word; (word = strsep(&rest, " "));)
        if (word[0] && word[0] != '%' && strcmp(word, "--") != 0)
            return false;
    return true;
}

/* If the files that start the program give it different names, none is taken. */
static bool search_folder(Title *title, const Program *program, const char *data,
                          const char *name) {
    _cleanup_(closedirp) DIR *files =
        file_take_folder(program_find(program, "%s/applications", data));
    char found[ROW_TEXT_SIZE];
    int left = FILES_MAX;

    title->text[0] = '\0';
    for (const struct dirent *file; files && left-- && (file = readdir(files));) {
        if (!text_ends_with(file->d_name, ".desktop"))
            continue;

        _cleanup_(freep) char *text =
            file_take_text(program_find(program, "%s/applications/%s", data, file->d_name));
        if (!starts_only(text, name) || !find_value(found, text, "Name"))
            continue;
        if (title->text[0] && strcmp(title->text, found) != 0)
            return false;
        COPY_STRING(title->text, found);
    }
    return title->text[0];
}

bool title_of_desktop_file(Title *title, const Program *program) {
    const Words *environment = &program->environment;
    const char *own = words_variable(environment, "XDG_DATA_HOME"),
               *shared = words_variable(environment, "XDG_DATA_DIRS"),
               *name = program->identity.name[0] ? program->identity.name
                                                 : basename(program->executable);
    char folders[4 * PATH_MAX], *rest = folders;

    FORMAT(folders, "%s%s:%s", own[0] ? own : words_variable(environment, "HOME"),
           own[0] ? "" : "/.local/share", shared[0] ? shared : "/usr/local/share:/usr/share");
    for (const char *folder; !identity_is_interpreter(name) && (folder = strsep(&rest, ":"));)
        if (folder[0] == '/' && search_folder(title, program, folder, name))
            return true;
    return false;
}
