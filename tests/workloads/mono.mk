MONO_WORKLOADS := $(patsubst %,$(BUILD)/workloads/mono-%.exe,Game)
WORKLOADS += $(MONO_WORKLOADS)

$(MONO_WORKLOADS): $(BUILD)/workloads/mono-%.exe: tests/workloads/mono/%.cs
	@mkdir -p $(@D)
	mcs -optimize -warnaserror -nowarn:414,649 -out:$@ $<
