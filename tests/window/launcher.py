"""Starts a windowed Blender on a private X display."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

TOOLS = ("xvfb-run", "xdotool", "scrot")
SUITE = "trixie"  # the first Debian whose Blender, 4.3, takes extensions
PACKAGES = (
    *("blender", "python3-numpy", "python3-requests"),
    *("xvfb", "xauth", "xdotool", "scrot", "libgl1", "libegl1", "libglx-mesa0", "libgl1-mesa-dri"),
)
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
ROOT = Path(os.environ.get("DEADWEIGHT_WINDOW_ROOT", CACHE / "deadweight" / "window"))
# Mounts made in a new namespace end with it, so none is left behind however the run ends.
ENTER = """
for each in dev proc; do mount --rbind "/$each" "$0/$each"; done
mount --bind "$PWD" "$0/mnt"
exec chroot "$0" "$@"
"""


class Launcher:
    """`folder` is Blender's working directory and its home, so the user's own settings are never read."""

    def __init__(self, folder, blender=None):
        self.folder, self.blender = folder, blender
        if blender:
            if missing := [tool for tool in (blender, *TOOLS) if not shutil.which(tool)]:
                sys.exit(f"Not found: {', '.join(missing)}. On Debian: apt install xvfb xauth xdotool scrot")
        elif os.geteuid():
            sys.exit("Name a Blender with --blender, or run as root to have Debian's put in a chroot.")
        elif not (ROOT / "usr/bin/scrot").exists():
            _install_debian()

    def run(self, *arguments, screen=(1500, 950), seconds=3600):
        """Returns Blender's exit status and all that it printed."""
        home = self.folder if self.blender else "/mnt"
        path = os.environ["PATH"] if self.blender else "/usr/bin"
        command = [
            *("env", "-i", "-C", home, f"PATH={path}", f"HOME={home}", "LANG=C.UTF-8", "PYTHONUNBUFFERED=1"),
            *("xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {screen[0]}x{screen[1]}x24"),
            *("timeout", str(seconds), self.blender or "blender", *arguments),
        ]
        if not self.blender:
            command = ["unshare", "--mount", "--net", "sh", "-ec", ENTER, ROOT, *command]
        done = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        return done.returncode, done.stdout


def _install_debian():
    print(f"Installing Debian's Blender in {ROOT}: about 2 GB, once.", flush=True)
    quiet = {
        "check": True,
        "stdout": subprocess.DEVNULL,
        "env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
    }
    subprocess.run(["apt-get", "update"], **quiet)
    if not shutil.which("debootstrap"):
        subprocess.run(["apt-get", "install", "--yes", "debootstrap"], **quiet)
    # The machine's own mirror, as it may reach no other.
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(query, text=True).split()
    if not (ROOT / "etc/debian_version").exists():
        ROOT.mkdir(parents=True, exist_ok=True)
        subprocess.run(["debootstrap", "--variant=minbase", SUITE, ROOT, *mirrors[:1]], **quiet)
    for step in (["update"], ["install", "--yes", "--no-install-recommends", *PACKAGES]):
        subprocess.run(["chroot", ROOT, "apt-get", *step], **quiet)
