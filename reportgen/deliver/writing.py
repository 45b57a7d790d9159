"""Writing files all at once or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from reportgen.exceptions import DeliveryError, InputError

LONGEST_WAIT = 120


def refuse_to_replace(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [path for path in outputs if path.exists()]
    for source in inputs:
        for path in existing:
            if source.exists() and path.samefile(source):
                raise InputError(f"{path} is an input of this audit. Choose another name with -o.")


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    """Other runs wait, since each reads the file, changes it and writes it back."""
    from filelock import SoftFileLock, Timeout

    target = path.resolve()
    lock = SoftFileLock(target.with_name(f".{target.name}.lock"), timeout=LONGEST_WAIT)
    try:
        lock.acquire()
    except Timeout:
        raise DeliveryError(f"Another run is writing {path}. If none is, delete {lock.lock_file}.") from None
    except OSError as error:
        raise DeliveryError(f"Cannot write {path}: {error.strerror or error}.") from None
    try:
        yield
    finally:
        lock.release()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its target first, so that a failure or Ctrl-C leaves no partial file."""
    staged: dict[Path, Path] = {}
    with ExitStack() as cleanup:
        try:
            for path, content in contents.items():
                target = path.resolve()
                if target.exists() and not target.is_file():
                    raise OSError("it is not an ordinary file")
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = target.with_name(f".reportgen-{os.urandom(6).hex()}.part")
                cleanup.callback(draft.unlink, missing_ok=True)
                draft.write_bytes(content)
                if target.exists():
                    shutil.copymode(target, draft)
                staged[target] = draft
            for path, draft in staged.items():
                draft.replace(path)
        except OSError as error:
            raise DeliveryError(f"Cannot write {path}: {error.strerror or error}.") from None
