"""How falls are baked to actions."""

from dataclasses import dataclass

from .declare import Record, Unit, setting


@dataclass(frozen=True, kw_only=True)
class BakeSettings(Record):
    """The keys that a bake writes."""

    tolerance: float | None = setting(
        None,
        "Write a few Bezier keys that are easy to edit, and let no joint move farther than this from the "
        "live fall. At 0 or when not set, every frame gets a linear key",
        label="Reduce Keys",
        typical=0.01,
        min=0,
        max=1,
        soft_max=0.05,
        unit=Unit.METRES,
    )
