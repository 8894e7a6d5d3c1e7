WORKLOADS += $(BUILD)/workloads/embed-python

$(BUILD)/workloads/embed-python: $(BUILD)/objects/tests/workloads/embed-python.o
	@mkdir -p $(@D)
	$(LINK)

# A name that ends in "t" is a free-threaded build.
SLOW_WORKLOADS += $(addprefix $(BUILD)/python-,3.10 3.12 3.13 3.13t 3.14 3.14t)

$(BUILD)/python-%:
	$(filter-out --no-deps,$(CONDA)) $(if $(filter %t,$*),python-freethreading=$(*:t=),python=$*)
