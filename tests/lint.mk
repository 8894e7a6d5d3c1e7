# Formatters and linters. The top-level Makefile includes this, after tests.mk.

C_FILES = $(shell find agent bpf daemon include tests -name '*.[ch]')
# Without a sysroot, clang finds the headers only where MinGW's gcc is installed too.
WINDOWS_TARGET := --target=x86_64-w64-mingw32 --sysroot=/usr/x86_64-w64-mingw32
SHELL_SCRIPTS := .ci/run tests/demo tests/run tests/install-packages tests/fuzz/run \
	tests/vm/in-guest tests/vm/make-screen-root tests/vm/copy-missing-libraries tests/real/in-sid \
	tests/vm/make-image tests/vm/make-root agent/cli/completions/gfxmon.bash systemd/make-deb \
	systemd/debian/gfxmon.postrm tests/vm/simulated-gpu/build-module $(wildcard tests/hardware/run)

PAGE_SCRIPTS := $(wildcard agent/html/assets/*.js)

.PHONY: lint lint-page format

format:
	@clang-format -i $(C_FILES)
	@gofmt -w $(GO_FILES)

# Only Debian's own node looks for Debian's modules unasked.
lint-page:
	tsc --checkJs --allowJs --strict --noEmit --target es2020 $(PAGE_SCRIPTS)
	NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config tests/eslint.json --format unix \
		$(PAGE_SCRIPTS)

# `make tidy/FILE` runs clang-tidy on one file of C.
tidy/%: % $(BUILD)/gfxmon.skel.h $(BUILD)/count.comp.h $(WAYLAND_PROTOCOLS:=.h) | $(ITTAPI)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -isystem $(ITTAPI)/include -fopenmp \
		-fno-caret-diagnostics

lint: lint-page
	@clang-format --dry-run -Werror $(C_FILES)
	@$(QUIETLY) --keep-going \
		$(addprefix tidy/,$(filter-out %.bpf.c %.h $(WINDOWS_FILES) $(LINUX_MODULE_FILES),$(C_FILES)))
	clang-tidy --quiet $(filter %.bpf.c,$(C_FILES)) -- $(BPF_FLAGS) -fno-caret-diagnostics
	clang-tidy --quiet $(WINDOWS_FILES) -- $(WINDOWS_TARGET) -I. $(WARNINGS) -fno-caret-diagnostics
	$(PYTHON) -m flake8 --max-line-length 100 tests docs
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(wildcard docs/*.py) \
		$(wildcard tests/hardware/*.py)
	checkstyle -c tests/workloads/java/checkstyle.xml $(JAVA_FILES)
	! gofmt -d $(GO_FILES) 2>&1 | grep .
	$(GO) vet $(GO_FILES)
	shellcheck $(SHELL_SCRIPTS)
