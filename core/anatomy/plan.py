"""The records that describe a ragdoll, all in rig space (see `skeleton`)."""

from dataclasses import dataclass
from enum import Enum

from ..math.vectors import Array
from ..model import Shape


class JointKind(Enum):
    SPINE = "spine"
    NECK = "neck"
    SHOULDER = "shoulder"
    ELBOW = "elbow"
    WRIST = "wrist"
    HIP = "hip"
    KNEE = "knee"
    ANKLE = "ankle"
    TAIL = "tail"
    OTHER = "other"


@dataclass(frozen=True, eq=False)
class JointPlan:
    """How a body may rotate relative to its parent.

    Let F be the rotation of `frame`, and Q the child's rotation away from the rest pose while the parent
    stays at rest. The joint's angles are the Euler angles of `F.T @ Q @ neutral.T @ F = Rz @ Ry @ Rx`. X is
    twist along the child, Y is sideways, and Z is flexion.
    """

    kind: JointKind
    frame: Array  # (4, 4), rigid, fixed to the parent body, with its origin at the child bone's head
    neutral: Array  # (3, 3), turns the child about that origin from rest to where the angles are zero
    lower: tuple[float, float, float]  # radians
    upper: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class BodyPlan:
    bone: str
    part: str  # may be empty
    parent: int  # index into `RagdollPlan.bodies`, or -1
    shape: Shape
    frame: Array  # (4, 4), rigid: the centre of mass and the principal axes, Z being the longest
    points: Array  # (n, 3) in `frame`: a hull's vertices, or the corners of a primitive's bounding box
    mass: float  # kg
    joint: JointPlan | None


@dataclass(frozen=True)
class PropPlan:
    """A rigid object that the character holds, and that could be dropped."""

    name: str  # of the object
    bone: str
    body: int


@dataclass(frozen=True, eq=False)
class RagdollPlan:
    bodies: tuple[BodyPlan, ...]  # one tree, parents first
    carriers: tuple[int, ...]  # per bone of the skeleton: the body it moves with, or -1 to stay
    props: tuple[PropPlan, ...] = ()
    loose_bones: frozenset[int] = frozenset()  # their skin is in no body
