"""What a get-up is made from, and the choice between its kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...dynamics.articulation import MotionState
from ...dynamics.binding import RagdollBinding
from ...dynamics.layout import read_layout
from ...dynamics.terrain import Terrain
from ...math.transforms import compose, moved, smoothstep
from ...math.vectors import LEVEL, UP, Array, diameter
from ...model.ragdoll import Facing, Ragdoll
from .curves import through
from .figure import Figure
from .fit import SHARES
from .generic import Rise
from .ground import GroundMap, nearby
from .humanoid import plan_humanoid
from .kinematics import BodyMotion, BodyTree, bones_of, outline
from .standing import RejoinedAnimation
from .turning import turned_back

HUMAN_HEIGHT = 1.8  # m
MEETS = 0.8  # the share of the time at which the generic rise meets an animation that travels


@dataclass(frozen=True, eq=False)
class GetUpInputs:
    binding: RagdollBinding
    lying: Array  # the bones on the first frame
    animation: Array  # the bones as the artist animated them, from that frame to the one on which it stands
    suggested: Array  # moves the animation to where the body lies, facing its way
    earlier: Array | None  # what moved the animation before the fall
    terrain: Callable[[], Terrain]
    ragdoll: Ragdoll
    start: MotionState  # the bodies on the first frame, which may still be moving
    is_up: bool = False  # a clip has brought it to its feet, and it only has to turn

    @cached_property
    def size(self) -> float:
        """Compared with a person."""
        rest = self.binding.articulation(self.lying)
        poses = rest.posed(np.eye(4), self.binding.rest_angles())
        return max(diameter(moved(poses[:, None], rest.points).reshape(-1, 3)), 1e-3) / HUMAN_HEIGHT

    @cached_property
    def surroundings(self) -> Terrain:
        return nearby(self.terrain(), self.start.poses[0, :3, 3], self.size)

    @property
    def before(self) -> Array:
        return np.eye(4) if self.earlier is None else self.earlier

    @property
    def old_direction(self) -> Array | None:
        """The animation's rotation before the fall, if it is to keep that."""
        return self.before[:3, :3] if self.ragdoll.get_up_facing is Facing.AS_BEFORE else None

    def key(self) -> object:
        """The artist's inputs, by which a saved get-up is found again."""
        articulation = self.binding.articulation(self.lying)
        return (
            "get up",
            (self.start, self.binding.poses(self.animation), self.ragdoll.get_up_time, self.is_up),
            (articulation.points, articulation.masses / articulation.masses.sum()),
            [(joint.lower, joint.upper) for joint in articulation.joints],
            (self.suggested, self.before[2:3, 3], self.old_direction),
            self.surroundings.triangles,
        )


def plan_get_up(given: GetUpInputs, version: int) -> list[Array]:
    """What moves the animation afterwards, and the bones on each frame until then."""
    if version == 1:
        return [given.suggested, _generic_bones(given, given.suggested)]
    binding, standing = given.binding, given.animation[-1]
    down, up = (binding.articulation(bones, skinned=True) for bones in (given.lying, standing))
    ground = GroundMap(given.surroundings, moved(given.start.poses[:, None], outline(down)), given.size)
    stance = RejoinedAnimation(
        binding.poses(given.animation), outline(up), given.size, float(given.before[2, 3])
    )
    layout = read_layout(up, binding.rest_angles()) if up.joints else None
    tree = BodyTree(down, up, np.linspace(0, 1, len(given.animation)))
    if layout and layout.is_humanoid:
        figure = Figure(BodyTree(down, up, SHARES), layout, down.masses, stance.poses[-1, :, :3, :3])
        seconds = given.ragdoll.get_up_time
        placement, motion = plan_humanoid(figure, ground, given.start, stance, seconds, given.old_direction)
    else:
        placement, motion = _plan_generic(given, tree, ground, stance)
    return [placement, bones_of(binding, tree, motion, given.lying, placement @ standing)[:-1]]


def _generic_bones(given: GetUpInputs, placement: Array) -> Array:
    placed, lead = placement @ given.animation, len(given.animation) - 1
    rise = Rise(given.binding, given.lying, placed[round(MEETS * lead)])
    return np.array([rise.bones(row / lead, placed[row]) for row in range(lead)])


def _plan_generic(
    given: GetUpInputs, tree: BodyTree, ground: GroundMap, stance: RejoinedAnimation
) -> tuple[Array, BodyMotion]:
    """The generic rise, lifted on to the ground. To go on in its old direction it pivots as it comes up."""
    shares: Array = np.linspace(0, 1, len(given.animation))
    risen = given.suggested
    if given.is_up:
        turning = smoothstep(shares)
        rows = zip(risen @ given.animation, smoothstep(3 * shares), strict=True)
        bones = np.array([given.binding.blend(given.lying, animated, share) for animated, share in rows])
    else:
        turning = smoothstep(2 * shares - 1)
        bones = np.concatenate([_generic_bones(given, risen), risen @ given.animation[-1:]])
    poses = given.binding.poses(bones)
    level = compose(risen[:3, :3], risen[:3, 3] * LEVEL)
    if given.old_direction is not None:
        turns = turned_back(risen, given.old_direction, poses[-1, 0, :3, 3], turning)
        poses, level = turns[:, None] @ poses, turns[-1] @ level
    placement = stance.placed(ground, level)
    arrival = (placement @ stance.poses[-1, 0] - poses[-1, 0])[:3, 3]
    motion = BodyMotion(poses[:, 0, :3, 3] + smoothstep(shares)[:, None] * arrival, poses[..., :3, :3])
    points = tree.points(motion)
    lifts = (ground.under(points)[0] - points[..., 2]).max((1, 2))
    lifts -= lifts[0] * smoothstep(1 - 4 * shares) + lifts[-1] * smoothstep(4 * shares - 3)
    # A foot that passes over the edge of a stair must not jolt the whole body.
    coarse = np.linspace(0, 1, 13)
    eased = through(coarse, np.interp(coarse, shares, lifts), shares)
    return placement, BodyMotion(motion.pelvis + UP * eased[:, None], motion.rotations)
