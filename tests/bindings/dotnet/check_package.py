"""Checks what can be checked of a Unity package without Unity. usage: check_package.py FOLDER VERSION"""

import json
import re
import sys
from pathlib import Path

import yaml  # type: ignore[import-untyped]

# For each kind of library: the editor's name for its system, and the player's.
SYSTEMS = {".dll": ("Windows", "Win64"), ".so": ("Linux", "Linux64"), ".dylib": ("OSX", "OSXUniversal")}


def check_library(path: Path) -> None:
    """Both libraries load in their own system's editor. Only the runtime goes into a game."""
    importer = yaml.safe_load(Path(f"{path}.meta").read_text(encoding="utf-8"))["PluginImporter"]
    enabled = {
        next(iter(entry["first"].values())): entry["second"]["settings"]
        for entry in importer["platformData"]
        if entry["second"]["enabled"]
    }
    editor, player = SYSTEMS[path.suffix]
    assert set(enabled) == ({"Editor", player} if path.stem == "libjink" else {"Editor"}), path
    assert enabled["Editor"]["OS"] == editor, path


def main() -> None:
    """Fails at the first fault."""
    package, version = Path(sys.argv[1]), sys.argv[2]
    assert json.loads((package / "package.json").read_text(encoding="utf-8"))["version"] == version

    # Unity ignores a file without a .meta, and itself ignores a folder whose name ends in a tilde.
    paths = [path for path in package.rglob("*") if "~" not in str(path.relative_to(package))]
    metas = {path for path in paths if path.suffix == ".meta"}
    assert metas == {Path(f"{path}.meta") for path in paths if path not in metas}
    guids = {yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)["guid"] for path in metas}
    assert len(guids) == len(metas)
    assert all(re.fullmatch("[0-9a-f]{32}", guid) for guid in guids)

    runtime, editor = (
        json.loads((package / name).read_text(encoding="utf-8"))
        for name in ("Runtime/Jink.asmdef", "Editor/Jink.Editor.asmdef")
    )
    assert editor["references"] == [runtime["name"]]
    assert (package / "Runtime/Core/Model.cs").is_file()

    for suffix in SYSTEMS:
        check_library(package / f"Runtime/Plugins/libjink{suffix}")
        check_library(package / f"Editor/Plugins/libjink_cook{suffix}")
    print(f"Its {len(metas)} files and folders each have a .meta.")


if __name__ == "__main__":
    main()
