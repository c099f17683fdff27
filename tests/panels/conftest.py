"""Without a window Blender makes no layouts, so these note what is drawn. `tests/window` looks at it."""

from types import SimpleNamespace

import bpy
import pytest


class Page:
    """Takes a layout's calls, with every section open, and checks each against the real properties."""

    def __init__(self):
        self.fields, self.buttons, self.lines, self.captions = set(), [], [], []

    @property
    def text(self):
        return " ".join(self.lines)

    @property
    def unset(self):
        """What each optional setting that is not set shows, by its data path."""
        return {button.path: text for text, button in self.captions if hasattr(button, "path") and text}

    def column(self, **_):
        return self

    column_flow = row = split = box = grid_flow = separator = column

    def panel(self, _name, **_):
        return self, self

    def label(self, text="", **_):
        self.lines.append(text)

    progress = label

    def prop(self, holder, name, **_):
        assert holder.bl_rna.properties[name].description, f"{name} has no tooltip"
        self.fields.add((type(holder), name))

    prop_decorator = template_icon_view = prop

    def popover(self, _name, text="", **_):
        self.label(text)

    def prop_search(self, holder, name, source, collection, **_):
        assert hasattr(source, collection)
        self.prop(holder, name)

    def operator(self, name, text="", **_):
        category, _, operator = name.partition(".")
        getattr(getattr(bpy.ops, category), operator).get_rna_type()
        self.buttons.append(operator)
        self.captions.append((text, made := SimpleNamespace()))
        return made

    def operator_menu_enum(self, name, _argument, **_):
        self.operator(name)

    def menu(self, name, **_):
        getattr(bpy.types, name).draw(SimpleNamespace(layout=self), bpy.context)

    def template_list(self, kind, _name, holder, name, active, index, **_):
        self.fields.add((type(holder), name))
        for item in getattr(holder, name):
            getattr(bpy.types, kind).draw_item(None, bpy.context, self, holder, item, 0, active, index)


@pytest.fixture
def draw(scene):
    """Draws the named panels of the sidebar, or all of them."""

    def draw_panels(*names):
        page = Page()
        wanted = [f"DEADWEIGHT_PT_{name}" for name in names]
        for name in wanted or [name for name in dir(bpy.types) if name.startswith("DEADWEIGHT_PT_")]:
            panel = getattr(bpy.types, name)
            if hasattr(panel, "fill"):
                # Blender alone can make a panel, so its methods run on a plain object.
                keys = "fill", "fill_for", "for_props"
                methods = {key: getattr(panel, key) for key in keys if hasattr(panel, key)}
                type(name, (), methods)().fill(bpy.context, page)
        return page

    return draw_panels


@pytest.fixture
def character(scene):
    scene.frame_end = 30
    bpy.ops.deadweight.add_mannequin()
    bpy.ops.deadweight.set_up()
    return bpy.context.object
