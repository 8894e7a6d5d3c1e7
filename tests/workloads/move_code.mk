WORKLOADS += $(BUILD)/workloads/libmove_code.so
