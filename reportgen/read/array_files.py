"""NumPy's files: one array in .npy, several named ones in .npz. Pickled objects are never loaded."""

from collections import Counter
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from reportgen.exceptions import InputError
from reportgen.files import open_bytes, reading
from reportgen.read.column_names import meaning
from reportgen.read.columns import array_table, frame_of, named_by_class, to_columns
from reportgen.read.log import Log
from reportgen.read.table import FrameTable, Table


def array_file_table(path: Path, name: str, log: Log) -> Table:
    try:
        with reading(path), open_bytes(path) as stream:
            content = np.load(stream, allow_pickle=False)
            arrays = {"": content} if isinstance(content, np.ndarray) else dict(content)
    except InputError:
        raise
    except (ValueError, MemoryError, BadZipFile) as error:
        if "Object arrays" in str(error):
            raise InputError(
                f"{name} holds pickled objects, which can run code. Save it with array.astype(str)."
            ) from None
        raise InputError(f"Cannot read {name}: it is cut off or not a NumPy file.") from None
    if list(arrays) in ([""], ["arr_0"]):
        return array_table(name, *arrays.values())
    usable = {key: array for key, array in arrays.items() if np.ndim(array) in (1, 2)}
    # Lists of class names and the like lie beside the rows, and are shorter.
    lengths = Counter(len(array) for key, array in usable.items() if meaning(key)) or Counter(map(len, usable.values()))
    rows = max(lengths, default=0)
    columns = {key: array for key, array in usable.items() if len(array) == rows}
    if others := [key for key in arrays if key not in columns]:
        log.note("arrays_unread", file=name, names=others)
    parts = [column for key, array in columns.items() for column in to_columns(key, array)]
    return FrameTable(name, frame_of(named_by_class(parts, (usable[key] for key in others if key in usable))))
