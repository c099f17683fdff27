"""How the rules scale, as ratios within one run: `python tests/benchmarks/rules.py`."""

import sys
import time

from deadweight.core.model import Attribute, Auto, Character, Damage, Health, Respawn, Scenario
from deadweight.core.rules import simulate

FPS = 24
FRAMES = 100_000
REPEATS = 7


def firefight(hits):
    """Ten shielded characters who respawn, and one hit every five frames."""
    attributes = {"Health": Attribute(), "Shield": Attribute(max=50, auto=Auto.INCREASE, delay=1, rate=10)}
    cast = [
        Character(
            name=f"Guard {number}", attributes=attributes, health=Health(shield="Shield"), respawn=Respawn()
        )
        for number in range(10)
    ]
    events = [Damage(frame=1 + 5 * index, target=cast[index % 10].name, amount=40) for index in range(hits)]
    return Scenario(fps=FPS, frames=(1, FRAMES), characters=tuple(cast), events=tuple(events))


def ratio(work, against):
    """Of the best processor times. The two take turns, so that a busy machine slows both."""
    best = {}
    for _ in range(REPEATS):
        for job in (work, against):
            start = time.process_time()
            job()
            best[job] = min(best.get(job, float("inf")), time.process_time() - start)
    return best[work] / best[against]


def main():
    small, large = firefight(2_000), firefight(20_000)
    history = simulate(large)

    def reading(frame):
        return lambda: [history.state("Guard 0", history.clock.time_at(frame)) for _ in range(5_000)]

    rows = [
        ("20,000 events against 2,000", ratio(lambda: simulate(large), lambda: simulate(small)), 12),
        ("Reading frame 100,000 against frame 10", ratio(reading(FRAMES), reading(10)), 2),
    ]
    for name, measured, target in rows:
        print(f"{name}: {measured:.2f}× (at most {target}×)")
    return int(any(measured > target for _, measured, target in rows))


if __name__ == "__main__":
    sys.exit(main())
