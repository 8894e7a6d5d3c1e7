"""Each kind of file that tells a program's title, and a library that tells its version."""
import io
import struct
import zipfile

TITLE = "Cube Quest"


def godot_pack(title: str, version: int, start: int = 0) -> bytes:
    """A pack in one of Godot's formats, for the place `start` in its file."""
    name, key = title.encode(), b"application/config/name"
    settings = b"ECFG" + struct.pack("<II", 1, len(key)) + key + \
        struct.pack("<III", 8 + len(name), 4, len(name)) + name

    def directory(offset: int) -> bytes:
        paths = [b"res://icon.png\0\0", b"project.binary\0\0" if version > 2 else
                 b"res://project.binary"]
        return struct.pack("<I", 2) + b"".join(
            struct.pack("<I", len(path)) + path + struct.pack("<QQ16x", offset, len(settings)) +
            bytes(4 * (version > 1)) for path in paths)

    head = b"GDPC" + struct.pack("<IIII", version, 4, 0, 0)
    if version == 1:
        return head + bytes(64) + directory(start + 84 + len(directory(0))) + settings
    if version == 2:
        return head + struct.pack("<IQ64x", 0, start + 96 + len(directory(0))) + directory(0) + \
            settings
    return head + struct.pack("<IQQ64x", 2, 104, 104 + len(settings)) + settings + directory(0)


def love_archive(settings: str) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in (("main.lua", "function love.draw() end"), ("conf.lua", settings)):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def windows_program(product: str) -> bytes:
    """Its one section has the three levels of resources, which lead to the version."""
    section, header_bytes = 0x1000, 256
    version = struct.pack("<2xHHH", 0, len(product) + 1, 1) + \
        f"ProductName\0{product}\0".encode("utf-16-le")
    resources = b"".join(struct.pack("<14xHII", 1, *entry)
                         for entry in ((16, 1 << 31 | 24), (1, 1 << 31 | 48), (1033, 72)))
    resources += struct.pack("<II8x", section + 88, len(version)) + version
    optional = struct.pack("<H126xII", 0x20b, section, len(resources))
    return (struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", 0x8664, 1, len(optional)) + optional
            + struct.pack("<8s4xIII", b".rsrc", section, len(resources), header_bytes + 8)
            ).ljust(header_bytes + 8, b"\0") + resources


def seeds() -> dict[str, bytes]:
    texts = {
        "manifest": f'"AppState"\n{{\n\t"path"\t"/gone"\n\t"name"\t"{TITLE}"\n}}\n',
        "shortcuts": f"\0shortcuts\0\0000\0\2appid\0\1\0\0\0\1AppName\0{TITLE}\0\10\10\10",
        "unity": f"Studio\n{TITLE}",
        "renpy": f'## The name\ndefine config.name = _("{TITLE}")\n',
        "desktop": f'[Desktop Entry]\nName={TITLE}\nExec="/opt/a b/game.exe" %U\n',
        "dxvk": "Game: \0DXVK: No adapters\0DXVK: \0v2.7.1\0Build: \0",
    }
    return {**{name: text.encode() for name, text in texts.items()},
            **{f"godot-{version}": godot_pack(TITLE, version) for version in (1, 2, 3)},
            "love": b"fused" + love_archive(f"t.window.title = '{TITLE}'"),
            "windows": windows_program(TITLE)}
