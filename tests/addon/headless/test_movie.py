import bpy
import numpy as np

from deadweight.addon.headless.sheet.pictures import encode


def test_a_movie_has_a_frame_for_each_picture(scene, tmp_path):
    path = tmp_path / "clips.mp4"
    path.write_bytes(encode((np.full((32, 48, 3), 20 * step, np.uint8) for step in range(7)), 24))
    movie = bpy.data.movieclips.load(str(path))
    assert (movie.frame_duration, movie.size[:]) == (7, (48, 32))
    assert list(bpy.data.scenes) == [scene]
