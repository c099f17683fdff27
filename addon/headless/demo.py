"""The built-in scenario."""

import tomllib

from ...core.model import Scenario
from ...core.scenario import parse_scenario

DEMO = """\
# A guard walks into two shots. Edit this file, then: deadweight run scenario.toml --out mine --sheet
fps = 24
frames = [1, 120]

[[character]]
name = "Guard"  # With no file, the built-in mannequin.
action = "Walk"

[character.hitboxes]
head = 2.0

[character.attributes]
Shield = { max = 50, auto = "increase", delay = 2, rate = 10 }

[character.health]
shield = "Shield"

[character.ragdoll]
mass = 75

[character.performance]
name = "auto"

[character.behavior]
stagger = true
brace = true

[character.finishing]  # Relaxes the small parts, such as the toes, and shares out the bends.

[[event]]  # Takes the shield, and a little health.
frame = 15
type = "damage"
target = "Guard"
amount = 60
hitbox = "upper_arm.L"
direction = [0, 1, 0]

[[event]]
frame = 31
type = "damage"
target = "Guard"
amount = 120
hitbox = "chest"
direction = [0.2, 1, 0]
impulse = 90
"""


def demo_scenario() -> Scenario:
    return parse_scenario(tomllib.loads(DEMO))
