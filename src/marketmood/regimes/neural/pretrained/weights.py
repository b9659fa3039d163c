"""A file of weights, which is packed like a model. The shipped one lies beside this module."""

from functools import lru_cache
from pathlib import Path

from marketmood.core.errors import InputError
from marketmood.regimes.method import Parameters
from marketmood.regimes.model_file import opened, unpack

SHIPPED = Path(__file__).with_suffix(".zip")


def read_weights(path: Path) -> Parameters:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"weights: cannot read {path}: {error.strerror}") from None
    return _weights(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=4)
def _weights(path: Path, version: object) -> Parameters:
    with opened(path) as archive:
        header, weights = unpack(archive, "")
        if header["method"] != "pretrained":
            raise InputError(f"this is a model of {header['method']}, and holds no weights for pretrained")
    for array in weights.values():
        array.flags.writeable = False  # Every model that is fitted from this file shares it.
    return weights
