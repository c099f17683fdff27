"""The panel that directs a fall, in the order of the work. No row of it comes or goes."""

from typing import Any

from bpy.types import Menu, Object, Scene, UILayout

from ..addon import data
from ..addon.blender.clock import current_frame
from ..addon.blender.generated import is_baked
from ..addon.playback import session
from ..addon.takes.directing import end_of
from ..addon.views import selection
from ..addon.views.beats import BEATS, HIT, shown_timed_fall
from ..addon.views.deaths import NO_ACTING, chosen_death, offered_deaths
from ..addon.views.falls import driving_hit, events_on
from ..addon.views.landing_marks import shown_mark
from ..addon.views.status import directed_fall, playing
from ..addon.views.viewport import Context
from ..core.model.declare import Kind
from ..core.model.performance import AUTO
from .bake import draw_back_to_live, draw_bake_buttons
from .sidebar import SidebarPanel, big_row
from .text import hint

THUMBNAIL = 3.2  # rows


class DEADWEIGHT_PT_fall(SidebarPanel):
    bl_label = "Fall"
    bl_order = 2
    page = "DIRECT"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and data.has_owners(context.scene)

    def fill(self, context: Context, layout: UILayout) -> None:
        scene, character, item = context.scene, selection.character(context), selection.owner(context)
        if character is None:
            hint(layout, "Click a character in the list to direct its fall.")
        else:
            overridden = layout.column()
            overridden.active = playing(scene, character) == "Live"
            _draw_death(overridden, scene, character)
            _draw_behaviors(overridden, data.owner_data(character).behavior)
            overridden.separator(factor=0.5)
            _draw_mark(overridden, scene, character)
            _draw_beats(layout, scene, character)
            _draw_acting(layout, scene, character)
            _draw_grabs(layout, scene, character)
            _draw_takes(layout, scene, character)
        if any(map(is_baked, [item] if item else scene.objects)):
            draw_back_to_live(big_row(layout), only_selected=item is not None)
        else:
            draw_bake_buttons(big_row(layout))


def _draw_death(layout: UILayout, scene: Scene, character: Object) -> None:
    stored, row = data.owner_data(character), layout.split(factor=0.34)
    row.template_icon_view(scene, "deadweight_death", show_labels=True, scale=THUMBNAIL, scale_popup=4.2)
    column, chosen = row.column(align=True), chosen_death(character)
    column.label(text=chosen[1] if chosen else stored.performance.name, translate=False)
    style = column.split(factor=0.3, align=True)
    style.label(text="Style")
    style.prop(stored.ragdoll, "preset", text="")
    if hit := driving_hit(scene, character):
        column.prop(hit.details, "impulse", text="Force")
    else:
        column.label(text="No hit yet")


def _draw_behaviors(layout: UILayout, behavior: data.Group) -> None:
    """Draw the switch of each behavior. Their other settings are under Rig > Ragdoll > Behavior."""
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for part in (getattr(behavior, each.name) for each in behavior.settings if each.kind is Kind.RECORD):
        for switch in (each for each in part.settings if each.switch):
            grid.prop(part, switch.name, toggle=True)


def _draw_mark(layout: UILayout, scene: Scene, character: Object) -> None:
    found = shown_mark(scene, character)
    row = layout.row(align=True)
    row.operator("deadweight.place_mark", text="Move Mark" if found else "Place Mark", icon="TRACKER")
    details, faces = row.row(align=True), layout.row(align=True)
    details.enabled = faces.enabled = found is not None
    details.operator("deadweight.remove_mark", text="", icon="X")
    faces.label(text="Face")
    if found:
        faces.prop(found[1].details, "face", expand=True)
    else:
        faces.label(text="Any")


def _draw_beats(layout: UILayout, scene: Scene, character: Object) -> None:
    fall = shown_timed_fall(scene, character)
    row = layout.grid_flow(columns=len(BEATS), even_columns=True, align=True)
    for name in BEATS:
        column, beat = row.column(align=True), fall.beats.get(name) if fall else None
        has_event = bool(beat and beat.event is not None)
        column.enabled = has_event if name == HIT else bool(fall and fall.is_free)
        column.alert = bool(beat and beat.is_missed and column.enabled and not session(scene).is_outdated)
        is_keyed = has_event and name != HIT
        operator = "deadweight.clear_beat" if is_keyed else "deadweight.key_beat"
        button: Any = column.operator(operator, text=name.title(), depress=is_keyed)
        button.beat = name
        if beat:
            column.prop(scene, f"deadweight_{name}", text="")
        else:
            column.label(text="None")


def _draw_acting(layout: UILayout, scene: Scene, character: Object) -> None:
    row, fall = layout.row(align=True), shown_timed_fall(scene, character)
    if selection.stand_in_of(scene, character):
        row.operator("deadweight.key_pose", icon="KEY_HLT", depress=True)
        row.operator("deadweight.cancel_pose", text="", icon="X")
        return
    row.enabled = bool(fall and fall.is_free)
    row.operator("deadweight.begin_pose", icon="POSE_HLT")
    row.operator("deadweight.add_reach")
    row.menu("DEADWEIGHT_MT_perform_next")


class DEADWEIGHT_MT_perform_next(Menu):
    """Go on with another performance from this frame, such as a crawl"""

    bl_label = "Then"

    def draw(self, context: Any) -> None:
        character, flow = selection.character(context), self.layout.column_flow(columns=3)
        for name, label, _, icon, _ in offered_deaths(character) if character else ():
            if name not in (AUTO, NO_ACTING):
                button: Any = flow.operator(
                    "deadweight.perform_next", text=label, icon_value=icon, translate=False
                )
                button.name = name


def _draw_grabs(layout: UILayout, scene: Scene, character: Object) -> None:
    row = layout.row(align=True)
    row.operator("deadweight.add_grab", icon="VIEW_PAN")
    row = row.row(align=True)
    row.enabled = bool(events_on(scene, character, "grab"))
    release: Any = row.operator("deadweight.add_event", text="Release")
    release.type = "release"


def _draw_takes(layout: UILayout, scene: Scene, character: Object) -> None:
    """Draw the buttons for the fall that is on at the current frame, or else for the next."""
    plan, frame = session(scene).plan, current_frame(scene)
    fall = directed_fall(scene, character)
    is_locked = fall is not None and fall.is_locked
    column = layout.column(align=True)
    column.enabled = fall is not None
    row = column.row(align=True)
    choosing = row.row(align=True)
    choosing.enabled = not is_locked
    text = f"Make Takes (Now {fall.take})" if fall and fall.take else "Make Takes"
    choosing.operator("deadweight.make_takes", text=text, icon="GHOST_ENABLED")
    if fall and fall.take:
        clear: Any = choosing.operator("deadweight.keep_take", text="", icon="X")
        clear.number = 0
    if is_locked:
        row.operator("deadweight.unlock_fall", text="", icon="LOCKED", depress=True)
    else:
        row.operator("deadweight.lock_fall", text="", icon="UNLOCKED")
    row = column.row(align=True)
    keeping = row.row(align=True)
    keeping.enabled = bool(plan and fall and fall.first < frame < end_of(plan, fall))
    until = fall.kept_until if fall else None
    text = "Keep Up to This Frame" if until is None else f"Kept Up to Frame {until}"
    keeping.operator("deadweight.keep_up_to_frame", text=text, icon="PINNED", depress=until is not None)
    if until is not None:
        row.operator("deadweight.unlock_fall", text="", icon="X")
