"""Checks that the named C++ files include only what their layer may. docs/architecture.md explains the layers."""

import sys
from collections.abc import Iterator
from pathlib import Path

from includes import ROOT, included_files, included_names

API = ("engine/include/", "engine/text/")
RUNTIME = (*API, "linalg/", "kernels/", "engine/platform/", "engine/format/", "engine/runtime/")

# What each folder may include besides itself. A folder that is not listed may include anything.
LAYERS = {
    "linalg/": (),
    "kernels/": ("linalg/",),
    **dict.fromkeys(API, ()),
    **dict.fromkeys(("engine/platform/", "engine/format/", "engine/runtime/", "engine/cook/"), RUNTIME),
    "loaders/": (*API, "linalg/", "kernels/", "engine/cook/"),
    **dict.fromkeys(("tools/", "examples/", "bindings/"), API),
}

# The only folders that may include each library.
LIBRARIES = {
    "xsimd/": ("linalg/",),
    "immintrin.h": ("linalg/", "engine/platform/"),
    "arm_neon.h": ("linalg/",),
    "protozero/": ("loaders/onnx/",),
    "zlib.h": ("engine/cook/files/",),
    "fmt/": ("engine/cook/", "loaders/", "tools/"),
}


def faults(name: str) -> Iterator[str]:
    """The includes of one file that cross a boundary."""
    layer = next((folder for folder in LAYERS if name.startswith(folder)), None)
    if layer is None:
        return
    for header in included_files(ROOT / name, [ROOT, ROOT / API[0]]):
        target = header.relative_to(ROOT).as_posix()
        if not target.startswith((layer, *LAYERS[layer])):
            yield f"{name}: {layer} may not include {target}"
    for spelling in included_names(ROOT / name):
        for library, folders in LIBRARIES.items():
            if spelling.startswith(library) and not name.startswith(folders):
                yield f"{name}: only {', '.join(folders)} may include {spelling}"


if __name__ == "__main__":
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name).as_posix())]
    sys.exit("\n".join(found) or None)
