import pytest

from tests.godot.project import NoGodot, Project, find_godot


@pytest.fixture(scope="session")
def godot_program():
    """The path of Godot 4. Without one, the test is skipped."""
    try:
        return find_godot()
    except NoGodot as reason:
        pytest.skip(str(reason))


@pytest.fixture
def godot(godot_program, tmp_path):
    """An empty Godot project."""
    return Project(godot_program, tmp_path / "godot")
