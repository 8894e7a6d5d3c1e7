/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/frame.h"

#include "daemon/common/text.h"

#define DERIVED(name, key, ...) {key, __VA_ARGS__},
#define STORED(name, key, source, ...) {key, __VA_ARGS__, .column = #source},
const FrameFigureInfo frame_figure_infos[] = {FRAME_FIGURE_TABLE(DERIVED, STORED)};

const char *frame_values_columns(char out[FRAME_COLUMNS_SIZE]) {
    snprintf(out, FRAME_COLUMNS_SIZE, "dropped");
    FOREACH_ARRAY (info, frame_figure_infos, FRAME_FIGURE_COUNT)
        text_list_add(out, FRAME_COLUMNS_SIZE, "%s", info->column ?: info->formula ?: "NULL");
    return out;
}
