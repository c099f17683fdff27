"""Turns a living character's performances into keys for its bones, which end in its animation."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..body.blending import eased_from, eased_into
from ..body.figure import RagdollFigure
from ..digest import Memo, digest
from ..dynamics.articulation import MotionState
from ..dynamics.binding import RagdollBinding
from ..dynamics.layout import read_layout
from ..dynamics.terrain import Terrain
from ..math.curves import smoothed
from ..math.transforms import (
    about,
    compose,
    moved,
    smoothstep,
    translation,
    transposed,
    turned,
    turned_about_z,
    yaw_of,
)
from ..math.vectors import LEVEL, UP, Array
from ..performance import get_up, reactions
from ..performance.performer import Performer
from ..performance.record import Performance
from ..performance.steps import still_felt

Animation = Callable[[Sequence[int]], Array]
"""Gives the bones in the world, (frames, bones, 4, 4), on those frames."""

FREE_TURN = math.radians(3)
SAME_LEVEL = 0.03  # m: a smaller difference in the ground's height is only the body's own unevenness

_risen = Memo[tuple[Performance, Array]](64)


@dataclass(frozen=True, eq=False)
class KeyedPiece:
    bones: Array  # for each frame, until the animation goes on
    placement: Array | None  # what moves the animation then


def alignment(moving: Array, fixed: Array, rise: float = 0.0) -> Array:
    """The placement on level ground that takes one pelvis to where another is, facing its way."""
    turn = turned_about_z(yaw_of(fixed[:3, :3] @ moving[:3, :3].T))
    return compose(turn, (fixed[:3, 3] - turn @ moving[:3, 3]) * LEVEL + rise * UP)


class Survivor:
    """A character on one frame, from which it performs something and returns to its animation."""

    def __init__(
        self,
        binding: RagdollBinding,
        frame: int,
        bones: Array,
        state: MotionState,
        animation: Animation,
        placement: Array | None,
        terrain: Terrain,
        fps: float,
        library: Sequence[Performance] = (),
    ) -> None:
        """`placement` is what moved the animation until now. The `library` has the artist's own clips."""
        self._library = library
        self._binding, self._frame, self._bones, self._fps = binding, frame, bones, fps
        self._animation, self._placement, self._terrain = animation, placement, terrain
        self._home = np.eye(4) if placement is None else placement
        self._articulation = articulation = binding.articulation(bones, skinned=True)
        layout = read_layout(articulation, binding.rest_angles()) if articulation.joints else None
        self._performer = (
            Performer(articulation, layout, state, terrain) if layout and layout.is_humanoid else None
        )

    def _frames(self, seconds: float) -> int:
        return max(round(seconds * self._fps), 2)

    def _animated(self, first: int, count: int, placement: Array) -> Array:
        """The bones on so many frames, the first of which is counted from this one."""
        return placement @ self._animation(range(self._frame + first, self._frame + first + count))

    def _as_performance(self, bones: Array) -> Performance:
        assert self._performer
        figure = self._performer.figure
        return Performance.of("", figure, *figure.read(self._binding.poses(bones)), self._fps)

    def _worn(self, performance: Performance, bones: Array) -> Array:
        """The bones, with their bodies as the performance has them.

        Those with no body keep their own motion.
        """
        figure, poses = performance.figure, self._binding.poses(bones)
        assert isinstance(figure, RagdollFigure)
        turns, own = performance.turns @ transposed(figure.read(poses)[1]), moved(poses, figure.pivots)
        joints = turned(turns[:, figure.parents], own - own[:, figure.parents])
        joints[:, 0] = performance.hips
        for body, parent in enumerate(figure.parents[1:], 1):
            joints[:, body] += joints[:, parent]
        changes = np.concatenate(
            [compose(turns, joints - turned(turns, own)), translation(0 * own[:, :1])], axis=1
        )
        return changes[:, self._binding.carriers] @ bones

    def _from_here(self, bones: Array, samples: float) -> Array:
        return eased_from(self._binding.tree, self._bones[None], bones, samples)

    def stumble(
        self, kick: Array, others: Array, seed: str, *, returns: bool, in_place: bool = False
    ) -> KeyedPiece | None:
        """None for a body that cannot step. To stay `in_place`, it needs a clip of the artist's that does."""
        if self._performer is None:
            return None
        chance, pace = random.Random(seed), self._performer.figure.pace
        clip = reactions.suited_clip(self._performer, self._library, kick, seed, in_place=in_place)
        if in_place and clip is None:
            return None
        seconds = max(reactions.longest_stumble(pace), clip.duration * pace if clip else 0.0)
        animated = self._animated(0, self._frames(seconds) + 1, self._home)
        animation = self._as_performance(animated)
        kick = still_felt(
            kick, self._performer.velocity - (animation.hips[1] - animation.hips[0]) * animation.rate
        )
        steps = reactions.react(self._performer, animation, clip) if clip else None
        if not (steps or in_place):
            steps = reactions.stumble(self._performer, animation, kick, others, chance)
        if steps is None:
            return None
        end = len(steps.hips) - 1
        shift = steps.hips[end] - animation.hips[end]
        shift[2] *= abs(shift[2]) > 0.1 * SAME_LEVEL
        shifted = (
            translation(shift * smoothstep(np.linspace(0, 1, end + 1))[:, None])[:, None]
            @ animated[: end + 1]
        )
        bones = self._joined(self._worn(steps, self._from_here(shifted, 0.3 * pace * self._fps)), shifted)
        placement, pause = translation(shift) @ self._home, self._frames(reactions.RECOVERY * pace)
        if not returns or np.abs(shift).max() < SAME_LEVEL:
            return KeyedPiece(bones, placement)
        soon = self._as_performance(self._animated(end + pause, self._frames(1.0), self._home))
        animated = self._animated(
            end + pause, self._frames(reactions.returning_time(soon, shift)) + 1, self._home
        )
        hurdles = reactions.hurdles_among(self._performer, others)[0]
        back = reactions.way_back(self._as_performance(animated), shift, self._terrain, hurdles, chance)
        returning = self._joined(self._worn(back, animated), animated)
        return KeyedPiece(
            np.concatenate([bones, self._animated(end, pause, placement), returning]), self._placement
        )

    def _joined(self, bones: Array, animated: Array) -> Array:
        """Without the last frame, on which the animation goes on exactly as these end."""
        return eased_into(self._binding.tree, bones, animated[-1:], min(0.25 * self._fps, len(bones) - 1))[
            :-1
        ]

    def get_up(self, seconds: float, others: Array, *, turns_back: bool) -> KeyedPiece:
        """With `turns_back` it goes on in the direction that it had before the fall.

        One of the artist's clips takes its own time, and not the `seconds`. A humanoid keeps clear of the
        points on `others`.
        """
        count, performer = self._frames(seconds), self._performer
        if performer is None:
            return self._creature_rise(count, turns_back=turns_back)
        animation = self._as_performance(self._animated(0, count + 1, self._home))
        chosen, turning = get_up.opening(performer, animation, self._library), 0
        if chosen.performance.traits.is_captured:
            count = self._frames(chosen.performance.duration * performer.figure.pace)
            animation = self._as_performance(self._animated(0, count + 1, self._home))
        turn = yaw_of(animation.turns[-1, 0] @ turned_about_z(-chosen.yaw))
        if turns_back and abs(turn) > FREE_TURN:
            turning = min(self._frames(get_up.turning_time(turn)), count // 3)
            count += turning * chosen.performance.traits.is_captured
        animated = self._animated(0, count - turning + 1, self._home)
        inputs = performer, chosen, (count - turning) / self._fps, self._as_performance(animated), others
        rising, placement = _risen.get(digest(inputs), lambda: get_up.rise(*inputs))
        placement = placement.copy()
        placement[2, 3] *= abs(placement[2, 3]) > SAME_LEVEL
        rising = rising.sampled(np.linspace(0, rising.duration, len(animated)), self._fps)
        bones = self._worn(rising, self._from_here(placement @ animated, 0.6 * len(animated)))
        keys = KeyedPiece(self._joined(bones, placement @ animated), placement @ self._home)
        return self._turned_back(keys, turning) if turns_back else keys

    def turn_back(self, placement: Array) -> KeyedPiece:
        """For a body that is on its feet, with its animation at this placement."""
        turn = yaw_of(self._home[:3, :3] @ placement[:3, :3].T)
        keys = self._turned_back(
            KeyedPiece(self._bones[None][:0], placement), self._frames(get_up.turning_time(turn))
        )
        return KeyedPiece(self._from_here(keys.bones, 0.25 * self._fps), keys.placement)

    def _turned_back(self, keys: KeyedPiece, count: int) -> KeyedPiece:
        """A humanoid turns by steps, and any other body pivots."""
        assert keys.placement is not None
        animated = self._animated(len(keys.bones), count + 1, keys.placement)
        turn = yaw_of(self._home[:3, :3] @ keys.placement[:3, :3].T)
        pivot = self._binding.poses(animated[-1])[0, :3, 3]
        if self._performer:
            base = self._as_performance(animated)
            pivot = base.hips[-1]
        yaws = turned_about_z(turn * smoothstep(np.linspace(0, 1, count + 1) if count else np.ones(1)))
        pivots = about(yaws, pivot)
        bones = pivots[:, None] @ animated
        if self._performer and count > 1:
            steps = reactions.turn_on_the_spot(base, turn, self._terrain, random.Random(self._frame))
            bones = np.concatenate([self._joined(self._worn(steps, bones), bones), bones[-1:]])
        return KeyedPiece(np.concatenate([keys.bones, bones[:-1]]), pivots[-1] @ keys.placement)

    def _creature_rise(self, count: int, *, turns_back: bool) -> KeyedPiece:
        binding, articulation, lying = self._binding, self._articulation, self._binding.poses(self._bones)
        turning = count // 3 * turns_back
        animated = self._animated(0, count - turning + 1, self._home)
        # The animation may travel meanwhile. It is met where it is as the body leaves its crouch.
        placement = alignment(binding.poses(animated[round(0.8 * (len(animated) - 1))])[0], lying[0])
        level, standing = articulation.lowest(lying), binding.articulation(animated[-1], skinned=True)
        stride = binding.poses(placement @ animated[-max(len(animated) // 4, 1) :])
        rise = float(get_up.lifts(standing, stride, self._terrain, level).max())
        placement[2, 3] = rise * (abs(rise) > 2 * SAME_LEVEL)
        animated = placement @ animated
        poses = get_up.creature_rise(articulation, lying, binding.poses(animated[-1]), len(animated))
        bones = eased_into(binding.tree, binding.carried(self._bones, poses), animated[-2:], 0.5 * len(poses))
        shares: Array = np.linspace(0, 1, len(poses))
        lifts = smoothed(
            get_up.lifts(articulation, binding.poses(bones), self._terrain, level), 0.06 * len(poses)
        )
        lifts -= lifts[0] * smoothstep(1 - 4 * shares) + lifts[-1] * smoothstep(4 * shares - 3)
        keys = KeyedPiece((translation(UP * lifts[:, None])[:, None] @ bones)[:-1], placement @ self._home)
        return self._turned_back(keys, turning) if turns_back else keys
