"""Where the templates are: the built-in ones, and a house folder in front of them."""

from pathlib import Path

from reportgen.exceptions import InputError, quoted

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside the package; a checkout keeps them beside it.
BUILT_IN = next(folder for folder in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if folder.is_dir())
WORDING = "wording"


def check_house_style(folder: Path) -> None:
    names = sorted(path.name for path in BUILT_IN.iterdir())
    if not any((folder / name).exists() for name in names):
        raise InputError(
            f"--templates {folder} is not a folder with a template in it. Copy one there from {BUILT_IN}: "
            f"{quoted(names, 12)}."
        )
