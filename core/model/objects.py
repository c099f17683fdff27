"""Plain objects that a scenario adds to its scene."""

from collections.abc import Iterator
from pathlib import Path

from .declare import REQUIRED, Choice, Record, Refers, Unit, Vector, setting


class ObjectShape(Choice):
    BOX = "box", "A box"
    SPHERE = "sphere", "A ball"
    EMPTY = "empty", "A marker that does not render, such as a muzzle"
    CAMERA = "camera", "A camera. The first becomes the scene's"


class SceneObject(Record):
    """An object without health. If it is only the original for debris or a hit effect, it is hidden."""

    name: str = setting(REQUIRED, "The name that other keys use for it")
    shape: ObjectShape = setting(ObjectShape.BOX, "The kind of object")
    file: Path | None = setting(None, "A glb, gltf, fbx or blend file to import in place of the shape")
    size: Vector = setting((0.6, 0.6, 0.6), "The extent of a box or ball", positive=True, unit=Unit.METRES)
    location: Vector = setting(
        (0.0, 0.0, 0.0), "Where its centre is, from the parent's origin or the bone's head", unit=Unit.METRES
    )
    rotation: Vector = setting((0.0, 0.0, 0.0), "Its rotation about X, Y and Z", unit=Unit.DEGREES)
    aim: Vector | None = setting(
        None,
        "A point to aim its Z axis, or a camera's view, at. This replaces the rotation",
        unit=Unit.METRES,
    )
    parent: str = setting(
        "", "The object or character to parent it to, as posed on the first frame", refers=Refers.OBJECT
    )
    bone: str = setting("", "The body part or bone of the parent that carries it")
    mass: float | None = setting(
        None,
        "Makes it a rigid body that stops shots. At 0 it is fixed. When not set, it has no physics",
        min=0,
        unit=Unit.KILOGRAMS,
    )
    velocity: Vector = setting(
        (0.0, 0.0, 0.0),
        "It is keyed to move so from the first frame, and is as slippery as a car. "
        "With a mass above 0, it is thrown so instead",
        unit=Unit.METRES_PER_SECOND,
    )
    pieces: int = setting(1, "Cuts a box into this many along each edge, as debris", min=1, max=5)
    color: Vector = setting((0.5, 0.5, 0.5), "The red, green and blue of a box or ball", min=0, max=1)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.bone and not self.parent:
            yield "bone", "needs a parent. Name the character that has the bone."
        if self.pieces > 1 and (self.file or self.shape is not ObjectShape.BOX):
            yield "pieces", "can only cut a box. Leave it out."
        if self.mass is not None and not self.file and self.shape in (ObjectShape.EMPTY, ObjectShape.CAMERA):
            yield "mass", "needs a mesh. Leave it out, or choose a box or a sphere."
        if self.mass and self.parent:
            yield "mass", "must be 0 for an object that is carried. Set 0, or leave the parent out."
