"""Works Blender's window from inside, through the X server, as a person would.

A script is a generator. Each `yield` lets Blender handle its events and redraw; a number is seconds to wait.
"""

import argparse
import faulthandler
import os
import subprocess
import sys
import time
import traceback
from importlib import import_module

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

PACKAGE = "bl_ext.user_default.deadweight"
PATIENCE = 180  # s; a software renderer on a busy machine is slow
FIRST_COLUMN, LAST_ICON = 60, -48  # px across the sidebar; a negative number counts from its right edge
_last_seen = {}


def part(name):
    """A module of the installed extension."""
    return import_module(f"{PACKAGE}.{name}")


def options():
    parser = argparse.ArgumentParser()
    parser.add_argument("--character")
    parser.add_argument("--only", nargs="*")
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])


def start(script):
    faulthandler.enable()
    view = bpy.context.preferences.view
    view.show_splash = view.show_tooltips = False
    view.smooth_view = 0
    bpy.context.preferences.system.viewport_aa = "OFF"
    steps = script()

    def advance():
        try:
            return next(steps) or 0.03
        except StopIteration:
            print("The script reached its end.")
            bpy.ops.wm.quit_blender()
        except BaseException:  # noqa: BLE001 - Blender would carry on, and wait for ever
            traceback.print_exc()
            screenshot("failure")
            sys.stdout.flush()
            os._exit(1)

    bpy.app.timers.register(advance, first_interval=1, persistent=True)


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(each for each in window().screen.areas if each.type == kind)


def region(kind="VIEW_3D", name="WINDOW"):
    return next(each for each in area(kind).regions if each.type == name)


def within(kind="VIEW_3D", name="WINDOW"):
    return bpy.context.temp_override(window=window(), area=area(kind), region=region(kind, name))


def settle():
    for _ in range(3):
        yield


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        yield
    yield from settle()


def is_idle():
    return not any(window().modal_operators) and not part("addon.playback.background").background.is_busy


def send(*words):
    subprocess.run(["xdotool", *map(str, words)], check=True)


def _on_screen(x, y):
    return round(x), round(window().height - 1 - y)


def point_at(point):
    """`point` is in the window's pixels, from its lower left corner."""
    send("mousemove", *_on_screen(point[0] + 1, point[1]), "mousemove", *_on_screen(*point))
    yield from settle()


def click(point):
    yield from point_at(point)
    send("mousedown", 1, "sleep", 0.03, "mouseup", 1)
    yield 0.4  # or the next one would be a double click
    yield from settle()


def drag(start, end, *, cancel=False, before_release=None):
    yield from point_at(start)
    send("mousedown", 1)
    yield from settle()
    for share in (0.3, 0.6, 1):
        yield from point_at([one + (other - one) * share for one, other in zip(start, end, strict=True)])
    if before_release:
        before_release()
    if cancel:
        yield from key("Escape")
    send("mouseup", 1)
    yield from until(is_idle, "the drag to end")


def key(*names):
    for name in names:
        send("key", name)
        yield 0.1  # A busy X server passes it on late.
        yield from settle()


def find_button(operator, across=FIRST_COLUMN):
    """Blender tells nobody where a button is, so feel down the sidebar and ask what is under the mouse."""
    sidebar, manager = region(name="UI"), bpy.context.window_manager
    heights = range(sidebar.y + sidebar.height - 40, sidebar.y, -18)
    for y in sorted(heights, key=lambda y: abs(y - _last_seen.get(operator, heights[0]))):
        point = sidebar.x + across % sidebar.width, y
        yield from point_at(point)
        with within(name="UI"):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                if manager.clipboard.startswith(f"bpy.ops.deadweight.{operator}("):
                    _last_seen[operator] = y
                    return point
    raise AssertionError(f"the sidebar shows no button for {operator}")


def start_picking(operator):
    yield from click((yield from find_button(operator)))
    assert not is_idle(), f"{operator} does not wait for a click"


def press(operator, across=FIRST_COLUMN):
    yield from click((yield from find_button(operator, across)))
    yield from until(is_idle, f"{operator} to end")


def in_view(position):
    view = region()
    x, y = location_3d_to_region_2d(view, view.data, position)
    return view.x + x, view.y + y


def in_timeline(frame, height):
    strip = region("DOPESHEET_EDITOR")
    return strip.x + strip.view2d.view_to_region(frame, 0, clip=False)[0], strip.y + height % strip.height


def look(at, distance, turn=0.0, tilt=1.45):
    view = region().data
    view.view_location, view.view_distance = at, distance
    view.view_rotation = Euler((tilt, 0, turn)).to_quaternion()
    yield from settle()


def open_sidebar():
    """Also closes the splash screen."""
    view = region()
    yield from point_at((view.x + 150, view.y + 100))
    yield from key("Escape", "n")
    yield from until(lambda: region(name="UI").width > 1, "the sidebar")
    yield 0.5
    region(name="UI").active_panel_category = "Deadweight"
    area().tag_redraw()
    yield from settle()


def screenshot(name, of=None):
    """Of an area, a region or a box (x, y, width, height). Blender's own screenshots come out black here."""
    box = []
    if of is not None:
        x, y, width, height = of if isinstance(of, tuple) else (of.x, of.y, of.width, of.height)
        box = ["--autoselect", ",".join(map(str, (*_on_screen(x, y + height - 1), width, height)))]
    subprocess.run(["scrot", "--overwrite", *box, f"shots/{name}.png"], check=True)


def browser_is_open():
    space = bpy.context.window_manager.windows[-1].screen.areas[0].spaces.active
    return space.type == "FILE_BROWSER" and space.params is not None


def confirm_browser(folder=None, *, cancel=False):
    # Blender crashes if the file browser is confirmed before it has listed the folder.
    yield from until(browser_is_open, "the file browser")
    browser = bpy.context.window_manager.windows[-1]
    if folder:
        browser.screen.areas[0].spaces.active.params.directory = f"{folder}/".encode()
    yield 1.0
    yield from settle()
    with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
        (bpy.ops.file.cancel if cancel else bpy.ops.file.execute)()
    yield from settle()
