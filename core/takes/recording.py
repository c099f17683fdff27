"""A fall as the poses of the bones, in a form that an event can store.

It depends on nothing but the bones' names, so it outlasts edits of the hitboxes, the ragdoll and the solver.
"""

import base64
import io
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dynamics.binding import RagdollBinding
from ..math.transforms import inverted, rigid
from ..math.vectors import Array
from .continuing import Progression

TOGETHER = 1e-5  # Bones whose movements differ by less than this share one.


@dataclass(frozen=True, eq=False)
class Recording:
    bone_names: NDArray[np.str_]
    lead_in: Array  # (2, bones, 4, 4): the frame before the fall, and its first frame
    movements: Array  # (frames, groups, 4, 4): what takes a group of bones from the first frame to each
    groups: NDArray[np.int_]  # per bone
    progression: Progression

    @classmethod
    def of(cls, names: Sequence[str], before: Array, bones: Array, progression: Progression) -> "Recording":
        """`bones` has the poses from the fall's first frame on, and `before` the one before that."""
        unscaled = rigid(bones)
        movements = unscaled @ inverted(unscaled[0])
        groups, leaders = np.full(len(names), -1), list[int]()
        while (left := np.flatnonzero(groups < 0)).size:
            apart = np.abs(movements[:, left] - movements[:, left[:1]]).max((0, 2, 3))
            groups[[left[0], *left[apart < TOGETHER]]] = len(leaders)
            leaders.append(int(left[0]))
        return cls(np.array(names), np.array([before, bones[0]]), movements[:, leaders], groups, progression)

    def bones(self, binding: RagdollBinding) -> Array:
        """The poses of this skeleton, from the frame before the fall on.

        A bone that has been added since follows its parent.
        """
        recorded = np.concatenate([self.lead_in[:1], self.movements[:, self.groups] @ self.lead_in[1]])
        columns = self._columns(binding.bone_names)

        def poses_of(bone: int) -> Array:
            if columns[bone] >= 0:
                return recorded[:, columns[bone]]
            if (parent := binding.bone_parents[bone]) < 0:
                return np.broadcast_to(binding.rest[bone], recorded[:, 0].shape)
            return poses_of(parent) @ inverted(binding.rest[parent]) @ binding.rest[bone]

        return np.stack([poses_of(bone) for bone in range(len(columns))], axis=1)

    def fits(self, binding: RagdollBinding) -> bool:
        """False if it was recorded on another skeleton."""
        return self._columns(binding.bone_names)[binding.body_bones[0]] >= 0

    def _columns(self, names: Sequence[str]) -> list[int]:
        """Each bone's place in the recording, or -1. A renamed bone keeps its place among the others."""
        known = {name: index for index, name in enumerate(self.bone_names.tolist())}
        lost = known.keys() - set(names) if len(names) == len(known) else set()
        renamed = {known[name] for name in lost}
        return [known.get(name, index if index in renamed else -1) for index, name in enumerate(names)]

    def as_text(self) -> str:
        """A zip file of arrays in base 64."""
        arrays: dict[str, Any] = vars(self) | vars(self.progression)
        del arrays["progression"]
        arrays["movements"] = self.movements.astype(np.float32)
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, value in arrays.items():
                content = io.BytesIO()
                np.save(content, value)
                # With no date in it, one fall always gives the same text.
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)
        return base64.b64encode(stream.getvalue()).decode()


@lru_cache(maxsize=64)
def read_recording(text: str) -> Recording | None:
    """None where the text is empty or damaged."""
    try:
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as stored:
            progression = Progression(**{each.name: stored[each.name][()] for each in fields(Progression)})
            movements = stored["movements"].astype(float)
            return Recording(
                stored["bone_names"], stored["lead_in"], movements, stored["groups"], progression
            )
    except (ValueError, TypeError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        return None
