"""The command line inside a real Blender that has the installed zip, with no window."""

import json


def check(blender):
    """Returns what has failed, if anything."""
    folder = blender.folder
    steps = [
        ("--command deadweight demo --out demo", 0, "demo/fall.png"),
        ("--command deadweight simulate demo/scenario.toml", 0, None),
        ("demo/live.blend --command deadweight run --out again", 0, "again/baked.blend"),
        ("demo/live.blend --command deadweight export --preset unity --out one", 0, "one/Guard_Death.fbx"),
        (
            "demo/live.blend --command deadweight batch --count 2 --jobs 2 --out many",
            0,
            "many/Guard_0002.glb",
        ),
        ("--command deadweight run absent.toml --out nothing", 2, None),
    ]
    for arguments, wanted, written in steps:
        status, output = blender.run("--background", *arguments.split())
        if status != wanted or "Traceback" in output or (written and not (folder / written).is_file()):
            return f"{output}\nFailed: blender --background {arguments} (exit status {status})."
    first, again = (json.loads((folder / name / "report.json").read_text()) for name in ("demo", "again"))
    return None if first == again else "Failed: the open file gives another report than its scenario."
