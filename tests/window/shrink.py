"""Turns screenshots into the small pictures of the docs."""

from PIL import Image

STILLS = ("panels", "hitboxes")
FRAME_MS = 83  # every second frame at 24 fps
LAST_FRAME_MS = 900


def _few_colours(image, count):
    """This method keeps rare colours, such as those of the handles."""
    return image.convert("RGB").quantize(
        count, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE
    )


def write_pictures(shots, folder):
    folder.mkdir(exist_ok=True)
    for name in STILLS:
        _few_colours(Image.open(shots / f"{name}.png"), 192).save(folder / f"{name}.png", optimize=True)
    frames = [Image.open(path).convert("RGB") for path in sorted(shots.glob("death_*.png"))]
    # One palette, so that what stands still is stored once.
    strip = Image.new("RGB", (frames[0].width, frames[0].height * len(frames[::3])))
    for row, frame in enumerate(frames[::3]):
        strip.paste(frame, (0, row * frame.height))
    palette = _few_colours(strip, 96)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(folder / "death.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def write_directed(shots, folder):
    """The preview with the panel and the Timeline, and beside it three frames of the bake."""
    picture = Image.new("RGB", (1180, 792))
    picture.paste(Image.open(shots / "director_beat.png").crop((290, 82, 1160, 874)))
    for row, frame in enumerate((40, 52, 100)):
        body = Image.open(shots / f"director_{frame}.png").crop((370, 300, 860, 716))
        picture.paste(body.resize((308, 262), Image.Resampling.LANCZOS), (872, row * 265))
    _few_colours(picture, 192).save(folder / "directed.png", optimize=True)
