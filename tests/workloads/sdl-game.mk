WORKLOADS += $(BUILD)/workloads/sdl-game

$(BUILD)/workloads/sdl-game: $(BUILD)/objects/tests/workloads/sdl-game.o
	@mkdir -p $(@D)
	$(LINK) $(call libs,sdl2)
