# The simulated GPU, for tests and a benchmark in the guest. The top-level Makefile includes this.

SIMULATED_GPU := $(BUILD)/simulated-gpu $(BUILD)/workloads/libsimulated_gpu.so

# Only the guest's root has the headers that this file needs, so clang-tidy leaves it out.
LINUX_MODULE_FILES := tests/vm/simulated-gpu/module.c

test-vm test-all $(if $(filter gpu_jobs,$(BENCH)),bench): $(SIMULATED_GPU)

$(BUILD)/simulated-gpu: $(addprefix tests/vm/simulated-gpu/,build-module module.c interface.h) \
	| $(BUILD)/screen-root
	$(AS_ROOT) $< $(BUILD)/screen-root $@

$(BUILD)/workloads/libsimulated_gpu.so: $(addprefix tests/vm/simulated-gpu/,driver.c interface.h)
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -pthread -o $@ $<
