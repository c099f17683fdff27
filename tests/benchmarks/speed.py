"""The speed targets, as ratios within one run: `python tests/benchmarks/speed.py [ROW ...]`.

Prints the table of docs/speed.md, which states the method.
"""

import argparse
import compileall
import cProfile
import json
import os
import platform
import pstats
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import bpy
import stock

from deadweight import api
from deadweight.addon.blender.progress import quiet
from deadweight.addon.io.blend_files import open_scene
from deadweight.addon.playback.fall_cache import file_falls
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.ragdoll import has_ragdoll
from deadweight.core.digest import clear_memos

FRAMES, DEATH = 250, 100
SPACING = 5.0  # m: the falls do not meet
ROOT = Path(__file__).resolve().parents[2]
RELEASE = "93707b3"  # 0.2.0, which the batch row takes from the history
RIG = ROOT.parent / "shared" / "rigs" / "cesium_man.glb"


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    target: str
    measured: str
    detail: str
    met: bool


def shot(count=1, *, dying=True):
    """Walking mannequins on a grid, each shot in the chest."""
    cast = [
        {"name": f"C{index}", "location": [index % 10 * SPACING, index // 10 * SPACING, 0]}
        for index in range(count)
    ]
    hit = {"frame": DEATH, "type": "kill", "hitbox": "chest", "direction": [0, 1, 0], "impulse": 90}
    events = [hit | {"target": each["name"]} for each in cast] if dying else []
    return {"fps": 24, "frames": [1, FRAMES], "character": cast, "event": events}


class Stopwatch:
    """Times work, and with --profile also profiles the product's share."""

    def __init__(self, options):
        self.clock = time.process_time if options.cpu else time.perf_counter
        self.profile = cProfile.Profile() if options.profile else None

    def __call__(self, work, *, ours=False):
        profile = self.profile if ours else None
        start = self.clock()
        profile.runcall(work) if profile else work()
        return self.clock() - start


def best(repeats, *jobs):
    """Each job's shortest time. They take turns, so that a busy machine slows all of them."""
    return [min(times) for times in zip(*([job() for job in jobs] for _ in range(repeats)), strict=True)]


def our_bake(watch):
    api.build(shot())
    file_falls.forget()
    return watch(partial(api.bake, bpy.context.scene), ours=True)


def stock_cast():
    api.build(shot())
    return stock.read_cast(bpy.context.scene, "C0", DEATH)


def empty_shot():
    scene = open_scene(None)
    scene.render.fps, scene.frame_start, scene.frame_end = 24, 1, FRAMES
    return scene


def stock_way(options, watch):
    cast = stock_cast()

    def baked():
        scene = empty_shot()
        armature = api.add_mannequin(scene)
        stock.follow_bodies(scene, armature, cast, stock.add_bodies(scene, cast))
        return watch(partial(stock.nla_bake, scene, armature))

    ours, theirs = best(options.repeats, partial(our_bake, watch), baked)
    against, ratio = "the same bodies never asleep, then `bpy.ops.nla.bake`", theirs / ours
    yield Row(
        "Simulate and bake",
        against,
        "at least 1.5× faster",
        f"{ratio:.2f}×",
        seconds(ours, theirs),
        ratio >= 1.5,
    )


@contextmanager
def timed_handlers(watch, spent):
    def timed(handler):
        return lambda *arguments: spent.append(watch(partial(handler, *arguments), ours=True))

    lists = [each for each in bpy.app.handlers if isinstance(each, list)]
    originals = [list(each) for each in lists]
    for each in lists:
        each[:] = [timed(handler) if "deadweight" in handler.__module__ else handler for handler in each]
    try:
        yield
    finally:
        for each, original in zip(lists, originals, strict=True):
            each[:] = original


def handler_share(options, watch, work, percent):
    scene = bpy.context.scene
    scene.frame_set(2)
    runs = []
    for _ in range(options.repeats):
        spent = []
        with timed_handlers(watch, spent):
            runs.append((watch(partial(stock.play, scene)), sum(spent)))
        assert len(spent) >= FRAMES, "no handler ran"
    whole, ours = min(runs)
    share, detail = 100 * ours / whole, f"{1000 * ours / FRAMES:.3f} ms of {1000 * whole / FRAMES:.1f} ms"
    return Row(
        work, "the whole frame's time", f"at most {percent}%", f"{share:.2f}%", detail, share <= percent
    )


def living(options, watch):
    scenario = shot(20, dying=False)
    for character in scenario["character"]:
        character["attributes"] = {"Stamina": {"value": 0, "auto": "increase", "rate": 5}}
    api.build(scenario)
    yield handler_share(options, watch, "The handler, 20 living characters", 10)


def bystanders(options, watch):
    api.build(shot(dying=False))
    scene = empty_shot()
    for index in range(20):
        api.add_mannequin(scene, f"C{index}")
    yield handler_share(options, watch, "The handler, 20 animated armatures that are not set up", 1)


def walkers(options, watch):
    """Two files of ten pass each other at arm's length."""

    def work(impacts, is_varied):
        places = [([0, 2 * row, 0], 0) for row in range(10)] + [
            ([0.9, -2 * row - 2, 0], 180) for row in range(10)
        ]
        cast = [
            {"name": f"C{index}", "location": place, "rotation": [0, 0, turn], "impacts": impacts}
            for index, (place, turn) in enumerate(places)
        ]
        for index, walker in enumerate(cast if is_varied else ()):
            walker |= {
                "action": "Walk",
                "loop": True,
                "action_start": -index,
                "action_speed": 1 + index / 500,
            }
        clear_memos()
        with tempfile.TemporaryDirectory() as folder:
            results = []
            scenario = {"fps": 24, "frames": [1, FRAMES], "character": cast}
            taken = watch(lambda: results.append(api.run(scenario, folder)), ours=impacts)
        assert not results[0].report["events"]
        return taken

    for is_varied, who in ((False, "in step"), (True, "each with other keys")):
        on, off = best(options.repeats, partial(work, True, is_varied), partial(work, False, is_varied))
        title, ratio = f"Running a shot of 20 walkers who pass each other, {who}, with impacts", on / off
        yield Row(title, "without impacts", "at most 1.5×", f"{ratio:.2f}×", seconds(on, off), ratio <= 1.5)


def setup(options, watch):
    if not options.rig.is_file():
        print(f"setup: skipped, as there is no {options.rig}. Name a glb with --rig.", file=sys.stderr)
        return
    api.build(shot(dying=False))

    def load():
        with quiet():
            for _ in range(10):
                bpy.ops.import_scene.gltf(filepath=str(options.rig))

    def importing():
        add_floor(empty_shot())
        return watch(load)

    def rig():
        bpy.ops.object.select_all(action="SELECT")
        with quiet():
            taken = watch(bpy.ops.deadweight.set_up, ours=True)
        assert sum(map(has_ragdoll, bpy.context.scene.objects)) == 10
        return taken

    theirs, ours = best(options.repeats, importing, rig)
    work, ratio = f"Tagging and generating 10 of `{options.rig.name}`", ours / theirs
    yield Row(work, "importing those 10", "at most 2×", f"{ratio:.2f}×", seconds(ours, theirs), ratio <= 2)


def one_crowd(options, watch):
    """In a process of its own, whose peak memory is then the crowd's."""

    def work():
        api.build(shot(options.one_crowd))
        api.bake(bpy.context.scene)

    api.build(shot(dying=False))
    taken = watch(work, ours=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([taken, peak]))


def crowd(options, _watch):
    def measure(count):
        command = [sys.executable, __file__, "--one-crowd", str(count), *(["--cpu"] if options.cpu else [])]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=3600)
        return json.loads(done.stdout.splitlines()[-1])

    few = options.crowd // 10
    # A shared machine's speed wanders, so the small crowd runs before and after the large one.
    runs = [measure(count) for count in [few] * 3 + [10 * few] + [few] * 3]
    time_taken, peak = runs.pop(3)
    small_time, small_peak = map(statistics.mean, zip(*runs, strict=True))
    for name, ratio, most, detail in (
        ("time", time_taken / small_time, 10, seconds(time_taken, small_time)),
        ("peak memory", peak / small_peak, 10, f"{peak:.0f} MB against {small_peak:.0f} MB"),
    ):
        work = f"{10 * few} characters, {name}"
        yield Row(work, f"{few} characters", f"at most {most}×", f"{ratio:.2f}×", detail, ratio <= most)


def batch(options, _watch):
    vary = {"impulse": [30, 140], "hitbox": ["head", "chest", "thigh.L"], "heading": [0, 360]}

    def command(package):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "shot.json")
            path.write_text(json.dumps(shot() | {"vary": vary}))
            program = [sys.executable, "-P", "-c", "from deadweight.addon.cli import console; console()"]
            program += ["batch", path, "--count", str(options.clips), "--jobs", "2", "--out", f"{folder}/out"]
            variables = os.environ | {"PYTHONPATH": package}
            start = time.perf_counter()
            subprocess.run(program, env=variables, capture_output=True, check=True, timeout=3600)
            return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", "--prefix=deadweight/", RELEASE])
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        shutil.copytree(ROOT, Path(new, "deadweight"), ignore=shutil.ignore_patterns(".*", "docs", "tests"))
        for package in (old, new):
            compileall.compile_dir(package, quiet=1)
        ours, theirs = best(2, partial(command, new), partial(command, old))
    work, ratio = f"A batch of {options.clips} on two workers", theirs / ours
    yield Row(work, "release 0.2.0", "at least 2× faster", f"{ratio:.2f}×", seconds(ours, theirs), ratio >= 2)


ROWS = {
    "stock": stock_way,
    "living": living,
    "bystanders": bystanders,
    "walkers": walkers,
    "setup": setup,
    "crowd": crowd,
    "batch": batch,
}


def seconds(ours, theirs):
    return f"{ours:.2f} s against {theirs:.2f} s"


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each short row; the best counts")
    parser.add_argument("--crowd", type=int, default=100, help="characters, against a tenth as many")
    parser.add_argument("--clips", type=int, default=32, help="the size of the batch")
    parser.add_argument("--rig", type=Path, default=RIG, help="the glb for the setup row")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine; not in batch")
    parser.add_argument("--profile", action="store_true", help="print profiles, which spoil the ratios")
    parser.add_argument("--one-crowd", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {unknown.pop()!r}")
    return options


def print_profile(watch):
    if watch.profile and watch.profile.getstats():
        stats = pstats.Stats(watch.profile, stream=sys.stderr).strip_dirs()
        stats.sort_stats("cumulative").print_stats(40).sort_stats("tottime").print_stats(12)


def main():
    options, met = parse(), True
    if options.one_crowd:
        one_crowd(options, watch := Stopwatch(options))
        print_profile(watch)
        return 0
    machine = f"{os.cpu_count()} {platform.machine()} cores, {platform.system()}"
    print(f"bpy {bpy.app.version_string}, {machine}, {'processor' if options.cpu else 'elapsed'} time.\n")
    print("| Work | Against | Target | Measured | From |\n|---|---|---|---|---|")
    for name in options.rows or ROWS:
        watch = Stopwatch(options)
        for row in ROWS[name](options, watch):
            measured = row.measured if row.met else f"{row.measured}, not met"
            print(f"| {row.work} | {row.against} | {row.target} | {measured} | {row.detail} |", flush=True)
            met &= row.met
        print_profile(watch)
    return int(not met)


if __name__ == "__main__":
    try:
        status = main()
    except SystemExit as stop:
        status = stop.code
    except BaseException:  # noqa: BLE001 - the exit below must be reached
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # bpy can hang or crash while the interpreter shuts down.
