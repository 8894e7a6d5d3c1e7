$(BUILD)/seeds/windows: tests/fuzz/seeds/pdb_file.py
