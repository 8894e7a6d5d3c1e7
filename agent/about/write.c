/* SPDX-License-Identifier: MIT */
/* The report as text. */
#include "agent/about/about.h"
#include "agent/about/facts.h"

static const char *known(const cJSON *object, const char *key) {
    return fact_is(object, key, "") ? "unknown" : json_string(object, key);
}

static const char *either(const cJSON *object, const char *key, const char *yes, const char *no) {
    const cJSON *value = cJSON_GetObjectItem(object, key);

    return cJSON_IsTrue(value) ? yes : cJSON_IsFalse(value) ? no : "unknown";
}

static void start_row(FILE *out, const char *label, const char *text) {
    fprintf(out, "  %-18s %s", label, text);
}

/* Ends the line, with the member @key after @separator if it is known. */
static void end_row(FILE *out, const char *separator, const cJSON *object, const char *key) {
    fprintf(out, "%s%s\n", fact_is(object, key, "") ? "" : separator, json_string(object, key));
}

static void write_row(FILE *out, const char *label, const char *text) {
    start_row(out, label, text);
    fputc('\n', out);
}

static void write_amount(FILE *out, const char *label, double amount, const char *unit) {
    char text[64];

    FORMAT(text, "%.0f%s", amount, unit);
    write_row(out, label, amount > 0 ? text : "unknown");
}

static void write_head(FILE *out, const cJSON *about) {
    const cJSON *bios = cJSON_GetObjectItem(about, "bios");

    fprintf(out, "gfxmon %s\n", known(about, "version"));
    write_row(out, "Installed in", known(about, "install_directory"));
    start_row(out, "You may attach to",
              fact_is(about, "can_attach", "any")    ? "any process"
              : fact_is(about, "can_attach", "own")  ? "your own processes"
              : fact_is(about, "can_attach", "none") ? "nothing"
                                                     : "unknown");
    end_row(out, ": ", about, "attach_note");

    fputs("\nSystem\n", out);
    write_row(out, "Distribution", known(about, "os"));
    write_row(out, "Kernel", known(about, "kernel"));
    write_row(out, "CPU", known(about, "cpu"));
    write_amount(out, "CPUs", json_number(about, "cpus"), "");
    write_amount(out, "Memory", json_number(about, "memory_mb"), " MiB");
    write_row(out, "BIOS vendor", known(bios, "vendor"));
    write_row(out, "BIOS version", known(bios, "version"));
    write_row(out, "BIOS date", known(bios, "date"));
    write_row(out, "Secure Boot", either(about, "secure_boot", "on", "off"));
    write_row(out, "Lockdown", known(about, "lockdown"));
}

static void write_version(FILE *out, const cJSON *driver) {
    fprintf(out, "version %s, date %s", known(driver, "version"), known(driver, "date"));
}

static void write_gpu(FILE *out, const cJSON *gpu, int number) {
    const cJSON *drivers = cJSON_GetObjectItem(gpu, "user_drivers");

    fprintf(out, "\nGPU %d: %s\n", number, known(gpu, "name"));
    write_row(out, "Vendor", known(gpu, "vendor"));
    write_row(out, "Vendor id", known(gpu, "vendor_id"));
    write_row(out, "Product id", known(gpu, "product_id"));
    write_row(out, "Revision", known(gpu, "revision"));
    start_row(out, "Bus", known(gpu, "bus"));
    end_row(out, " ", gpu, "address");
    if (cJSON_IsTrue(cJSON_GetObjectItem(gpu, "asleep")))
        write_row(out, "Power", "asleep, and not woken to learn more");
    start_row(out, "Kernel driver",
              fact_is(gpu, "kernel_driver", "") ? "none" : json_string(gpu, "kernel_driver"));
    end_row(out, " ", gpu, "kernel_driver_version");

    if (!cJSON_GetArraySize(drivers))
        write_row(out, "User-space driver",
                  cJSON_IsNull(cJSON_GetObjectItem(gpu, "can_watch")) ? "unknown" : "none");
    FOREACH_JSON (driver, drivers) {
        start_row(out, fact_is(driver, "api", "opengl") ? "OpenGL driver" : "Vulkan driver",
                  known(driver, "name"));
        fputs(": ", out);
        write_version(out, driver);
        fputc('\n', out);
    }

    write_row(out, "Video BIOS", known(gpu, "video_bios"));
    start_row(out, "Can be watched", either(gpu, "can_watch", "yes", "no"));
    end_row(out, ": ", gpu, "watch_note");
}

/* An entry whose manifest gives no name goes by the manifest's path. */
static const char *name_of(const cJSON *entry) {
    return known(entry, fact_is(entry, "name", "") ? "manifest" : "name");
}

static void write_driver(FILE *out, const cJSON *driver) {
    fprintf(out, "  %s: ", name_of(driver));
    write_version(out, driver);
    end_row(out, "; ", driver, "problem");
    FOREACH_JSON (device, cJSON_GetObjectItem(driver, "devices"))
        fprintf(out, "    %s\n", known(device, "name"));
}

static void write_layer(FILE *out, const cJSON *layer) {
    fprintf(out, "  %s: version %s, %s", name_of(layer), known(layer, "version"),
            either(layer, "implicit", "implicit", "explicit"));
    end_row(out, "; ", layer, "description");
}

static void write_list(FILE *out, const cJSON *about, const char *key, const char *title,
                       void (*write_entry)(FILE *out, const cJSON *entry)) {
    const cJSON *list = cJSON_GetObjectItem(about, key);

    fprintf(out, "\n%s\n", title);
    if (!cJSON_GetArraySize(list))
        fprintf(out, "  none: %s\n", known(cJSON_GetObjectItem(about, "why_empty"), key));
    FOREACH_JSON (entry, list)
        write_entry(out, entry);
}

void about_write(const cJSON *about, FILE *out) {
    int count = 0;

    write_head(out, about);
    FOREACH_JSON (gpu, cJSON_GetObjectItem(about, "gpus"))
        write_gpu(out, gpu, ++count);
    if (count == 0)
        fprintf(out, "\nGPUs\n  none: %s\n",
                known(cJSON_GetObjectItem(about, "why_empty"), "gpus"));
    write_list(out, about, "vulkan_drivers", "Vulkan drivers", write_driver);
    write_list(out, about, "vulkan_layers", "Vulkan layers", write_layer);
    write_list(out, about, "opencl_platforms", "OpenCL platforms", write_driver);
}
