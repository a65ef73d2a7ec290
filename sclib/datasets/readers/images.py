"""Read a folder of images. Its subfolders, if every image is in one, are the labels."""

import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sclib.datasets.readers.samples import Options, Samples, require_room

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "PPM", "WEBP")


def read_images(folder: Path, options: Options) -> list[Samples]:
    """Read the images below a folder, in the natural order of their paths, which are their ids."""
    endings = {end for end, kind in Image.registered_extensions().items() if kind in _FORMATS}
    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    paths = [path for path in paths if not any(part.startswith((".", "__")) for part in path.parts)]
    names = sorted(
        (path.as_posix() for path in paths if path.suffix.lower() in endings), key=_natural
    )
    if len(names) < 2:
        raise ValueError(
            f"It holds {len(names)} images ({', '.join(_FORMATS)}), and clustering needs more."
        )
    images: list[np.ndarray] = []
    for name in names:
        images.append(_pixels(folder / name, name, len(names) - len(images), options.size))
        if images[-1].shape[:2] != images[0].shape[:2]:
            first, last = (f"{one.shape[1]} by {one.shape[0]}" for one in (images[0], images[-1]))
            raise ValueError(
                f"{names[0]} is {first} pixels, but {name} is {last}. Say --size PIXELS to bring "
                "all to one square."
            )
    if len({image.ndim for image in images}) > 1:
        images = [np.dstack([image] * 3) if image.ndim == 2 else image for image in images]
    notes = [f"{len(paths) - len(names)} files are not images"] * (len(paths) > len(names))
    labels = np.array([name.rpartition("/")[0] for name in names], dtype=object)
    labelled = all(labels) and 1 < len(set(labels)) < len(labels)
    notes += ["the subfolders are the labels"] * labelled
    return [
        Samples(
            [np.stack(images)], np.array(names, dtype=object), labels if labelled else None, notes
        )
    ]


def _natural(name: str) -> list[object]:
    """Order 2.png before 10.png."""
    parts = re.split(r"(\d+)", name.casefold())
    return [*(int(part) if place % 2 else part for place, part in enumerate(parts)), -1, name]


def _pixels(path: Path, name: str, remaining: int, size: int | None) -> np.ndarray:
    try:
        with Image.open(path, formats=_FORMATS) as file:
            require_room(remaining * (size**2 if size else file.width * file.height), 8)
            image = ImageOps.exif_transpose(file)
            deep = image.mode.startswith(("I", "F"))
            if image.has_transparency_data and not deep:
                # What is transparent shows the page, whatever colour is stored there.
                image = Image.alpha_composite(
                    Image.new("RGBA", image.size, "white"), image.convert("RGBA")
                )
            image = image.convert("F" if deep else "RGB")
            pixels = np.asarray(image.resize((size, size)) if size else image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{name} cannot be read as an image: {error}") from error
    return pixels[..., 0] if pixels.ndim == 3 and (pixels == pixels[..., :1]).all() else pixels
