"""A folder of Parquet parts, as Spark, Dask and Hive write one."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import dataset

from shatterproof.arrays import Ints
from shatterproof.data.raw import Notation, RawColumn, storable
from shatterproof.errors import InputError, quoted
from shatterproof.readers.tables.columnar import BATCH_ROWS, from_chunks, special_types, undamaged
from shatterproof.readers.tables.stored import Stored
from shatterproof.runtime.folders import PARQUET_SUFFIXES, files_in, is_parquet, not_private

_VERSIONED = ("_delta_log", ".hoodie", "metadata/*.metadata.json")
_PADDED_KEY = re.compile(r"([^/=]+)=0\d+/")
_FORMAT = dataset.ParquetFileFormat(
    coerce_int96_timestamp_unit="us", use_buffered_stream=True, buffer_size=2**20, pre_buffer=False
)


class FolderLayout(NamedTuple):
    """What all parts share. `codes` are the keys whose leading zeros make them categories."""

    schema: pa.Schema
    notation: Notation
    codes: set[str]
    special: dict[str, str]

    def chunks(self, fragments: list[dataset.Fragment], name: str) -> Iterator[pa.Array]:
        """One column of some parts."""
        for fragment in fragments:
            batches = fragment.to_batches(
                self.schema,
                columns=[name],
                batch_size=BATCH_ROWS,
                batch_readahead=1,
                use_threads=False,
            )
            yield from (batch[0] for batch in batches)

    def stored(self, rows: int | Ints, chunks: Callable[[str], Iterable[pa.Array]]) -> Stored:
        """The columns that `chunks` fetches: of so many rows, or of these rows of the folder."""
        n = rows if isinstance(rows, int) else len(rows)
        stored = from_chunks(self.schema, n, chunks, self.notation, "Parquet", self.special)
        lines = stored.lines if isinstance(rows, int) else rows + 2

        def load(j: int) -> RawColumn:
            raw = replace(stored.load(j), lines=lines)
            if raw.name not in self.codes:
                return raw

            def numbers() -> RawColumn:
                return replace(raw, stored=storable([int(x) if x else None for x in raw.stored]))

            return replace(raw, is_category=True, bare=numbers)

        return stored._replace(lines=lines, load=load)

    def read(self, fragments: list[dataset.Fragment]) -> Stored:
        """Some parts, one below the other."""
        n = sum(fragment.metadata.num_rows for fragment in fragments)
        return self.stored(n, partial(self.chunks, fragments))


def read_folder(folder: Path, notation: Notation) -> Stored:
    """The parts in the order of their names. A folder called year=2024 gives a column."""
    layout, fragments = list_folder(folder, notation)
    parts = [partial(layout.read, [each]) for each in fragments if each.metadata.num_rows]
    return layout.read(fragments)._replace(parts=parts)


def list_folder(folder: Path, notation: Notation) -> tuple[FolderLayout, list[dataset.Fragment]]:
    """The parts of a folder. Only their footers are read."""
    folder = folder.resolve()
    if any(any(folder.glob(sign)) for sign in _VERSIONED):
        raise InputError(
            "this is a Delta, Hudi or Iceberg table, whose files include rows that were deleted. "
            "Export its current rows to Parquet."
        )
    names = not_private(files_in(folder))
    others = {name: None for name in names if not is_parquet(folder / name)}
    if len(others) == len(names):
        raise IsADirectoryError(0, "it is a folder with no Parquet files, and no evaluation logs")
    if broken := [name for name in others if name.suffix.lower() in (*PARQUET_SUFFIXES, "")]:
        raise InputError(f"the part {quoted(broken[0])} is damaged. Export it again, or remove it.")
    paths = [str(folder / name) for name in names if name not in others]
    with undamaged("Parquet"):
        # Polars writes the columns that name the subfolders into the files as well.
        keys = set(re.findall(r"([^/=]+)=[^/]*/", Path(paths[0]).relative_to(folder).as_posix()))
        stored = keys <= set(dataset.dataset(paths[0], format=_FORMAT).schema.names)
        opened = partial(dataset.dataset, paths, format=_FORMAT, partition_base_dir=str(folder))
        whole = opened(partitioning=None if stored else "hive")
        # Arrow would take 007 for the number 7.
        padded = {key for name in names for key in _PADDED_KEY.findall(name.as_posix())}
        numbered = [] if stored else [x for x in whole.partitioning.schema if x.type == pa.int32()]
        if codes := padded.intersection(key.name for key in numbered):
            fields = (
                x.with_type(pa.string()) if x.name in codes else x
                for x in whole.partitioning.schema
            )
            whole = opened(partitioning=dataset.partitioning(pa.schema(fields), flavor="hive"))
        fragments = list(whole.get_fragments())
        schema = _shared_schema(whole.schema, fragments)
        special = special_types(fragments[0].metadata.schema)
        return FolderLayout(schema, notation, codes, special), fragments


def _shared_schema(first: pa.Schema, fragments: list[dataset.Fragment]) -> pa.Schema:
    """Arrow alone would fill a column that a part lacks with missing cells."""
    schema, model = first, fragments[0].physical_schema
    for fragment in fragments[1:]:
        own = fragment.physical_schema
        odd = [*(set(own.names) ^ set(model.names))]
        odd = odd or [field.name for field in own if _clash(field, schema.field(field.name))]
        if odd:
            raise InputError(
                f"the parts {quoted(Path(fragments[0].path).name)} and "
                f"{quoted(Path(fragment.path).name)} differ in the column {quoted(min(odd))}. "
                "Give every part the same columns, with the same types."
            )
        schema = pa.unify_schemas([schema, own], promote_options="permissive")
    return pa.schema(field for field in schema if field.name != "__null_dask_index__")


def _clash(one: pa.Field, other: pa.Field) -> bool:
    kinds = {one.type, other.type} - {pa.null()}
    if len(kinds) < 2:
        return False
    try:
        pa.unify_schemas([pa.schema([one]), pa.schema([other])], promote_options="permissive")
    except pa.ArrowException:
        return True
    # Widening a narrow float would change the decimal that it stands for.
    return bool(kinds & {pa.float16(), pa.float32()})
