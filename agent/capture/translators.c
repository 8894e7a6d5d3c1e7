/* SPDX-License-Identifier: MIT */
#include "agent/capture/translators.h"

#include <string.h>

#include "agent/capture/drivers.h"
#include "agent/capture/reader.h"

#define MESA "Mesa "

/* The code of a translator that is built into a larger library cannot be told from the rest. */
static bool has_worked(const Capture *capture, const TranslatorInfo *info, const char *file) {
    return !info->threads || capture_has_thread(capture, info->threads, 0) ||
           (!(info->host && text_matches(info->host, file)) &&
            capture_ran_in_file(capture, capture_drawing_span(capture), file));
}

static void on_translator(Reader *reader) {
    Capture *capture = reader->capture;
    char file[2 * CAPTURE_WORD_SIZE];

    READER_TEXT(file, reader, 1);
    for (TranslatorKind kind = 0; kind < TRANSLATOR_KINDS; kind++) {
        Translator *translator = &capture->translators.of[kind];

        if (strcmp(translator_infos[kind].name, reader_raw_text(reader, 0)) != 0 ||
            !has_worked(capture, &translator_infos[kind], file))
            continue;
        translator->is_used = true;
        if (!translator->version[0])
            READER_TEXT(translator->version, reader, 2);

        /* Zink is a part of Mesa, whose version is among the builds. */
        FOREACH_ARRAY (build, capture->builds, capture->build_count)
            if (strcmp(build->file, file) == 0 && text_matches(MESA "*", build->version))
                text_escape(translator->version, sizeof(translator->version),
                            build->version + strlen(MESA));
    }
}

void translators_read(Reader *reader) {
    Capture *capture = reader->capture;
    Translator *of = capture->translators.of;
    unsigned used = 0;

    /* Every capture in which the unwinder ran has the build of its program. */
    if (capture->head.info.via == VIA_IMPORT || !capture->build_count ||
        sqlite3_table_column_metadata(reader->db, "main", "translators", NULL, NULL, NULL, NULL,
                                      NULL, NULL) != SQLITE_OK)
        return;

    capture->translators.are_known = true;
    reader_query(reader, "SELECT name, file, version FROM translators LIMIT 64", on_translator);
    for (TranslatorKind kind = 0; kind < TRANSLATOR_KINDS; kind++) {
        of[kind].is_used &= !(used & translator_infos[kind].yields_to);
        used |= (unsigned)of[kind].is_used << kind;
    }

    /* wined3d is a part of Wine. */
    memcpy(of[TRANSLATOR_WINED3D].version, of[TRANSLATOR_WINE].version, sizeof(of->version));
}

const char *translators_words(char out[TRANSLATORS_WORDS_SIZE], const Translators *translators) {
    out[0] = '\0';
    for (TranslatorKind kind = 0; kind < TRANSLATOR_KINDS; kind++) {
        const Translator *translator = &translators->of[kind];

        if (translator->is_used)
            text_list_add(out, TRANSLATORS_WORDS_SIZE, "%s%s%s", translator_infos[kind].name,
                          translator->version[0] ? " " : "", translator->version);
    }
    return out;
}
