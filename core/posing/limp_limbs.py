"""Lets an arm or the head of an animated character hang, while the rest of it plays its animation.

For each stretch of frames in which a limb is weak, physics moves the limb while the other bodies are carried
along the animation. The limb meets the character's own body, but not the set.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ..dynamics.acting import Acting, Release, StrengthKeys
from ..dynamics.binding import RagdollBinding
from ..dynamics.job import SimInput, SimJob, on_frame
from ..dynamics.layout import per_joint, read_layout
from ..dynamics.scheduler import Scheduler
from ..math.transforms import blend, compose, from_angles, smoothstep, to_angles
from ..math.vectors import Array
from ..model.muscles import MuscleGroup
from ..model.ragdoll import Ragdoll
from .keyed import Animation
from .velocity import animated_state

HANGING = (MuscleGroup.NECK, MuscleGroup.LEFT_ARM, MuscleGroup.RIGHT_ARM)
FULLY_SIMULATED = 0.7  # Between this strength and 1, physics fades into the exact animation.
RECOVERY_TIME = 0.4  # s: the least that a limb takes to return to the animation


class LimpLimbs:
    """An `Animation` with weak limbs. The strengths have a value for each of the frames."""

    def __init__(
        self,
        name: str,
        binding: RagdollBinding,
        animation: Animation,
        scheduler: Scheduler,
        frames: range,
        strengths: Mapping[MuscleGroup, Array],
    ) -> None:
        self._name, self._binding, self._animation = name, binding, animation
        self._scheduler, self._frames = scheduler, frames
        layout = read_layout(binding.articulation(binding.rest), binding.rest_angles())
        values = per_joint(layout, {group: strengths[group] for group in HANGING}, len(frames))
        self._strengths = np.minimum(values, 1.0)
        for row in range(1, len(frames)):
            most = self._strengths[row - 1] + 1 / (RECOVERY_TIME * scheduler.fps)
            self._strengths[row] = np.minimum(self._strengths[row], most)
        self._solved: dict[range, Array] = {}

    @cached_property
    def spans(self) -> list[range]:
        """The stretches of weak frames, each with a frame of plain animation at both ends."""
        is_weak = (self._strengths < 1).any(1)
        edges = np.flatnonzero(np.diff(is_weak, prepend=False, append=False)).reshape(-1, 2)
        return [self._frames[max(start - 1, 0) : stop + 1] for start, stop in edges.tolist()]

    def __call__(self, frames: Sequence[int]) -> Array:
        bones = self._animation(frames).copy()
        for row, frame in enumerate(frames):
            if span := next((each for each in self.spans if frame in each), None):
                if span not in self._solved:
                    self._solved[span] = self._solve(span)
                bones[row] = self._solved[span][frame - span.start]
        return bones

    def _solve(self, span: range) -> Array:
        binding, scheduler, bones = self._binding, self._scheduler, self._animation(span)
        strengths = self._strengths[span.start - self._frames.start :][: len(span)]
        poses, ages = binding.poses(bones), scheduler.ages(span)
        state = animated_state(
            lambda near: binding.poses(self._animation(near)),
            span.start,
            scheduler.seconds(span.start),
            is_first=span.start == self._frames.start,
        )
        articulation = binding.articulation(bones[0], skinned=True).widen_limits(poses)
        carried = (0, *(np.flatnonzero((strengths == 1).all(0)) + 1).tolist())
        ones = np.ones(len(poses[0]))
        release = Release(
            state,
            None,
            Ragdoll(tipping=0.0, straighten=0.0, fade=0.0),
            ones,
            ones,
            binding.rest_angles(),
            self._name,
            # A muscle that plays an animation is strong, and would not sag until its strength is near 0.
            strengths=StrengthKeys(ages, strengths**2),
            acting=Acting(ages, poses, np.ones_like(strengths), np.inf, carried=carried, firmness=np.inf),
        )
        given = SimInput(articulation, state, release=release, name=self._name)
        job = SimJob((given,), (), scheduler.environment(span.start), len(span) - 1)
        track = scheduler.solver.simulate([job])[0].tracks[0]
        shares = smoothstep((1 - strengths) / (1 - FULLY_SIMULATED))
        return np.array(
            [
                self._with_angles(each, articulation.angles(on_frame(track, row)), shares[row])
                for row, each in enumerate(bones)
            ]
        )

    def _with_angles(self, bones: Array, angles: Array, shares: Array) -> Array:
        """The pose with each joint turned its share of the way to these angles."""
        binding = self._binding
        articulation, poses = binding.articulation(bones), binding.poses(bones)
        own, wanted = (
            compose(from_angles(each), np.zeros(3)) for each in (articulation.angles(poses), angles)
        )
        mixed = to_angles(blend(own, wanted, shares[:, None])[:, :3, :3])
        return binding.carried(bones, articulation.posed(poses[0], mixed))
