"""The kinds of clip that a game uses."""

from .declare import Choice, title


class ClipKind(Choice):
    DEATH = "death", "Falls and stays down"
    HIT_REACTION = "hit_reaction", "Flinches without taking a step"
    STAGGER = "stagger", "Takes steps along the hit and recovers"
    KNOCKDOWN = "knockdown", "Falls and survives"
    GET_UP = "get_up", "Stands up from where a knockdown ends"

    @property
    def label(self) -> str:
        """The word for it in a clip's name, such as `HitReaction`."""
        return title(self.value).replace(" ", "")

    @property
    def is_fall(self) -> bool:
        """Whether it ends lying at rest. The other kinds end standing."""
        return self in (ClipKind.DEATH, ClipKind.KNOCKDOWN)
