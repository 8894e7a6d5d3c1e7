/* SPDX-License-Identifier: MIT */
#include "agent/import/log.h"

#include <ctype.h>
#include <math.h>

#include "agent/import/heading.h"
#include "agent/import/number.h"
#include "agent/import/values.h"
#include "daemon/common/clock.h"

/* At least this share of MangoHud's rows must have an fps that fits their frame time within the
 * factor. */
#define FITTING_PART_MIN 0.9
#define FITTING_FACTOR 3

/* MangoHud's frametime is in milliseconds from 0.6.9 on, and in microseconds before. */
static const double length_scales[] = {1, 0.001};

typedef struct Parser {
    FrameLog *log;
    Sheet sheet;
    Heading heading;
    Notation notations[COLUMNS];
    size_t last_width;
    bool has_clock; /* some row so far has had a time */
    uint32_t doubtful_line;
    struct {
        size_t count;
        uint32_t first_line;
    } misfits[COUNT_OF(length_scales)];
} Parser;

static const char *cell_of(const Parser *parser, Column column) {
    return parser->heading.infos[column]
               ? sheet_cell(&parser->sheet, parser->heading.places[column])
               : "";
}

/* A missing number is read as NAN. */
static int read_number(Parser *parser, Column column, Number *number, Reason *why) {
    const ColumnInfo *info = parser->heading.infos[column];
    const char *cell = cell_of(parser, column), *problem;

    *number = (Number){NAN};
    if (!info)
        return 0;
    if ((size_t)parser->heading.places[column] >= parser->sheet.width)
        return sheet_refuse(&parser->sheet, why, "it ends before the column %s", info->name);

    /* PresentMon's --date_time writes dates where the times would be. */
    if (cell_is_missing(cell) || (column == COLUMN_CLOCK && strchr(cell, ':')))
        return 0;
    if ((problem = number_read(number, cell, &parser->notations[column])))
        return sheet_refuse(&parser->sheet, why, "its %s, \"%.40s\", %s", info->name, cell,
                            problem);
    if (number->value < 0 && column != COLUMN_CLOCK)
        return sheet_refuse(&parser->sheet, why, "its %s, \"%.40s\", is negative", info->name,
                            cell);
    number->value *= info->unit_ns ?: 1;
    number->unit *= info->unit_ns;
    return 0;
}

static int read_frame(Parser *parser, LoggedFrame *frame, Reason *why) {
    const ColumnInfo *clock_info = parser->heading.infos[COLUMN_CLOCK];
    Number length, more, clock;

    if (parser->sheet.count > parser->heading.count)
        return sheet_refuse(&parser->sheet, why,
                            "it has %zu cells for %zu columns; the file may use commas both"
                            " between cells and within numbers",
                            parser->sheet.count, parser->heading.count);
    if (read_number(parser, COLUMN_LENGTH, &length, why) < 0 ||
        read_number(parser, COLUMN_MORE_LENGTH, &more, why) < 0 ||
        read_number(parser, COLUMN_CLOCK, &clock, why) < 0)
        return -ECANCELED;

    length.value += parser->heading.infos[COLUMN_MORE_LENGTH] ? more.value : 0;
    *frame = (LoggedFrame){length.value,
                           clock.value + (clock_info && clock_info->is_start ? length.value : 0),
                           (float)fmin(clock.unit, 1e30), parser->sheet.line};
    if (!parser->doubtful_line && parser->notations[COLUMN_LENGTH].doubtful)
        parser->doubtful_line = frame->line;
    return 0;
}

static void describe_chain(const Parser *parser, LoggedChain *chain) {
    const char *runtime = cell_of(parser, COLUMN_RUNTIME);

    cell_copy(chain->api, sizeof(chain->api),
              cell_is_missing(runtime) || strcasecmp(runtime, "Other") == 0 ? "unknown" : runtime);
    for (char *letter = chain->api; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

static int find_chain(Parser *parser, LoggedChain **found, Reason *why) {
    const char *program = cell_of(parser, COLUMN_PROGRAM);
    FrameLog *log = parser->log;
    LoggedChain wanted = {};
    Number pid;

    if (read_number(parser, COLUMN_PID, &pid, why) < 0)
        return -ECANCELED;
    wanted.pid = pid.value <= INT32_MAX ? (pid_t)lround(pid.value) : 0;
    COPY_STRING(wanted.address, cell_of(parser, COLUMN_CHAIN));
    COPY_STRING(wanted.program, program);

    for (*found = log->chains; log->chains && *found < log->chains + log->chain_count; (*found)++)
        if (chains_share_process(*found, &wanted) && strcmp((*found)->address, wanted.address) == 0)
            return 0;

    if (log->chain_count == LOG_CHAINS_MAX)
        return reason_set(why, REASON_IMPORT_TOO_LARGE, "%s has over %d swap chains", log->path,
                          LOG_CHAINS_MAX);
    if (!(*found = ARRAY_APPEND(log->chains, log->chain_count)))
        return reason_out_of_memory(why);
    describe_chain(parser, &wanted);
    **found = wanted;
    return 0;
}

/* PresentMon repeats a present's row for each frame that the driver has generated from it. */
static bool is_repeat(const Parser *parser, LoggedChain *chain, const LoggedFrame *frame) {
    const char *type = cell_of(parser, COLUMN_FRAME_TYPE);
    bool is_generated = !cell_is_missing(type) && strcasecmp(type, "Application") != 0;
    bool was_generated = TAKE_AS(chain->was_generated, is_generated);

    if (!chain->count || !(is_generated || was_generated))
        return false;

    const LoggedFrame *last = &chain->frames[chain->count - 1];
    return last->length_ns == frame->length_ns &&
           !(frame->end_ns - last->end_ns > frame->length_ns / 2);
}

static void check_against_fps(Parser *parser, const LoggedFrame *frame) {
    Number fps;
    bool is_read = !number_read(&fps, cell_of(parser, COLUMN_FPS), &(Notation){});

    for (size_t i = 0; i < COUNT_OF(length_scales); i++) {
        double product = is_read ? fps.value * frame->length_ns * length_scales[i] / NS_PER_S : 0;

        if ((product < 1.0 / FITTING_FACTOR || product > FITTING_FACTOR) &&
            !parser->misfits[i].count++)
            parser->misfits[i].first_line = frame->line;
    }
}

static int read_values(const Parser *parser, LoggedChain *chain) {
    LoggedValues *values = ARRAY_APPEND(chain->values, chain->value_count);

    if (!values)
        return -ENOMEM;
    values_read(values, &parser->heading, &parser->sheet, parser->notations[COLUMN_LENGTH]);
    chain->has_displayed |= values->figures[FRAME_FIGURE_DISPLAYED] >= 0;
    return 0;
}

static int take_row(Parser *parser, Reason *why) {
    const Sheet *sheet = &parser->sheet;
    LoggedChain *chain;
    LoggedFrame frame, *added;

    if (!sheet->is_ended && sheet->width < parser->last_width)
        return sheet_refuse(sheet, why, "it is cut off");
    if (read_frame(parser, &frame, why) < 0)
        return -ECANCELED;
    if (!parser->log->chain_count)
        heading_take_facts(&parser->heading, sheet, parser->log);

    /* OCAT's first row is wider than the others. */
    parser->last_width = parser->log->chain_count ? sheet->width : 0;
    if (!(frame.length_ns > 0)) {
        parser->log->untimed++;
        return 0;
    }
    if (parser->has_clock && !cell_of(parser, COLUMN_CLOCK)[0])
        return sheet_refuse(sheet, why,
                            "it has no %s; it may be a row of sums that was added later",
                            parser->log->clock);
    parser->has_clock |= !isnan(frame.end_ns);
    if (find_chain(parser, &chain, why) < 0)
        return -ECANCELED;
    if (is_repeat(parser, chain, &frame)) {
        /* The display time that counts is that of the program's own frame. */
        if (!chain->values || chain->was_generated)
            return 0;
        chain->value_count--;
        return read_values(parser, chain) < 0 ? reason_out_of_memory(why) : 0;
    }

    const LoggedFrame *last = chain->count ? &chain->frames[chain->count - 1] : NULL;
    if (last && frame.end_ns + frame.slack_ns + last->slack_ns < last->end_ns)
        return sheet_refuse(sheet, why,
                            "its %s is earlier than that of line %u; the rows may have been"
                            " sorted, or two logs joined",
                            parser->log->clock, last->line);
    if (!(added = ARRAY_APPEND(chain->frames, chain->count)) ||
        (parser->heading.has_figures && !parser->log->is_mangohud &&
         read_values(parser, chain) < 0))
        return reason_out_of_memory(why);
    *added = frame;

    const char *sync = cell_of(parser, COLUMN_SYNC);
    chain->mode = !isdigit((unsigned char)sync[0]) ? NULL : sync[0] == '0' ? "immediate" : "fifo";
    if (parser->log->is_mangohud)
        check_against_fps(parser, &frame);
    return 0;
}

static int scale_lengths(const Parser *parser, Reason *why) {
    const LoggedChain *chain = parser->log->chains;
    size_t best = parser->misfits[1].count < parser->misfits[0].count;

    if ((double)parser->misfits[best].count > (double)chain->count * (1 - FITTING_PART_MIN))
        return refuse_line(why, parser->log->path, parser->misfits[best].first_line,
                           "its fps does not fit its frametime, as in %zu of %zu rows; a "
                           "spreadsheet may have taken decimal points for thousands "
                           "separators",
                           parser->misfits[best].count, chain->count);
    FOREACH_ARRAY (frame, chain->frames, chain->count)
        frame->length_ns *= length_scales[best];
    return 0;
}

static int read_rows(Parser *parser, Reason *why) {
    const Notation *lengths = &parser->notations[COLUMN_LENGTH];
    FrameLog *log = parser->log;
    int r;

    while ((r = sheet_next(&parser->sheet, why)) > 0) {
        if (take_row(parser, why) >= 0)
            continue;

        /* A logger that was killed may have stopped anywhere in its last line. */
        if (parser->sheet.is_ended || why->code != REASON_IMPORT_MALFORMED || !log->chain_count)
            return -ECANCELED;
        log->cut_line = parser->sheet.line;
    }
    if (r < 0)
        return r;

    if (!log->chain_count)
        return reason_set(why, REASON_IMPORT_NO_FRAMES, "%s has %s", log->path,
                          log->untimed ? "no frame time in any of its rows"
                                       : "no row below its heading");
    if (notation_is_in_doubt(lengths) &&
        (lengths->decimal == ',' || parser->sheet.separator != ','))
        return refuse_line(
            why, log->path, parser->doubtful_line,
            "it is unclear whether the \"%c\" in its %s separates decimals or thousands",
            lengths->decimal, parser->heading.infos[COLUMN_LENGTH]->name);
    return log->is_mangohud ? scale_lengths(parser, why) : 0;
}

int log_read(FrameLog *log, const char *path, Progress *progress, Reason *why) {
    _cleanup_(freep) Parser *parser = calloc(1, sizeof(*parser));

    *log = (FrameLog){path};
    if (!parser)
        return reason_out_of_memory(why);
    parser->log = log;

    int r = sheet_open(&parser->sheet, path, progress, why)
                ?: heading_read(&parser->heading, &parser->sheet, log, why);
    parser->notations[COLUMN_PID].is_whole = true;
    parser->notations[COLUMN_CLOCK].is_whole = log->is_mangohud;
    r = r ?: read_rows(parser, why);
    log->modified_ns = parser->sheet.modified_ns;
    sheet_close(&parser->sheet);
    return r;
}

void log_clear(FrameLog *log) {
    FOREACH_ARRAY (chain, log->chains, log->chain_count) {
        free(chain->frames);
        free(chain->values);
    }
    free(log->chains);
    *log = (FrameLog){};
}
