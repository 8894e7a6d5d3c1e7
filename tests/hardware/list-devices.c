/* SPDX-License-Identifier: MIT */
/* list-devices QUESTION asks this machine's drivers what they offer. It is a program of its own
 * because a driver can crash or hang, and it links no loader because any of them can be missing.
 *
 *   vulkan-x11, vulkan-headless, vulkan-compute, opencl, cuda, cuda-library
 *       Print a line for each device, with tabs between its name, its driver, "cpu" or "gpu", the
 *       workload's steps that choose it, and why the workload cannot use it, which may be empty.
 *   cuda-functions
 *       Print each function that compute-cuda fetches, a tab, and "exported" or "other".
 *   missing LIBRARY...
 *       Print those of the libraries that cannot be loaded.
 *
 * Where there is no loader, driver or device, it says so and exits with EXIT_ABSENT. */
#define CL_TARGET_OPENCL_VERSION 300
#define VK_NO_PROTOTYPES
#define VK_USE_PLATFORM_XLIB_KHR
#include <CL/cl.h>
#include <dlfcn.h>
#include <err.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "daemon/common/macros.h"
#include "tests/workloads/cuda_standin.h"

#define EXIT_ABSENT 77
#define DEVICES_MAX 64
#define TEXT_SIZE 256

/* compute-cuda asks for the interface of this version of CUDA. */
#define CUDA_VERSION 12000

#define CALL(library, function, ...) ((typeof(&(function)))symbol(library, #function))(__VA_ARGS__)
#define X11(...) CALL("libX11.so.6", __VA_ARGS__)
#define OPENCL(...) CALL("libOpenCL.so.1", __VA_ARGS__)
#define CUDA(...) CALL("libcuda.so.1", __VA_ARGS__)
#define VULKAN(instance, function, ...)                  \
    ((PFN_##function)((PFN_vkGetInstanceProcAddr)symbol( \
        "libvulkan.so.1", "vkGetInstanceProcAddr"))(instance, #function))(__VA_ARGS__)

/* The tests' stand-in for libcuda lacks these, so it is never taken for NVIDIA's. */
CUresult cuDriverGetVersion(int *version);
CUresult cuGetErrorName(CUresult error, const char **name);
CUresult cuDeviceGetCount(int *count);
CUresult cuDeviceGetName(char *name, int size, CUdevice device);

typedef struct Device {
    char name[TEXT_SIZE], driver[2 * TEXT_SIZE], steps[32];
    bool is_cpu;
    const char *obstacle;
} Device;

static void *symbol(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);
    void *found = handle ? dlsym(handle, name) : NULL;

    if (!found)
        errx(EXIT_ABSENT, "%s", dlerror());
    return found;
}

static void print_device(const Device *device) {
    printf("%s\t%s\t%s\t%s\t%s\n", device->name, device->driver, device->is_cpu ? "cpu" : "gpu",
           device->steps, device->obstacle ?: "");
}

/* @surface is the extension for a kind of surface, or NULL for none. */
static VkInstance make_instance(const char *surface) {
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
        .enabledExtensionCount = surface ? 2 : 0,
        .ppEnabledExtensionNames = (const char *[]){"VK_KHR_surface", surface}};
    VkInstance instance;
    VkResult result = VULKAN(NULL, vkCreateInstance, &info, NULL, &instance);

    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        errx(EXIT_ABSENT, "%s is missing", surface);
    if (result < 0)
        errx(EXIT_ABSENT, "no Vulkan driver starts: vkCreateInstance gave %d", result);
    return instance;
}

/* Gives the version of Vulkan that @gpu has. */
static uint32_t describe_vulkan(VkInstance instance, VkPhysicalDevice gpu, Device *device) {
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};

    VULKAN(instance, vkGetPhysicalDeviceProperties2, gpu, &all);
    COPY_STRING(device->name, all.properties.deviceName);
    FORMAT(device->driver, "%s %s", driver.driverName, driver.driverInfo);
    device->is_cpu = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    return all.properties.apiVersion;
}

static bool presents_on(Display *display, VkInstance instance, VkPhysicalDevice gpu) {
    const Visual *visual = DefaultVisual(display, DefaultScreen(display));

    return VULKAN(instance, vkGetPhysicalDeviceXlibPresentationSupportKHR, gpu, 0, display,
                  visual->visualid);
}

static void list_vulkan(const char *surface, Display *display) {
    VkInstance instance = make_instance(surface);
    VkPhysicalDevice gpus[DEVICES_MAX];
    uint32_t count = DEVICES_MAX;

    if (VULKAN(instance, vkEnumeratePhysicalDevices, instance, &count, gpus) < 0 || count == 0)
        errx(EXIT_ABSENT, "no Vulkan driver finds a device");
    for (uint32_t i = 0; i < count; i++) {
        Device device = {};

        FORMAT(device.steps, "device=%u", i);
        if (describe_vulkan(instance, gpus[i], &device) < VK_API_VERSION_1_3 && !surface)
            device.obstacle = "the workload needs Vulkan 1.3";
        if (display && !presents_on(display, instance, gpus[i]))
            device.obstacle = "the device cannot present on this X display";
        print_device(&device);
    }
}

static void list_vulkan_x11(char **unused) {
    Display *display = X11(XOpenDisplay, NULL);

    if (!display)
        errx(EXIT_ABSENT, "cannot open the display");
    list_vulkan("VK_KHR_xlib_surface", display);
}

static void list_vulkan_headless(char **unused) {
    list_vulkan("VK_EXT_headless_surface", NULL);
}

static void list_vulkan_compute(char **unused) {
    list_vulkan(NULL, NULL);
}

static void describe_opencl(cl_platform_id platform, cl_device_id id, Device *device) {
    char platform_name[TEXT_SIZE] = "", version[TEXT_SIZE] = "";
    cl_device_type type = 0;

    OPENCL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, TEXT_SIZE, platform_name, NULL);
    OPENCL(clGetDeviceInfo, id, CL_DRIVER_VERSION, TEXT_SIZE, version, NULL);
    OPENCL(clGetDeviceInfo, id, CL_DEVICE_NAME, TEXT_SIZE, device->name, NULL);
    OPENCL(clGetDeviceInfo, id, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
    FORMAT(device->driver, "%s %s", platform_name, version);
    device->is_cpu = type & CL_DEVICE_TYPE_CPU;
}

static void list_opencl(char **unused) {
    cl_platform_id platforms[DEVICES_MAX];
    cl_uint platform_count = 0, total = 0;

    OPENCL(clGetPlatformIDs, DEVICES_MAX, platforms, &platform_count);
    for (cl_uint p = 0; p < MIN(platform_count, DEVICES_MAX); p++) {
        cl_device_id ids[DEVICES_MAX];
        cl_uint count = 0;

        OPENCL(clGetDeviceIDs, platforms[p], CL_DEVICE_TYPE_ALL, DEVICES_MAX, ids, &count);
        for (cl_uint d = 0; d < MIN(count, DEVICES_MAX); d++, total++) {
            Device device = {};

            FORMAT(device.steps, "platform=%u device=%u", p, d);
            describe_opencl(platforms[p], ids[d], &device);
            print_device(&device);
        }
    }
    if (total == 0)
        errx(EXIT_ABSENT, "no OpenCL driver finds a device");
}

static void expect_cuda(CUresult result, const char *function) {
    const char *name = NULL;

    if (result == CUDA_SUCCESS)
        return;
    CUDA(cuGetErrorName, result, &name);
    errx(EXIT_ABSENT, "%s gave %s (%u)", function, name ?: "an error", result);
}

/* The library tells its version even without a GPU, and before cuInit(). */
static Device describe_cuda_library(void) {
    Device device = {"libcuda.so.1"};
    int version;

    expect_cuda(CUDA(cuDriverGetVersion, &version), "cuDriverGetVersion");
    FORMAT(device.driver, "NVIDIA CUDA %d.%d", version / 1000, version % 1000 / 10);
    if (version < CUDA_VERSION)
        device.obstacle = "the workload needs a driver for CUDA 12";
    return device;
}

static void list_cuda_library(char **unused) {
    Device library = describe_cuda_library();

    print_device(&library);
}

static void list_cuda(char **unused) {
    Device device = describe_cuda_library();
    CUdevice handle;
    int count;

    expect_cuda(CUDA(cuInit, 0), "cuInit");
    expect_cuda(CUDA(cuDeviceGetCount, &count), "cuDeviceGetCount");
    for (int i = 0; i < count; i++) {
        expect_cuda(CUDA(cuDeviceGet, &handle, i), "cuDeviceGet");
        expect_cuda(CUDA(cuDeviceGetName, device.name, TEXT_SIZE, handle), "cuDeviceGetName");
        FORMAT(device.steps, "device=%d", i);
        print_device(&device);
    }
}

static void compare_cuda_function(const char *base, const char *exported, uint64_t flags) {
    void *fetched = NULL;

    CUDA(cuGetProcAddress_v2, base, &fetched, CUDA_VERSION, flags, NULL);
    printf("%s\t%s\n", exported,
           fetched == symbol("libcuda.so.1", exported) ? "exported" : "other");
}

#define COMPARE_BOTH(name, version, variant)                                         \
    compare_cuda_function(#name, #name #version, CU_GET_PROC_ADDRESS_LEGACY_STREAM); \
    compare_cuda_function(#name, #name #version #variant,                            \
                          CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);

/* cuInit() fails without a GPU. Where it succeeds, it could change what is handed out. */
static void list_cuda_functions(char **unused) {
    CUDA(cuInit, 0);
    CUDA_FUNCTIONS(COMPARE_BOTH)
}

static void list_missing(char **libraries) {
    for (; *libraries; libraries++)
        if (!dlopen(*libraries, RTLD_LAZY))
            puts(*libraries);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*answer)(char **arguments);
    } questions[] = {
        {"vulkan-x11", list_vulkan_x11},
        {"vulkan-headless", list_vulkan_headless},
        {"vulkan-compute", list_vulkan_compute},
        {"opencl", list_opencl},
        {"cuda", list_cuda},
        {"cuda-library", list_cuda_library},
        {"cuda-functions", list_cuda_functions},
        {"missing", list_missing},
    };

    FOREACH_ARRAY (question, questions, COUNT_OF(questions))
        if (argc > 1 && strcmp(argv[1], question->name) == 0) {
            question->answer(argv + 2);

            /* A driver's exit handlers may expect its objects to have been destroyed. */
            _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    errx(2, "usage: list-devices QUESTION");
}
