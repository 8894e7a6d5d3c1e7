# The fuzz targets, which docs/security.md lists. The top-level Makefile includes this.

FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz-%.c,%,$(wildcard tests/fuzz/fuzz-*.c))
FUZZ ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 600

READERS := $(BUILD)/tests/readers.a
READER_LIBS = $(AGENT_LIBS) $(call libs,libdw zlib) -lZydis -liberty
FUZZ_SHARED := $(call objects,$(addprefix tests/fuzz/,fuzz.c mutate.c promises.c script.c tables.c)) \
	$(READERS) $(BINARY) $(COMMON)

.PHONY: fuzz run-fuzzers

test-programs: $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz-%) $(FUZZ_TARGETS:%=$(BUILD)/seeds/%)

fuzz:
	@tests/install-packages build fuzz
	@$(QUIETLY) run-fuzzers BUILD=$(BUILD)/fuzz CC="$(CLANG)" CFLAGS="-O1 -g -fno-omit-frame-pointer" \
		SANITIZE="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"

run-fuzzers: $(FUZZ:%=$(BUILD)/tests/libfuzzer-%) $(FUZZ:%=$(BUILD)/seeds/%)
	@tests/fuzz/run $(abspath $(BUILD)) $(FUZZ_SECONDS) $(FUZZ)

$(READERS): $(filter-out %/main.o,$(sort $(INSPECTOR) $(RECORDER) $(UNWINDER) $(AGENT_OBJECTS)))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/fuzz-%: $(BUILD)/objects/tests/fuzz/fuzz-%.o $(call objects,tests/fuzz/rounds.c) \
	$(FUZZ_SHARED)
	$(LINK) $(READER_LIBS)

$(BUILD)/tests/libfuzzer-%: $(BUILD)/objects/tests/fuzz/fuzz-%.o \
	$(call objects,tests/fuzz/libfuzzer.c) $(FUZZ_SHARED)
	$(LINK) -fsanitize=fuzzer $(READER_LIBS)

# Seeds are made aside, because make does not delete a folder whose recipe has failed.
NEW_SEEDS = rm -rf $@ $@.new && mkdir -p $@.new
SMALL_LIBRARY = $(CLANG) -O2 -fPIC -shared -nostdlib -fno-ident \
	-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16,--build-id=none

$(BUILD)/seeds/elf: tests/fuzz/seeds/library.c
	$(NEW_SEEDS)
	$(SMALL_LIBRARY) -s -fcf-protection -o $@.new/64bit $<
	$(SMALL_LIBRARY) -m32 -o $@.new/32bit $<
	mv $@.new $@

$(BUILD)/seeds/mono-library: tests/fuzz/seeds/mono-library.c
	$(NEW_SEEDS)
	$(SMALL_LIBRARY) -s -fcf-protection -o $@.new/optimised $<
	$(SMALL_LIBRARY) -s -O0 -o $@.new/plain $<
	mv $@.new $@

$(BUILD)/seeds/mono-image: tests/fuzz/seeds/mono-image.c
	$(NEW_SEEDS)
	$(SMALL_LIBRARY) -Wl,-e,_start -gdwarf-4 -o $@.new/whole $<
	$(SMALL_LIBRARY) -Wl,-e,_start -s -o $@.new/stripped $<
	mv $@.new $@

$(BUILD)/seeds/lua: tests/fuzz/seeds/lua.c
	$(NEW_SEEDS)
	$(SMALL_LIBRARY) -s -o $@.new/64bit $<
	mv $@.new $@

$(BUILD)/seeds/%: tests/fuzz/seeds/%.py tests/fuzz/seeds/memory.py \
	$(wildcard include/capture-* tests/fixtures/*.gfxmon daemon/apis/*.c)
	$(NEW_SEEDS)
	PYTHONPATH=tests/fuzz $(PYTHON) -B -m seeds $* $@.new
	mv $@.new $@
