"""Getting up with no clip."""

from .generic import alignment, is_face_up
from .plan import GetUpInputs, plan_get_up
from .turning import turning_time

__all__ = ["GetUpInputs", "alignment", "is_face_up", "plan_get_up", "turning_time"]
