"""The least of a HotSpot VM that has a named thread in compiled, inlined and interpreted code,
and that counts its collections, behind the Scene of fuzz-jvm.c."""
import struct

from seeds.memory import Memory

SEGMENT_SHIFT = 6
BLOCK_BYTES = 192
BLOCK_HEADER_BYTES = 8
CODE_OFFSET = 128

# push %rbp; sub $16,%rsp; call; nop; add $16,%rsp; pop %rbp; ret
CODE = bytes.fromhex("55 4883ec10 e800000000 90 4883c410 5d c3")
PROLOGUE_BYTES, AFTER_CALL = 5, 10

SYMBOLS = ["Game.java", "draw", "tick", "name", "eetop", "value", "coder"]


class Vm(Memory):
    """It describes each member when an object first has it."""

    def __init__(self, version):
        super().__init__()
        self.version = version
        self.members = {}
        self.sizes = {"HeapBlock": BLOCK_HEADER_BYTES, "PcDesc": 16}

    def pick(self, in_8, in_17, in_25):
        return {8: in_8, 17: in_17, 25: in_25}[self.version]

    def lay_out(self, fields):
        for index, name in enumerate(name for name in fields if name):
            self.members[name] = (False, 8 * index)
        return self.words(*(value for name, value in fields.items() if name))

    def new(self, fields, tail=b""):
        return self.add(self.lay_out(fields) + tail)

    def variable(self, name, value):
        self.members[name] = (True, self.add_words(value))

    def numbers(self, *numbers):
        return bytes(number + (self.version >= 20) for number in numbers)

    def symbol(self, text):
        self.members["Symbol::_body"] = (False, 8)
        return self.new({"Symbol::_length": len(text)}, text.encode())

    def describe(self):
        """Gives the addresses of the two tables."""
        texts = {}
        entries = b""
        for name, (is_static, place) in self.members.items():
            owner, member = name.split("::", 1)
            texts[owner] = texts.get(owner) or self.text(owner)
            entries += self.words(texts[owner], self.text(member), 0, is_static, place, place)
        sizes = b"".join(self.words(self.text(name), 0, 0, 0, size)
                         for name, size in self.sizes.items())
        return self.add(entries + bytes(48)), self.add(sizes + bytes(40))


def add_class(vm):
    """One class serves as the game's, as Thread and as String. Gives its constant pool."""
    offsets = {"name": 8, "eetop": 16, "value": 8, **({"coder": 16} if vm.version > 8 else {})}
    if vm.version >= 21:
        fields = vm.numbers(len(offsets), 0) + b"".join(
            vm.numbers(SYMBOLS.index(name), 0, at, 0, 1, 0) for name, at in offsets.items())
    else:
        fields = b"".join(struct.pack("<4HI", 0, SYMBOLS.index(name), 0, 0, at << 2)
                          for name, at in offsets.items())

    pool = vm.new({"ConstantPool::_pool_holder": 0, "ConstantPool::_source_file_name_index": 0},
                  vm.words(*map(vm.symbol, SYMBOLS)))
    vm.sizes["ConstantPool"] = 16
    klass = vm.new({
        "Klass::_name": vm.symbol(vm.pick("org/lwjgl/GL", "a/Game$$Lambda$1", "a/Game+0x10")),
        "InstanceKlass::_constants": pool,
        "InstanceKlass::" + vm.pick("_fields", "_fields", "_fieldinfo_stream"):
            vm.add(bytes(4) + fields),
        "InstanceKlass::_java_fields_count" if vm.version < 21 else None: len(offsets)})
    vm.put(pool, vm.words(klass))
    for name in ("Thread", "String"):
        vm.variable(f"SystemDictionary::_well_known_klasses[SystemDictionary::{name}_klass_knum]",
                    klass)
    return pool


def add_method(vm, pool, name):
    """Gives it, and the address of its bytecode."""
    lines = b"\xff" + vm.numbers(0, 40) + b"\x11\x11\0"
    body = vm.new({"ConstMethod::_constants": pool, "ConstMethod::_flags": 1,
                   "ConstMethod::_code_size": 8, "ConstMethod::_name_index": SYMBOLS.index(name)},
                  bytes(8) + lines)
    vm.sizes["ConstMethod"] = 32
    return vm.new({"Method::_constMethod": body}), body + 32


def put_blob(vm, block, name, frame_words, methods):
    """Gives the address of its code."""
    blob, code = block + BLOCK_HEADER_BYTES, block + CODE_OFFSET
    points = vm.add(b"".join(vm.lay_out({"PcDesc::_pc_offset": at,
                                         "PcDesc::_scope_decode_offset": scope})
                             for at, scope in ((PROLOGUE_BYTES, 1), (AFTER_CALL, 4),
                                               (len(CODE), 4))))
    scopes = vm.add(b"\0" + vm.numbers(0, 1, 1) + vm.numbers(1, 2, 5))
    metadata = vm.add_words(*methods)
    vm.members["HeapBlock::Header::_used"] = (False, 0)
    vm.put(block, vm.words(1) + vm.lay_out({
        "CodeBlob::_name": vm.text(name), "CodeBlob::_data_offset": 0,
        "CodeBlob::_frame_size": frame_words, "CodeBlob::_frame_complete_offset": PROLOGUE_BYTES,
        "nmethod::_method": methods[0], "nmethod::_compile_id": 1,
        **vm.pick({"CodeBlob::_code_offset": code - blob,
                   "nmethod::_metadata_offset": metadata - blob,
                   "nmethod::_scopes_data_offset": scopes - blob,
                   "nmethod::_scopes_pcs_offset": points - blob,
                   "nmethod::_dependencies_offset": scopes - blob},
                  {"CodeBlob::_code_begin": code,
                   "nmethod::_metadata_offset": metadata - blob,
                   "CompiledMethod::_scopes_data_begin": scopes,
                   "nmethod::_scopes_pcs_offset": points - blob,
                   "nmethod::_dependencies_offset": scopes - blob},
                  {"CodeBlob::_code_offset": code - blob,
                   "CodeBlob::_mutable_data": metadata - 8, "CodeBlob::_relocation_size": 8,
                   "nmethod::_immutable_data": points,
                   "nmethod::_scopes_data_offset": scopes - points,
                   "nmethod::_scopes_pcs_offset": 0})}))
    vm.put(code, CODE)
    return code


def add_code_cache(vm, methods):
    """Gives an address after a call in a compiled method, the interpreter and a stub."""
    blobs = [("nmethod", 4), ("Interpreter", 0), ("StubRoutines", 0)]
    start = vm.add(bytes(BLOCK_BYTES * len(blobs)), 1 << SEGMENT_SHIFT)
    segments = vm.add(bytes(range(BLOCK_BYTES >> SEGMENT_SHIFT)) * len(blobs))
    vm.lay_out({"VirtualSpace::_low_boundary": 0, "VirtualSpace::_high_boundary": 0})
    heap = vm.new({"CodeHeap::_log2_segment_size": SEGMENT_SHIFT, "CodeHeap::_segmap": segments,
                   "CodeHeap::_memory": start}, vm.words(start + BLOCK_BYTES * len(blobs)))
    heaps = vm.new({"GrowableArrayBase::_len": 1, "GrowableArray<int>::_data": vm.add_words(heap)})
    vm.variable(*(("CodeCache::_heap", heap) if vm.version == 8 else ("CodeCache::_heaps", heaps)))
    return [put_blob(vm, start + BLOCK_BYTES * index, name, words, methods) + AFTER_CALL
            for index, (name, words) in enumerate(blobs)]


def add_thread(vm):
    """Its stack is all of the memory."""
    name = "Zeichnen".encode(vm.pick("utf-16-le", "latin-1", "utf-16-le"))
    length = struct.pack("<I", len(name) // vm.pick(2, 1, 1))
    string = vm.add_words(0, vm.add(bytes(12) + length + name), vm.pick(0, 0, 1))
    thread_object = vm.add_words(0, string, 0)
    handle = vm.add_words(thread_object)
    fields = {"JavaThread::_threadObj": vm.pick(thread_object, handle, handle),
              "JavaThread::_stack_base": 2 * vm.address, "JavaThread::_stack_size": vm.address}
    if vm.version == 8:
        thread = vm.new({**fields, "JavaThread::_next": handle})
        vm.variable("Threads::_thread_list", thread)
    else:
        thread = vm.new(fields)
        vm.variable("ThreadsSMRSupport::_java_thread_list", vm.new(
            {"ThreadsList::_length": 2, "ThreadsList::_threads": vm.add_words(thread, thread)}))
        vm.variable("JVMFlag::numFlags", 1)
        flag = vm.pick(None, "UseCompressedOops", "DebugNonSafepoints")
        vm.variable("JVMFlag::flags", vm.new({"JVMFlag::_name": vm.text(flag),
                                              "JVMFlag::_addr": vm.add_words(1)}))
        vm.sizes["JVMFlag"] = 16
    vm.put(thread_object + 16, vm.words(thread))


def add_managers(vm):
    """Gives the address of the pointer to their list."""
    record = vm.add_words(0, 0, 0, 0, 0, 3)
    managers = [vm.add_words(*[0] * 12, vm.text(name), *[0] * vm.pick(0, 1, 2), 7, 9000, 0, 1,
                             record, 0, record) for name in ("ZGC Cycles", "ZGC Pauses", "Copy")]
    return vm.add_words(vm.add_words(len(managers), vm.add_words(*managers)))


def add_counters(vm):
    counters = [struct.pack("<5I36sQ", 64, 20, 0, 0, 56, b"sun.gc.collector.0." + name, 7)
                for name in (b"invocations", b"time")]
    vm.variable("PerfMemory::_prologue",
                vm.add(struct.pack("<24x2I", 32, len(counters)) + b"".join(counters)))


def process(version):
    vm = Vm(version)
    scene = vm.add(bytes(88))
    pool = add_class(vm)
    (draw, _), (tick, bytecode) = add_method(vm, pool, "draw"), add_method(vm, pool, "tick")
    compiled, interpreter, stub = add_code_cache(vm, [draw, tick])
    add_thread(vm)
    add_counters(vm)
    managers = add_managers(vm) if version > 8 else 0
    vm.variable("Abstract_VM_Version::_s_vm_release", vm.text(f"{version}.0.1"))
    vm.variable("Abstract_VM_Version::_vm_major_version", version)
    vm.variable("StubRoutines::_call_stub_return_address", stub)
    tables = vm.describe()

    sp = vm.add(b"")
    frame = sp + 96
    vm.add_words(0, 0, frame, interpreter,
                 bytecode + 2, bytecode + 2, 0, 0, 0, tick, 0, frame + 16, frame + 16, stub, 0, 0)
    # The compiled method's place goes to another, and so does the interpreted one's.
    change = vm.pick((tick, vm.address), (compiled - AFTER_CALL - CODE_OFFSET + 48, 2),
                     (tick, bytecode - 32 - 8))
    vm.put(scene, vm.words(*tables, compiled, sp, frame, bytecode, tick, compiled, *change,
                           managers))
    return vm.bytes


def seeds():
    return {f"java-{version}": process(version) for version in (8, 17, 25)}
