"""Prints this Python's tag, such as cp313, or fails if Mulga cannot be built for it."""

import importlib.util
import os
import sys
import sysconfig

usable = (
    sys.implementation.name == "cpython"
    and (3, 11) <= sys.version_info[:2] <= (3, 14)
    and not sysconfig.get_config_var("Py_GIL_DISABLED")
    and os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h"))
    and importlib.util.find_spec("ensurepip") is not None  # Debian packages it separately
)
if not usable:
    sys.exit(1)
print(f"cp3{sys.version_info.minor}")
