"""Lays out bytes that refer to one another by their addresses."""
import struct

FUZZ_ADDRESS = 0x10000


class Memory:
    def __init__(self, address=FUZZ_ADDRESS, word=8):
        self.address = address
        self.word = word
        self.bytes = bytearray()

    def add(self, data, alignment=8):
        """Gives the address of the data."""
        self.bytes += bytes(-len(self.bytes) % alignment) + data
        return self.address + len(self.bytes) - len(data)

    def put(self, address, data):
        self.bytes[address - self.address:address - self.address + len(data)] = data

    def text(self, text):
        return self.add(text.encode() + b"\0", 1)

    def words(self, *numbers):
        return struct.pack(f"<{len(numbers)}{'Q' if self.word == 8 else 'I'}", *numbers)

    def add_words(self, *numbers):
        return self.add(self.words(*numbers))
