"""Shares out the performances among the deaths of a clip set, so that they differ."""

from collections import Counter
from collections.abc import Mapping, Sequence

REPEAT = 2.5  # the cost of each earlier use: just under that of a performance for another wound


def cast(costs: Sequence[Mapping[str, float]]) -> list[tuple[str, ...]]:
    """`costs` says for each hit how badly each possible performance suits it.

    Return for each hit its performance, and then a spare one in case that fails. The hit that would lose
    most by missing its best performance chooses first.
    """
    uses, chosen = Counter[str](), dict[int, str]()

    def ranked(hit: int) -> list[tuple[float, str]]:
        return sorted((cost + REPEAT * uses[name], name) for name, cost in costs[hit].items())

    def regret(hit: int) -> float:
        best, *others = ranked(hit)
        return others[0][0] - best[0] if others else 0.0

    while waiting := [hit for hit, each in enumerate(costs) if each and hit not in chosen]:
        hit = max(waiting, key=regret)
        chosen[hit] = ranked(hit)[0][1]
        uses[chosen[hit]] += 1
    found: list[tuple[str, ...]] = []
    for hit in range(len(costs)):
        spare = [name for _, name in ranked(hit) if name != chosen[hit]][:1]
        uses.update(spare)
        found.append((chosen[hit], *spare) if hit in chosen else ())
    return found
