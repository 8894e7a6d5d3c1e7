"""A machine with a second EGL driver, as on a laptop with two GPUs."""
import json

MESA = "/usr/share/glvnd/egl_vendor.d/50_mesa.json"


def egl_vendors(rig, mesa_first=False):
    """The variables that list the stand-in beside Mesa, which draws."""
    manifest = rig.directory / "standin.json"
    # A program that was started with it may be reading it at this moment.
    if not manifest.exists():
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {
            "library_path": str(rig.bin / "libEGL_standin.so")}}))
    return {"__EGL_VENDOR_LIBRARY_FILENAMES":
            f"{MESA}:{manifest}" if mesa_first else f"{manifest}:{MESA}"}
