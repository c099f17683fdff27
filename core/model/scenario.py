"""A whole shot: its owners and its events."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import suggest
from .clip_set import ClipSet
from .declare import FrameRange, Record, Unit, setting
from .effects import CameraKick
from .events import Event
from .export import BakeSettings, Export
from .health import RespawnPlace
from .objects import SceneObject
from .owners import Character, Owner, Prop
from .spatial_events import Pickup, SpawnPoint
from .vary import Vary

SCENARIO_VERSION = 1
DEFAULT_FPS = 24.0
DEFAULT_FRAMES = (1, 120)
LAST_FRAME = 1_048_574
"""Blender's own limit, on both sides of zero."""


class SceneSettings(Record):
    """The surroundings."""

    file: Path | None = setting(None, "A blend file to start from")
    ground: float | None = setting(
        None,
        "Adds a floor at this height. When not set and there is no file, it goes where the characters fall",
        unit=Unit.METRES,
    )


class Scenario(Record):
    """Everything that decides a shot."""

    version: int = setting(
        SCENARIO_VERSION, "The format's version. A newer one is refused", min=1, stored=False
    )
    fps: float | None = setting(
        None, "Frames per second. When not set, the scene file's, else 24", min=0.01, max=32767, stored=False
    )
    frames: FrameRange | None = setting(
        None,
        "The first and last frame. When not set, the scene file's, else 1 to 120",
        min=-LAST_FRAME,
        max=LAST_FRAME,
        stored=False,
    )
    start_frame: int | None = setting(
        None,
        "The frame at which the rules begin, as time 0. When not set, the first frame",
        typical=1,
        min=-LAST_FRAME,
        max=LAST_FRAME,
        advanced=True,
    )
    seed: int = setting(0, "The seed for all random choices", min=-(2**31), max=2**31 - 1)
    scene: SceneSettings = setting(SceneSettings(), "The surroundings", stored=False)
    characters: tuple[Character, ...] = setting((), "The characters", key="character", stored=False)
    props: tuple[Prop, ...] = setting((), "Objects without an armature", key="prop", stored=False)
    objects: tuple[SceneObject, ...] = setting(
        (), "Cover, debris, muzzles, cameras and other things without health", key="object", stored=False
    )
    events: tuple[Event, ...] = setting(
        (), "What happens. Events at one instant keep their written order", key="event", stored=False
    )
    pickups: tuple[Pickup, ...] = setting((), "Health pickups", key="pickup", advanced=True)
    spawn_points: tuple[SpawnPoint, ...] = setting(
        (), "Places to respawn at", key="spawn_point", advanced=True
    )
    camera_kick: CameraKick = setting(CameraKick(), "A jolt of the camera when someone falls", advanced=True)
    max_shapes: int = setting(
        10,
        "How many of a body's other shapes a ray may pass through to find a hitbox",
        min=1,
        max=1000,
        advanced=True,
    )
    bake: BakeSettings = setting(BakeSettings(), "How falls are baked")
    vary: Vary = setting(Vary(), "What a batch varies")
    clip_set: ClipSet = setting(ClipSet(), "The clips of a set for a game")
    export: Export = setting(Export(), "How clips are written")

    @property
    def owners(self) -> tuple[Owner, ...]:
        return self.characters + self.props

    @property
    def templates(self) -> set[str]:
        """The objects that any owner copies."""
        return {name for owner in self.owners for name in owner.templates}

    def faults(self) -> Iterator[tuple[str, str]]:
        names = {owner.name for owner in self.owners}
        for item in self.objects:
            if item.name in names:
                yield "object", f"two things are called {item.name!r}. Rename one."
            names.add(item.name)
        groups = sorted({point.group for point in self.spawn_points})
        for owner in self.owners:
            group = owner.respawn.group
            if owner.respawn.place is RespawnPlace.SPAWN_POINT and group not in groups:
                yield (
                    "spawn_point",
                    f"none is in the group {group!r} of {owner.name}. {suggest(group, groups)}",
                )
