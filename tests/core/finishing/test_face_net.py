"""The face of a film rig, with more bones than one could turn by name."""

from types import SimpleNamespace

import numpy as np

from deadweight.core.anatomy import plan_ragdoll, read_anatomy
from deadweight.core.finishing.face import JAW_ANGLE, LID_ANGLE, find_face
from deadweight.core.finishing.figure import describe_figure
from deadweight.core.finishing.rig import FinishingRig
from tests.core.anatomy.skeletons import build
from tests.core.anatomy.test_loose_chains import BODY

# The name, the forward position and the height of each row of bones, and where it starts and ends sideways.
ROWS = {
    "lip_up": (0.1, 1.652, 0.001, 0.025),
    "lip_low": (0.1, 1.648, 0.001, 0.025),
    "chin": (0.095, 1.62, 0.001, 0.03),
    "brow": (0.095, 1.74, 0.01, 0.05),
    "lid_up": (0.09, 1.722, 0.015, 0.045),
    "lid_low": (0.09, 1.712, 0.015, 0.045),
}


def film_face():
    table = BODY + "".join(
        f"{name}_{k}.* head {x} {-y} {z} r=0.002 to={x + 0.004},{-y},{z}\n"
        for name, (y, z, start, stop) in ROWS.items()
        for k, x in enumerate(np.linspace(start, stop, 6))
    )
    skeleton = build(table)
    plan = plan_ragdoll(skeleton, read_anatomy(skeleton))
    body_bones = [skeleton.names.index(body.bone) for body in plan.bodies]
    binding = SimpleNamespace(
        bone_names=skeleton.names, rest=skeleton.rest, body_bones=body_bones, hitboxes=plan.bodies
    )
    return skeleton.names, find_face(
        FinishingRig(describe_figure(skeleton, plan), binding, skeleton.connected)
    )


def test_the_lips_part_in_the_middle_and_the_upper_lids_sink():
    names, face = film_face()

    def drop(warp, angle, name):
        drops = dict(zip(warp.bones, -angle * warp.shifts[:, 2], strict=True))
        return drops.get(names.index(name), 0)

    def opening(k):
        return drop(face.jaw_warp, JAW_ANGLE, f"lip_low_{k}.L") - drop(
            face.jaw_warp, JAW_ANGLE, f"lip_up_{k}.L"
        )

    assert opening(0) > 0.006 > opening(4) > opening(5)
    assert drop(face.jaw_warp, JAW_ANGLE, "chin_1.R") > 0.006
    assert drop(face.lid_warp, LID_ANGLE, "lid_up_2.R") > 0.004
    assert drop(face.lid_warp, LID_ANGLE, "lid_low_2.R") == drop(face.jaw_warp, JAW_ANGLE, "brow_2.L") == 0
