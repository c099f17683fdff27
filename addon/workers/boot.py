"""The script that starts a worker, in Python or in Blender.

A worker has factory settings, so it cannot import an installed extension by name. Extensions must not change
Python's search path or its table of modules either. So this script stands in for the package: in a worker,
`deadweight.core` is called `__main__.core`.
"""

import os
import sys
import traceback
from functools import partial
from importlib import import_module, util
from pathlib import Path

if __name__ == "__main__":
    try:
        spec = util.spec_from_file_location(__name__, Path(__file__).parents[2] / "__init__.py")
        assert spec is not None and spec.loader is not None
        package = util.module_from_spec(spec)
        spec.loader.exec_module(package)
        __path__, __getattr__ = package.__path__, partial(getattr, package)
        import_module(".addon.headless.blender", __name__).load_blender()
        import_module(".addon.workers.serve", __name__).serve()
    except BaseException:  # noqa: BLE001 - the exit below must be reached
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(1)  # bpy can hang or crash while the interpreter shuts down.
