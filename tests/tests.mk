# Tests, benchmarks and linters. The top-level Makefile includes this.

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo) env PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests \
	GFXMON_BUILD=$(abspath $(BUILD))
QUIETLY = $(MAKE) --no-print-directory -s -j"$$(nproc)"

WORKLOADS := $(addprefix $(BUILD)/tests/,draw-glx draw-egl draw-vulkan libEGL_standin.so \
	libno_multi_links.so libvulkan_standin.so)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test-*.c))

# All of the product but its main functions. The linker takes from it what a test needs.
PRODUCT := $(BUILD)/tests/product.a

C_FILES = $(shell find agent bpf daemon include tests -name '*.[ch]')
SHELL_SCRIPTS := .ci/run tests/demo tests/install-packages

.PHONY: test test-programs bench lint format

test: deps
	@$(QUIETLY) test-programs
	@$(AS_ROOT) $(PYTHON) -m pytest tests $(PYTEST_FLAGS)

test-programs: all $(WORKLOADS) $(UNIT_TESTS)

bench: deps
	@$(QUIETLY) all $(WORKLOADS) $(BUILD)/tests/empty-uprobe
	@$(AS_ROOT) $(PYTHON) tests/bench/frame_cost.py

$(PRODUCT): $(filter-out %/main.o,$(DAEMON) $(INSPECTOR) $(RECORDER) $(CLI))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

PRODUCT_LIBS = $(call libs,libbpf libsystemd dbus-1 libcjson inih libelf sqlite3) -lZydis -lm

$(BUILD)/tests/test-%: $(BUILD)/objects/tests/unit/test-%.o $(PRODUCT) $(COMMON)
	$(LINK) $(PRODUCT_LIBS) $(call libs,cmocka)

$(BUILD)/tests/empty-uprobe: $(BUILD)/objects/tests/bench/empty-uprobe.o $(PRODUCT) $(COMMON)
	$(LINK) $(PRODUCT_LIBS)

# Workloads stand for users' programs, so they are never sanitized.
$(WORKLOADS) $(BUILD)/objects/tests/workloads/%.o: override SANITIZE :=

$(BUILD)/tests/draw-%: $(BUILD)/objects/tests/workloads/%.o $(BUILD)/objects/tests/workloads/script.o
	@mkdir -p $(@D)
	$(LINK) $(call libs,x11 wayland-client wayland-egl)

$(BUILD)/tests/lib%.so: tests/workloads/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -o $@ $<

format:
	@clang-format -i $(C_FILES)

lint: $(BUILD)/gfxmon.skel.h
	@clang-format --dry-run -Werror $(C_FILES)
	printf '%s\n' $(filter-out %.bpf.c %.h,$(C_FILES)) | \
		xargs -P "$$(nproc)" -I FILE clang-tidy --quiet FILE -- $(SOURCE_FLAGS) -fno-caret-diagnostics
	clang-tidy --quiet $(filter %.bpf.c,$(C_FILES)) -- $(BPF_FLAGS) -fno-caret-diagnostics
	$(PYTHON) -m flake8 --max-line-length 100 tests docs
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy docs/troubleshooting.py
	shellcheck $(SHELL_SCRIPTS)
