"""A long column of text in Python, handed to Arrow whole and not cell by cell."""

from contextlib import suppress
from typing import Any

import numpy as np

from shatterproof.data.raw import RawColumn

_FEWEST_ROWS = 20_000


def coded_text(given: Any, name: str) -> RawColumn | None:
    """What `one_column` makes of a long list, array or series of text, or None for other input."""
    series = hasattr(given, "to_list") and (hasattr(given, "iloc") or hasattr(given, "to_arrow"))
    if not (series or type(given) in (list, tuple, np.ndarray)) or len(given) < _FEWEST_ROWS:
        return None
    if not isinstance(given.head(1).to_list()[0] if series else given[0], str):
        return None
    import pyarrow as pa

    from shatterproof.data.cells import Cells

    if isinstance(given, np.ndarray) and given.dtype.kind == "U":
        buffers = [None, pa.py_buffer(np.ascontiguousarray(given).view(np.uint8))]
        array = pa.Array.from_buffers(pa.binary(given.itemsize), len(given), buffers)
        coded = array.dictionary_encode()
        texts = np.frombuffer(b"".join(coded.dictionary.to_pylist()), given.dtype).tolist()
        return RawColumn(name, Cells(Cells.of(texts).array.take(coded.indices)))
    with suppress(pa.ArrowException, TypeError, UnicodeError):
        array = given.to_arrow() if hasattr(given, "to_arrow") else pa.array(given)
        if getattr(array.type, "value_type", array.type) in (pa.string(), pa.large_string()):
            own = str(given.name).strip() if series and given.name else name
            return RawColumn(own, Cells.from_arrow(getattr(array, "chunks", [array])))
    return None
