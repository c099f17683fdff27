import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator

from deadweight.core.errors import InputError
from deadweight.core.reference import documents
from deadweight.core.scenario import dump_scenario, parse_scenario
from tests.core.rules.strategies import scenarios, seeded

DOCS = Path(__file__).parents[2] / "docs"
VALIDATOR = Draft202012Validator(json.loads(documents()["scenario.schema.json"]))


@pytest.mark.parametrize("name", documents())
def test_the_generated_documents_are_current(name):
    current = (DOCS / name).read_text(encoding="utf-8") == documents()[name]
    assert current, "Run: python -m deadweight.core.reference docs"


def test_the_schema_is_valid_and_accepts_the_examples():
    Draft202012Validator.check_schema(VALIDATOR.schema)
    examples = list(DOCS.glob("examples/*.toml"))
    assert examples
    for path in examples:
        VALIDATOR.validate(tomllib.loads(path.read_text(encoding="utf-8")))


@seeded(10)
@given(scenarios())
def test_the_schema_accepts_what_the_writer_writes(scenario):
    VALIDATOR.validate(dump_scenario(scenario))


@pytest.mark.parametrize(
    "table",
    [
        {"version": 2},
        {"sede": 1},
        {"character": [{}]},
        {"character": [{"name": "A", "ragdoll": {"mass": 0}}]},
        {"character": [{"name": "A", "hitboxes": {"head": -1}}]},
        {"event": [{"type": "explosion", "amount": 1}]},
        {"event": [{"type": "explosion", "amount": 1, "frame": 1, "time": 0}]},
    ],
)
def test_the_schema_and_the_reader_refuse_alike(table):
    assert not VALIDATOR.is_valid(table)
    with pytest.raises(InputError):
        parse_scenario(table)
