"""Reads a skeleton and plans its bodies, masses and joints."""

from .parts import HUMANOID_PARTS, BodyKind, mirror_part, resolve_part
from .plan import BodyPlan, JointKind, JointPlan, PropPlan, RagdollPlan
from .planner import plan_ragdoll
from .reading import read_anatomy
from .skeleton import Attachment, Skeleton, Skin

__all__ = [
    "HUMANOID_PARTS",
    "Attachment",
    "BodyKind",
    "BodyPlan",
    "JointKind",
    "JointPlan",
    "PropPlan",
    "RagdollPlan",
    "Skeleton",
    "Skin",
    "mirror_part",
    "plan_ragdoll",
    "read_anatomy",
    "resolve_part",
]
