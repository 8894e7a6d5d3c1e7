MINGW_GAMES := $(addprefix $(BUILD)/workloads/,game.exe game-id.exe)
PDB_GAMES := $(BUILD)/workloads/game-pdb.exe $(BUILD)/other-build/game-pdb.exe
GAME_SOURCES := tests/workloads/windows/game.c $(wildcard tests/workloads/windows/*.h)

SLOW_WORKLOADS += $(MINGW_GAMES) $(PDB_GAMES)

$(BUILD)/workloads/game-id.exe: GAME_FLAGS = -Wl,--build-id
$(BUILD)/other-build/game-pdb.exe: GAME_FLAGS = -Os

$(MINGW_GAMES): $(GAME_SOURCES)
	@mkdir -p $(@D)
	x86_64-w64-mingw32-gcc -O2 -g -I. $(GAME_FLAGS) $(WARNINGS) $(WERROR) -o $@ $< -lopengl32 -lgdi32

# As Microsoft's tools leave a program: without symbols, and with a PDB beside it.
$(PDB_GAMES): $(GAME_SOURCES)
	@mkdir -p $(@D)
	$(CLANG) --target=x86_64-w64-mingw32 -O2 -g -gcodeview -I. $(GAME_FLAGS) -fuse-ld=lld -s \
		-L$(dir $(shell x86_64-w64-mingw32-gcc -print-libgcc-file-name)) \
		-Wl,--pdb=$(@:.exe=.pdb) -o $@ $< -lopengl32 -lgdi32

$(BUILD)/seeds/windows: tests/fuzz/seeds/pdb_file.py
