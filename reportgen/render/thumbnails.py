"""Small copies of the local images that cells name. Only pixels are copied, and nothing is fetched."""

import io
import re
import warnings
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from reportgen.files import is_file

SIDE, MOST_BYTES, MOST_PIXELS = 192, 50_000_000, 50_000_000
# Pillow hands some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "PPM")
_IMAGE_NAME = re.compile(r".+\.(jpe?g|jfif|png|gif|webp|bmp|tiff?|p[bgp]m)", re.IGNORECASE)
# Windows opens //host/share over the network.
_REMOTE = re.compile(r"[a-z][a-z\d+.-]+://|[\\/]{2}", re.IGNORECASE)


def names_an_image(cell: str) -> bool:
    return bool(_IMAGE_NAME.fullmatch(cell.strip())) and not _REMOTE.match(cell.strip())


def thumbnail(cell: str, folders: Sequence[Path]) -> str | None:
    """A data URL, or None for anything but a readable image. A relative path is tried in each folder."""
    if not names_an_image(cell):
        return None
    names = dict.fromkeys([cell.strip(), cell.strip().replace("\\", "/")])
    path = next(filter(is_file, (folder / name for folder in folders for name in names)), None)
    try:
        with warnings.catch_warnings(action="ignore"):
            content = path and path.stat().st_size <= MOST_BYTES and _shrunk(path)
    except Exception:  # noqa: BLE001 (a decoder may raise anything on a damaged file)
        return None
    return content or None


def _shrunk(path: Path) -> str | None:
    import numpy as np
    from PIL import Image, ImageOps

    with Image.open(path, formats=_FORMATS) as opened:
        # A JPEG can be decoded at a fraction of its size.
        opened.draft(None, (SIDE, SIDE))
        if opened.width * opened.height > MOST_PIXELS:
            return None
        image = ImageOps.exif_transpose(opened) or opened.copy()
    if image.mode.startswith(("I", "F")):
        # Scans have more than 256 greys, which a plain conversion would clip to white.
        greys = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray(((greys - greys.min()) * (255 / (np.ptp(greys) or 1))).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((SIDE, SIDE))
    # A new image has no metadata.
    pixels, saved = Image.new("RGB", image.size, "white"), io.BytesIO()
    pixels.paste(image, mask=image)
    kind = "png" if max(image.size) <= SIDE // 3 else "jpeg"
    pixels.save(saved, kind, quality=80)
    return f"data:image/{kind};base64,{b64encode(saved.getvalue()).decode()}"
