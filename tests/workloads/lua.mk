# The game in Lua has an engine for each version of Lua. Those with "built-in" in their names have it
# linked in. Of those, LuaJIT's exports its functions, as its FFI needs, and the other has no symbols.
LUA_HOSTS := luajit lua5.1 lua5.2 lua5.3 lua5.4 built-in-luajit built-in-lua5.4
WORKLOADS += $(LUA_HOSTS:%=$(BUILD)/workloads/game-%)

LINK_LUA_HOST = $(CC) $(SOURCE_FLAGS) -O1 -o $@ $< $(shell pkg-config --cflags lua$*) $(call libs,sdl2)

$(BUILD)/workloads/game-built-in-lua%: LUA_EXPORTS = $(if $(filter jit,$*),-rdynamic)
$(BUILD)/workloads/game-built-in-lua%: tests/workloads/lua/host.c
	@mkdir -p $(@D)
	$(LINK_LUA_HOST) -s $(LUA_EXPORTS) -Wl,-Bstatic $(call libs,lua$*) -Wl,-Bdynamic -lm

$(BUILD)/workloads/game-lua%: tests/workloads/lua/host.c
	@mkdir -p $(@D)
	$(LINK_LUA_HOST) $(call libs,lua$*)
