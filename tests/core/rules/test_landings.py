import pytest

from deadweight.core.rules.landings import find_landings


def free_fall(height, fps):
    return [max(height - 9.81 / 2 * (frame / fps) ** 2, 0) for frame in range(3 * fps)]


@pytest.mark.parametrize("fps", [12, 24, 60])
def test_a_free_fall_ends_on_the_first_frame_on_the_ground_with_its_whole_height(fps):
    heights = [3.0] * 5 + free_fall(3, fps)
    assert list(find_landings(heights, fps)) == [(heights.index(0), 3)]


def test_a_jump_counts_from_its_top():
    heights = [2, *reversed([2 + h for h in free_fall(1, 24)[1:10]]), *free_fall(3, 24)]
    assert [height for _, height in find_landings(heights, 24)] == [3]


@pytest.mark.parametrize(
    "heights",
    [
        [9, 9, 0, 0],
        [9 - frame / 24 for frame in range(200)] + [0.7] * 5,
        free_fall(100, 24),
        [0, 0.1, 0.05, 0, 0],
    ],
    ids=["a cut", "a lift", "still falling", "a step"],
)
def test_what_is_no_landing(heights):
    assert list(find_landings(heights, 24)) == []
