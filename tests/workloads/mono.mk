CSHARP_WORKLOADS := $(patsubst %,$(BUILD)/workloads/mono-%.exe,Game Work)
WORKLOADS += $(CSHARP_WORKLOADS) $(BUILD)/workloads/mono-host
SLOW_WORKLOADS += $(addprefix $(BUILD)/mono-,4.8 5.14 6.12)

$(CSHARP_WORKLOADS): $(BUILD)/workloads/mono-%.exe: $(addprefix tests/workloads/mono/,%.cs Shared.cs)
	@mkdir -p $(@D)
	mcs -optimize -warnaserror -nowarn:414,649 -out:$@ $^

$(BUILD)/workloads/mono-host: $(BUILD)/objects/tests/workloads/mono/host.o
	@mkdir -p $(@D)
	$(LINK)

$(addprefix $(BUILD)/mono-,4.8 5.14 6.12): $(BUILD)/mono-%:
	$(CONDA) mono=$*
