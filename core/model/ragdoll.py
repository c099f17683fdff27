"""Settings of a ragdoll and of its hitboxes."""

from typing import ClassVar

from .declare import Choice, Record, Refers, Unit, setting


class Shape(Choice):
    HULL = "hull", "The convex hull of the skin around the bone"
    CAPSULE = "capsule", "A capsule fitted to the skin"
    BOX = "box", "A box fitted to the skin"
    SPHERE = "sphere", "A sphere fitted to the skin"


class Preset(Choice):
    NATURAL = "natural", "The legs give way one after the other, and the trunk follows"
    LIMP = "limp", "Every muscle lets go at once"
    BUCKLE = "buckle", "Sinks to the knees with the trunk upright, then falls over"
    STIFF = "stiff", "Holds its pose and topples like a plank"
    BLOWN_BACK = "blown_back", "Is thrown off its feet along the hit, with arms and legs trailing"
    SLUMP = "slump", "Sinks slowly, and stays where a chair, a table, a wall or a railing supports it"


class Quality(Choice):
    SAFE = "safe", "Takes smaller steps the faster a body moves, so that it passes through no thin wall"
    FAST = "fast", "Takes half as many steps whatever the speed; a fast body may pass through a thin wall"


class Recovery(Choice):
    IN_PLACE = "in_place", "Gets up where the body lies, and the animation goes on from there"
    SNAP_BACK = "snap_back", "Jumps back to where the animation is"


class Facing(Choice):
    AS_RISEN = "as_risen", "Goes on in the direction that it faces as it rises"
    AS_BEFORE = "as_before", "Turns as it comes up, and goes on in the direction that it had before the fall"


class Hitbox(Record):
    """A bone that can be hit, and that becomes one body of the ragdoll."""

    shorthand: ClassVar[str] = "multiplier"

    multiplier: float = setting(1.0, "Scales the damage of a directed hit on this part", min=0, soft_max=10)
    part: str = setting("", "The body part that this bone is, such as head or thigh.L")
    shape: Shape = setting(Shape.HULL, "The collision shape")
    tone: float = setting(
        1.0, "Scales the strength of the muscle that moves this part", min=0, soft_max=4, advanced=True
    )
    fade: float = setting(1.0, "Scales how long this part's muscle lasts", min=0, soft_max=4, advanced=True)


class Ragdoll(Record):
    """How the body falls."""

    mass: float | None = setting(
        None,
        "Mass of the whole body. When not set, it comes from the body's volume as it falls",
        typical=75.0,
        positive=True,
        soft_max=1000,
        unit=Unit.KILOGRAMS,
    )
    start_delay: float = setting(
        0.0, "How long the animation goes on after death", min=0, soft_max=10, unit=Unit.SECONDS
    )
    preset: Preset = setting(Preset.NATURAL, "What the muscles do as the body falls")
    tone: float = setting(1.0, "Scales the strength of every muscle. 0 is limp", min=0, soft_max=4)
    fade: float | None = setting(
        None,
        "How long the muscles take to let go. When not set, the preset decides",
        typical=1.0,
        min=0,
        soft_max=10,
        unit=Unit.SECONDS,
    )
    tipping: float = setting(
        1.0,
        "Scales the helping force that tips over a body left standing or sitting on open ground",
        min=0,
        soft_max=2,
        advanced=True,
    )
    straighten: float = setting(
        1.0,
        "Scales the pull that eases the legs and back out straight on open ground",
        min=0,
        soft_max=2,
        advanced=True,
    )
    balance: float = setting(
        1.0,
        "Scales the helping forces that keep a body up while it staggers, clutches or sinks to its knees",
        min=0,
        max=1,
        advanced=True,
    )
    flinch: float = setting(
        1.0, "Scales how far a hit that does not kill moves the body. 0 turns it off", min=0, soft_max=4
    )
    drop: tuple[str, ...] = setting(
        (), "Held objects that leave the hand in death", refers=Refers.OBJECT, advanced=True
    )
    recovery: Recovery = setting(Recovery.IN_PLACE, "How a knockdown or a revive ends", advanced=True)
    get_up_time: float = setting(
        2.2,
        "How long getting up takes without a clip",
        positive=True,
        soft_max=10,
        unit=Unit.SECONDS,
        advanced=True,
    )
    get_up_facing: Facing = setting(
        Facing.AS_RISEN, "Which way the animation goes on after getting up", label="Facing", advanced=True
    )
    get_up_face_up: str = setting(
        "", "The action for getting up from the back", label="From Back", refers=Refers.ACTION, advanced=True
    )
    get_up_face_down: str = setting(
        "",
        "The action for getting up from the front",
        label="From Front",
        refers=Refers.ACTION,
        advanced=True,
    )
    layer: int = setting(1, "The collision layer while it is a ragdoll", min=1, max=20, advanced=True)
    animated_layer: int = setting(
        0,
        "The collision layer while it is animated. At 0 it collides with nothing",
        min=0,
        max=20,
        advanced=True,
    )
    quality: Quality = setting(
        Quality.SAFE,
        "Whether to favour speed, or keeping fast bodies from passing through walls",
        advanced=True,
    )
