"""A saved model: a JSON header, a `.npy` member for each array, and a `.skops` member for each estimator.

Compiled kernels trust the shapes that they are given, so nothing is loaded unless it is what was saved.
Format 2 has a checksum for that. Format 1 has none, and is checked against its methods' known shapes.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from marketmood.core.archive import Archive, Contents
from marketmood.core.errors import InputError
from marketmood.core.paths import users_path
from marketmood.regimes.estimators import estimator_bytes, estimator_from, holds_estimators
from marketmood.regimes.method import Parameters
from marketmood.regimes.model_format_1 import check_format_1

FORMAT_VERSION = 2
_SHARED = "shared/"
Header = dict[str, Any]


def pack(header: Header, parameters: Parameters, prefix: str) -> Contents:
    estimators = [key for key, value in parameters.items() if holds_estimators(value)]
    header = {"format_version": FORMAT_VERSION, **header}
    header |= {"parameters": list(parameters), "estimators": estimators}
    stored = {
        key: estimator_bytes(value, key) if key in estimators else np.asarray(value)
        for key, value in parameters.items()
    }
    members = {prefix + _member(key, header): value for key, value in stored.items()}
    return {f"{prefix}model.json": header | {"checksum": _checksum(header, stored)}, **members}


def unpack(contents: Mapping[str, Any], prefix: str) -> tuple[Header, Parameters]:
    """Raises `InputError` for a newer format, and another error for damage."""
    header = dict(contents[f"{prefix}model.json"])
    version, checksum = header["format_version"], header.pop("checksum", None)
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(f"the model has format {version}; upgrade marketmood to read it")
    members = {key: _member(key, header) for key in header["parameters"]}
    stored = {
        key: contents[_SHARED + member if _SHARED + member in contents else prefix + member]
        for key, member in members.items()
    }
    if version == 1 and checksum is None:
        check_format_1(header, stored)
        return header, stored
    if checksum != _checksum(header, stored):
        raise ValueError("its checksum does not match")
    return header, stored | {key: estimator_from(stored[key], key) for key in header["estimators"]}


def with_shared_arrays(contents: Contents) -> Contents:
    """For models under the prefixes `NAME/`: an array that all of them hold is stored once."""
    holders = defaultdict(list)
    for name in contents:
        holders[name.partition("/")[2]].append(name)
    result = dict(contents)
    for member, names in holders.items():
        if member.endswith(".npy") and len(names) > 1 and len({id(contents[name]) for name in names}) == 1:
            for name in names:
                result[_SHARED + member] = result.pop(name)
    return result


@contextmanager
def opened(path: str | Path) -> Iterator[Archive]:
    """Whatever goes wrong in the block becomes an `InputError` that names the file."""
    try:
        with Archive(users_path(path)) as archive:
            yield archive
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    # The readers of zip, JSON and NumPy's format raise a dozen kinds of error between them.
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) and " " not in str(error) else str(error)
        cause = " ".join(cause.split())
        raise InputError(f"{path} is not a saved marketmood model, or it is damaged: {cause:.200}") from None


def _member(key: str, header: Header) -> str:
    return f"{key}.skops" if key in header.get("estimators", ()) else f"{key}.npy"


def _checksum(header: Header, stored: Mapping[str, Any]) -> str:
    total = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for value in stored.values():
        array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
        total.update(f"{array.dtype.str}{array.shape}".encode())
        total.update(array.tobytes())
    return total.hexdigest()
