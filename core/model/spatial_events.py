"""Settings of shots, explosions, pickups and spawn points, whose effects depend on positions in the scene."""

from collections.abc import Iterator

from .declare import Choice, Record, Refers, Unit, Vector, setting
from .events import Event, Harm


class Axis(Choice):
    X = "x", "The object's X axis"
    Y = "y", "The object's Y axis"
    Z = "z", "The object's Z axis, along which a single arrow points"
    MINUS_X = "-x", "Against the object's X axis"
    MINUS_Y = "-y", "Against the object's Y axis"
    MINUS_Z = "-z", "Against the object's Z axis, the way a camera looks"


class SpawnShape(Choice):
    POINT = "point", "Exactly at the point"
    SPHERE = "sphere", "Anywhere within the radius"
    BOX = "box", "Anywhere within the box"


class Placed(Record):
    """Something at an object, or at a fixed position."""

    object: str = setting(
        "", "An object whose location is used instead of the position", refers=Refers.OBJECT
    )
    position: Vector = setting((0.0, 0.0, 0.0), "Where it is, in world space", unit=Unit.METRES)


class Shot(Event, Placed, Harm, type="shot"):
    """A ray that damages the first hitbox in its way, unless cover stops it."""

    direction: Vector = setting((0.0, 1.0, 0.0), "The direction of the shot, if no object is given")
    axis: Axis = setting(Axis.Z, "The object's axis that the shot travels along, if an object is given")
    impulse: float = setting(0.0, "The push along the ray", min=0, soft_max=500, unit=Unit.IMPULSE)
    range: float = setting(1000.0, "How far it reaches", positive=True, unit=Unit.METRES, advanced=True)
    attacker: str = setting("", "Who fires. The ray passes through a character of this name")

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if not self.object and not any(self.direction):
            yield "direction", "is zero. Set one such as [0, 1, 0], or name an object that aims the shot."


class Explosion(Event, Placed, Harm, type="explosion"):
    """Area damage and a push, which both fall off linearly to the radius."""

    radius: float = setting(
        5.0,
        "The distance at which the damage and the push reach zero",
        positive=True,
        soft_max=50,
        unit=Unit.METRES,
    )
    impulse: float = setting(0.0, "The push at the centre", min=0, soft_max=2000, unit=Unit.IMPULSE)
    line_of_sight: bool = setting(False, "Do not affect characters and props that are behind cover")
    attacker: str = setting("", "The attacker's name, which is written to the log", advanced=True)


class Pickup(Placed):
    """Heals whoever touches it, and disappears."""

    amount: float = setting(25.0, "The most that is restored", min=0)
    radius: float = setting(0.3, "How near a hitbox must come", positive=True, soft_max=5, unit=Unit.METRES)
    always: bool = setting(False, "It is picked up even if it would heal nothing", label="Always Taken")


class SpawnPoint(Placed):
    """A place to respawn at."""

    group: str = setting("", "Characters and props respawn only at points of their own group")
    shape: SpawnShape = setting(SpawnShape.POINT, "The region around it")
    radius: float = setting(1.0, "The radius of a sphere", min=0, unit=Unit.METRES)
    size: Vector = setting(
        (2.0, 2.0, 0.0), "The edges of a box, along its object's axes", min=0, unit=Unit.METRES
    )
    heading: float = setting(
        0.0, "The rotation about Z from facing -Y. It is added to the object's rotation", unit=Unit.DEGREES
    )
    random_facing: bool = setting(False, "Face in a random direction")
    ground_snap: bool = setting(False, "Move down or up to the ground")
    clearance: float = setting(
        0.5,
        "The point is occupied while another character or prop is nearer than this",
        min=0,
        unit=Unit.METRES,
        advanced=True,
    )
