/* SPDX-License-Identifier: MIT */
/* Turns the system report into labelled rows, which the window shows and `gfxmon about` prints. */
#include "agent/about/about.h"
#include "agent/about/facts.h"
#include "agent/base/redact.h"

static const char *known(const cJSON *object, const char *key) {
    return json_is(object, key, "") ? "unknown" : json_string(object, key);
}

static const char *either(const cJSON *object, const char *key, const char *yes, const char *no) {
    const cJSON *value = cJSON_GetObjectItem(object, key);

    return cJSON_IsTrue(value) ? yes : cJSON_IsFalse(value) ? no : "unknown";
}

/* Returns the array for the rows of the new section. */
static cJSON *add_section(cJSON *outline, bool is_list, const char *title, const char *rest) {
    cJSON *section = json_add_object(outline);

    fact_format(section, "title", "%s%s", title, rest);
    cJSON_AddBoolToObject(section, "is_list", is_list);
    return cJSON_AddArrayToObject(section, "rows");
}

static cJSON *add_row(cJSON *rows, const char *label, const char *text) {
    cJSON *row = json_add_object(rows);

    cJSON_AddStringToObject(row, "label", label);
    cJSON_AddStringToObject(row, "text", text);
    return row;
}

/* Appends @separator and the member @key to the row's text, if that member is known. */
static void extend_row(cJSON *row, const char *separator, const cJSON *object, const char *key) {
    if (!json_is(object, key, ""))
        fact_format(row, "text", "%s%s%s", json_string(row, "text"), separator,
                    json_string(object, key));
}

static void add_amount(cJSON *rows, const char *label, double amount, const char *unit) {
    char text[64];

    FORMAT(text, "%.0f%s", amount, unit);
    add_row(rows, label, amount > 0 ? text : "unknown");
}

static void add_head(cJSON *outline, const cJSON *about) {
    const cJSON *bios = cJSON_GetObjectItem(about, "bios");
    cJSON *rows = add_section(outline, false, "gfxmon ", known(about, "version"));

    add_row(rows, "Installed in", known(about, "install_directory"));
    extend_row(add_row(rows, "You may attach to",
                       json_is(about, "can_attach", "any")    ? "any process"
                       : json_is(about, "can_attach", "own")  ? "your own processes"
                       : json_is(about, "can_attach", "none") ? "nothing"
                                                              : "unknown"),
               ": ", about, "attach_note");

    rows = add_section(outline, false, "System", "");
    add_row(rows, "Distribution", known(about, "os"));
    add_row(rows, "Linux kernel", known(about, "kernel"));
    add_row(rows, "CPU", known(about, "cpu"));
    add_amount(rows, "CPUs", json_number(about, "cpus"), "");
    add_amount(rows, "Memory", json_number(about, "memory_mb"), " MiB");
    add_row(rows, "BIOS vendor", known(bios, "vendor"));
    add_row(rows, "BIOS version", known(bios, "version"));
    add_row(rows, "BIOS date", known(bios, "date"));
    add_row(rows, "Secure Boot", either(about, "secure_boot", "on", "off"));
    add_row(rows, "Lockdown", known(about, "lockdown"));
}

static void add_gpu(cJSON *outline, const cJSON *gpu, int number) {
    const cJSON *drivers = cJSON_GetObjectItem(gpu, "user_drivers");
    char title[32];

    FORMAT(title, "GPU %d: ", number);
    cJSON *rows = add_section(outline, false, title, known(gpu, "name"));
    add_row(rows, "Vendor", known(gpu, "vendor"));
    add_row(rows, "Vendor id", known(gpu, "vendor_id"));
    add_row(rows, "Product id", known(gpu, "product_id"));
    add_row(rows, "Revision", known(gpu, "revision"));
    extend_row(add_row(rows, "Bus", known(gpu, "bus")), " ", gpu, "address");
    if (cJSON_IsTrue(cJSON_GetObjectItem(gpu, "asleep")))
        add_row(rows, "Power", "asleep; gfxmon did not wake it, so some details are missing");
    extend_row(add_row(rows, "Kernel driver",
                       json_is(gpu, "kernel_driver", "") ? "none" : known(gpu, "kernel_driver")),
               " ", gpu, "kernel_driver_version");

    if (!cJSON_GetArraySize(drivers))
        add_row(rows, "User-space driver",
                cJSON_IsNull(cJSON_GetObjectItem(gpu, "can_watch")) ? "unknown" : "none");
    FOREACH_JSON (driver, drivers)
        fact_format(
            add_row(rows, json_is(driver, "api", "opengl") ? "OpenGL driver" : "Vulkan driver", ""),
            "text", "%s: version %s, date %s", known(driver, "name"), known(driver, "version"),
            known(driver, "date"));

    add_row(rows, "Video BIOS", known(gpu, "video_bios"));
    extend_row(add_row(rows, "Can be watched", either(gpu, "can_watch", "yes", "no")), ": ", gpu,
               "watch_note");
}

/* An entry without a name is labelled with the path of its manifest. */
static cJSON *add_entry(cJSON *rows, const cJSON *entry) {
    return add_row(rows, known(entry, json_is(entry, "name", "") ? "manifest" : "name"), "");
}

static void add_driver(cJSON *rows, const cJSON *driver) {
    cJSON *row = add_entry(rows, driver);

    fact_format(row, "text", "version %s, date %s", known(driver, "version"),
                known(driver, "date"));
    extend_row(row, "; ", driver, "problem");

    cJSON *below = cJSON_AddArrayToObject(row, "below");
    FOREACH_JSON (device, cJSON_GetObjectItem(driver, "devices"))
        cJSON_AddItemToArray(below, cJSON_CreateString(known(device, "name")));
}

static void add_layer(cJSON *rows, const cJSON *layer) {
    cJSON *row = add_entry(rows, layer);

    fact_format(row, "text", "version %s, %s", known(layer, "version"),
                either(layer, "implicit", "implicit", "explicit"));
    extend_row(row, "; ", layer, "description");
}

static void add_list(cJSON *outline, const cJSON *about, const char *key, const char *title,
                     void (*add)(cJSON *rows, const cJSON *entry)) {
    const cJSON *list = cJSON_GetObjectItem(about, key);
    cJSON *rows = add_section(outline, true, title, "");

    if (!cJSON_GetArraySize(list))
        add_row(rows, "none", known(cJSON_GetObjectItem(about, "why_empty"), key));
    FOREACH_JSON (entry, list)
        add(rows, entry);
}

cJSON *about_outline(const cJSON *about) {
    cJSON *outline = cJSON_CreateArray();
    int count = 0;

    add_head(outline, about);
    FOREACH_JSON (gpu, cJSON_GetObjectItem(about, "gpus"))
        add_gpu(outline, gpu, ++count);
    if (count == 0)
        add_list(outline, about, "gpus", "GPUs", add_driver);
    add_list(outline, about, "vulkan_drivers", "Vulkan drivers", add_driver);
    add_list(outline, about, "vulkan_layers", "Vulkan layers", add_layer);
    add_list(outline, about, "opencl_platforms", "OpenCL platforms", add_driver);
    return outline;
}

static void write_outline(const cJSON *about, FILE *out) {
    _cleanup_(cJSON_Deletep) cJSON *outline = about_outline(about);

    FOREACH_JSON (section, outline) {
        bool is_list = cJSON_IsTrue(cJSON_GetObjectItem(section, "is_list"));

        fprintf(out, "%s%s\n", section == outline->child ? "" : "\n",
                json_string(section, "title"));
        FOREACH_JSON (row, cJSON_GetObjectItem(section, "rows")) {
            fprintf(out, is_list ? "  %s: %s\n" : "  %-18s %s\n", json_string(row, "label"),
                    json_string(row, "text"));
            FOREACH_JSON (line, cJSON_GetObjectItem(row, "below"))
                fprintf(out, "    %s\n", line->valuestring);
        }
    }
}

char *about_text(const cJSON *about, bool with_names) {
    _cleanup_(freep) char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    write_outline(about, out);
    if (fclose(out) != 0)
        return NULL;
    return with_names ? TAKE(text) : redact_people(text);
}
