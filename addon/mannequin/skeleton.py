"""Where the mannequin's joints are at rest, in metres. It faces -Y, so its left is +X."""

from dataclasses import dataclass

from mathutils import Vector

Point = tuple[float, float, float]

SIDES = {"L": 1.0, "R": -1.0}
FORWARD: Point = (0, -1, 0)
UP: Point = (0, 0, 1)

# The left side. Knees and elbows are a little bent, which shows the way they hinge.
HIP: Point = (0.092, 0, 0.94)
KNEE: Point = (0.092, -0.014, 0.51)
ANKLE: Point = (0.092, 0, 0.078)
BALL: Point = (0.092, -0.135, 0.022)
TOE_TIP: Point = (0.092, -0.2, 0.022)
SHOULDER: Point = (0.185, 0.005, 1.45)
ELBOW: Point = (0.357, 0.022, 1.205)
WRIST: Point = (0.507, -0.015, 0.99)
FINGERTIP: Point = (0.615, -0.042, 0.836)

# The back of the sole is round, so that it rolls on the floor.
HEEL_RADIUS = 0.035
HEEL_Y = 0.03


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None
    head: Point
    tail: Point
    z_axis: Point = FORWARD

    @property
    def direction(self) -> Vector:
        return (Vector(self.tail) - Vector(self.head)).normalized()


def _limbs(side: str) -> list[Bone]:
    def bone(name: str, parent: str, head: Point, tail: Point, z_axis: Point = FORWARD) -> Bone:
        sign = SIDES[side]
        return Bone(
            f"{name}.{side}", parent, (sign * head[0], *head[1:]), (sign * tail[0], *tail[1:]), z_axis
        )

    return [
        bone("clavicle", "chest", (0.025, -0.01, 1.46), SHOULDER),
        bone("upper_arm", f"clavicle.{side}", SHOULDER, ELBOW),
        bone("forearm", f"upper_arm.{side}", ELBOW, WRIST),
        bone("hand", f"forearm.{side}", WRIST, FINGERTIP),
        bone("thigh", "pelvis", HIP, KNEE),
        bone("shin", f"thigh.{side}", KNEE, ANKLE),
        bone("foot", f"shin.{side}", ANKLE, BALL, UP),
        bone("toe", f"foot.{side}", BALL, TOE_TIP, UP),
    ]


# Parents come before their children.
BONES = {
    bone.name: bone
    for bone in (
        Bone("root", None, (0, 0, 0), (0, 0.3, 0), UP),
        Bone("pelvis", "root", (0, 0, 0.97), (0, 0, 1.08)),
        Bone("spine", "pelvis", (0, 0, 1.08), (0, 0, 1.23)),
        Bone("chest", "spine", (0, 0, 1.23), (0, 0.012, 1.51)),
        Bone("neck", "chest", (0, 0.012, 1.51), (0, 0, 1.61)),
        Bone("head", "neck", (0, 0, 1.61), (0, 0, 1.8)),
        *_limbs("L"),
        *_limbs("R"),
    )
}
