"""The one storage format: a zip whose members are named for what they hold.

`.npy` is an array, `.parquet` a table, `.json` plain data, and anything else bytes. Nothing is pickled.
"""

import json
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

from marketmood.core.files import write_whole

Contents = dict[str, Any]


def write_archive(path: Path, contents: Mapping[str, Any]) -> None:
    write_whole(path, lambda file: _pack(file, contents))


def archive_bytes(contents: Mapping[str, Any]) -> bytes:
    _pack(buffer := BytesIO(), contents)
    return buffer.getvalue()


def _pack(file: BinaryIO, contents: Mapping[str, Any]) -> None:
    with ZipFile(file, "w") as archive:
        for name, value in contents.items():
            # A bare ZipInfo has a fixed date, so equal contents give equal bytes.
            archive.writestr(ZipInfo(name), _encode(name, value))


class Archive(Mapping[str, Any]):
    """Reads members on demand. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self._zip = ZipFile(path)

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *error: object) -> None:
        self._zip.close()

    def __getitem__(self, name: str) -> Any:
        return _decode(name, self.raw(name))

    def raw(self, name: str) -> bytes:
        return self._zip.read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._zip.NameToInfo

    def __iter__(self) -> Iterator[str]:
        return iter(self._zip.namelist())

    def __len__(self) -> int:
        return len(self._zip.filelist)


def read_member(path: Path, name: str) -> Any:
    with Archive(path) as archive:
        return archive[name]


def _encode(name: str, value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    if name.endswith(".json"):
        return json.dumps(value, indent=1).encode()
    if name.endswith(".parquet"):
        return value.to_parquet()
    if name.endswith(".npy"):
        import numpy as np

        buffer = BytesIO()
        np.save(buffer, value, allow_pickle=False)
        return buffer.getvalue()
    return value.encode()


def _decode(name: str, raw: bytes) -> Any:
    if name.endswith(".json"):
        return json.loads(raw)
    if name.endswith(".parquet"):
        from pyarrow import BufferReader, parquet

        return parquet.ParquetFile(BufferReader(raw)).read(use_threads=False).to_pandas(use_threads=False)
    if name.endswith(".npy"):
        import numpy as np

        return np.load(BytesIO(raw), allow_pickle=False)
    return raw
