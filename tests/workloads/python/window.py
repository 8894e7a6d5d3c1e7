"""A window that needs only the standard library, so that any interpreter can draw."""
import ctypes
from collections.abc import Callable


def open_window() -> Callable[[], None]:
    """Gives the function that presents a frame."""
    x11, gl = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
    pointer = ctypes.c_void_p
    for function in (x11.XOpenDisplay, x11.XDefaultRootWindow, x11.XCreateSimpleWindow,
                     gl.glXChooseVisual, gl.glXCreateContext):
        function.restype = pointer
    display = pointer(x11.XOpenDisplay(None))
    rgba, double_buffer = 4, 5
    visual = pointer(gl.glXChooseVisual(display, 0, (ctypes.c_int * 3)(rgba, double_buffer)))
    window = pointer(x11.XCreateSimpleWindow(display, pointer(x11.XDefaultRootWindow(display)),
                                             0, 0, 64, 64, 0, pointer(), pointer()))
    gl.glXMakeCurrent(display, window, pointer(gl.glXCreateContext(display, visual, None, 1)))
    return lambda: gl.glXSwapBuffers(display, window)
