"""Lets the animation take off a part of a falling character, by scaling its bone to nothing."""

import numpy as np

from ..dynamics.binding import SEVERED, RagdollBinding
from ..math.vectors import Array


def sever(binding: RagdollBinding, bones: Array, animated: Array) -> None:
    """Shrink the fallen `bones` that the animation scales to nothing on some of these frames, as it does.

    All other bones keep the scale that they had at the release, which is the one that the physics knows.
    """
    root = [binding.body_bones[0]]
    fallen, keyed = (np.abs(np.linalg.det(each[..., :3, :3])) for each in (bones, animated))
    is_gone = keyed < SEVERED * keyed[:, root]
    wanted, shown = keyed * fallen[:, root], fallen * keyed[:, root]
    shares = np.cbrt(np.divide(wanted, shown, out=np.ones_like(shown), where=wanted < shown)) * ~is_gone
    for bone in np.flatnonzero(is_gone.any(0)).tolist():
        top = bone
        while (parent := binding.bone_parents[top]) >= 0 and is_gone[:, parent].any():
            top = parent
        stump = bones[:, top, :3, 3]
        bones[:, bone, :3, 3] = stump + (bones[:, bone, :3, 3] - stump) * shares[:, [top]]
        bones[:, bone, :3, :3] *= shares[:, bone, None, None]
