"""A crowd's peak memory beside release 0.1.0, on Linux: `python tests/benchmarks/memory.py`.

Prints a row of docs/speed.md, which states the method. The checkout needs its git history.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "28b2f52"
CROWD = """
import os, bpy
from deadweight import api
cast = [{"name": f"C{n}", "action": "Idle", "location": [n % 4 * 6, n // 4 * 6, 0]} for n in range(40)]
hit = {"type": "kill", "hitbox": "chest", "direction": [0, 1, 0]}
events = [hit | {"target": f"C{n}", "frame": 10 + 2 * (n % 10), "impulse": 90 - n} for n in range(40)]
api.build({"frames": [1, 300], "character": cast, "event": events})
api.bake(bpy.context.scene)
os._exit(0)
"""


def resident_bytes(root):
    """Of a process and its children. Pages that they share count once for each."""
    total = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if root in (int(path.parent.name), int(fields[1])):
                total += int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    return total


def peak_megabytes(folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    crowd, peak = subprocess.Popen([sys.executable, "-P", "-c", CROWD], env=environment), 0
    while crowd.poll() is None:
        peak = max(peak, resident_bytes(crowd.pid))
        time.sleep(0.1)
    assert crowd.returncode == 0
    return peak / 2**20


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", "--prefix=deadweight/", RELEASE])
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        Path(new, "deadweight").symlink_to(ROOT)
        then, now = peak_megabytes(old), peak_megabytes(new)
    print(f"The crowd's peak memory: {now / then:.2f} times that of 0.1.0 ({now:.0f} MB, {then:.0f} MB)")
