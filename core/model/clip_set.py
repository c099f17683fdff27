"""A clip set: the named reactions that a game needs, all from one start pose."""

from .declare import Choice, Record, Refers, setting, title

MOST_DRAWS = 20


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


class HitSide(Choice):
    FRONT = "front", "The hit comes from in front of the character, and pushes it backwards"
    BACK = "back", "The hit comes from behind the character"
    LEFT = "left", "The hit comes from the character's own left"
    RIGHT = "right", "The hit comes from the character's own right"


class ClipSet(Record):
    """A clip for each kind, direction and body part, all from one start pose."""

    kind: tuple[ClipKind, ...] = setting((), "The kinds of clip to make. When empty, all five", label="Kinds")
    direction: tuple[HitSide, ...] = setting(
        (), "The sides that the hits come from. When empty, all four", label="Directions"
    )
    hitbox: tuple[str, ...] = setting(
        (),
        "The parts or bones to hit. When empty, the chest, and for deaths and hit reactions also the head "
        "and the thighs",
        label="Parts",
        refers=Refers.HITBOX,
    )
    action: str = setting(
        "",
        "The name of the action that has the start pose. When empty, the character's own animation",
        label="Start Action",
    )
    frame: int | None = setting(
        None,
        "The frame that has the start pose. When not set, the first of the action or of the shot",
        label="Start Frame",
        typical=1,
        min=-1_000_000,
        max=1_000_000,
    )
    strength: float = setting(
        1.0, "Scales every hit. At 1 the hits suit the character's mass and size", min=0.1, max=10, soft_max=3
    )
    draws: int = setting(
        3, "How many times a flagged clip is tried in all, before the best is kept", min=1, max=MOST_DRAWS
    )
    target: str = setting(
        "",
        "The character to make clips of. When empty, the selected one, or else the only one",
        advanced=True,
    )
