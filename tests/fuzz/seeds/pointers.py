"""A Vulkan loader's objects and glvnd's list of stubs, behind the Loader of fuzz-pointers.c."""
import struct

from seeds.memory import Memory

INSTANCE_MAGIC = struct.pack("<Q", 0x10ADED010110ADED)
DEVICE_MAGIC = struct.pack("<Q", 0x10ADED040410ADED)


def add_function(memory):
    return memory.add(b"\x55\x48\x89\xe5\x31\xc0\x5d\xc3")


def add_instance(memory):
    device = 0
    for _ in range(2):
        table = [add_function(memory) for _ in range(7)]
        device = memory.add(DEVICE_MAGIC + memory.words(*table, device))
    instance = memory.add(memory.words(0) + INSTANCE_MAGIC + bytes(12))
    driver = memory.add_words(0, instance, device)
    memory.put(instance + memory.word + 8, memory.words(driver))
    return instance


def add_stubs(memory):
    names = ["eglQueryDevicesEXT", "eglSwapBuffersWithDamageKHR", "eglSwapBuffersWithDamageEXT"]
    return memory.add_words(*(word for name in names
                              for word in (memory.text(name), add_function(memory))))


def process(word, is_egl):
    memory = Memory(word=word)
    memory.add(struct.pack("<BBH30H", word == 4, is_egl, 8 + 6 * word, 8, 8 + word, *[0] * 28))
    variables = memory.add(bytes(128))
    memory.put(variables + 16, memory.words((add_stubs if is_egl else add_instance)(memory)))
    return memory.bytes + bytes(64)


def seeds():
    return {f"{'egl' if is_egl else 'vulkan'}-{8 * word}": process(word, is_egl)
            for word in (4, 8) for is_egl in (False, True)}
