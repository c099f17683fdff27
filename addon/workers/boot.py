"""The script that starts a worker, in Python or in Blender."""

import os
import sys
import traceback
from importlib import import_module, util
from pathlib import Path

if __name__ == "__main__":
    try:
        # The package is loaded from its path, because an installed extension cannot be imported by name.
        spec = util.spec_from_file_location("deadweight", Path(__file__).parents[2] / "__init__.py")
        assert spec is not None and spec.loader is not None
        package = sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(package)
        import_module(".addon.headless.blender", spec.name).load_blender()
        # It is named in the environment, because Blender would read an argument as one of its own.
        import_module(os.environ.get("DEADWEIGHT_WORKER_MODULE", ".addon.batch.worker"), spec.name).serve()
    except BaseException:  # noqa: BLE001 - the exit below must be reached
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(0)  # bpy can hang or crash while the interpreter shuts down.
