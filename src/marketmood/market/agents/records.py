"""Plain classes as numba records with methods. A record is one pointer, so passing it costs nothing."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ClassVar, get_type_hints

import numba
import numpy as np
from numba.core.errors import TypingError
from numba.extending import models, overload_method, register_model

from marketmood.core.errors import suggest
from marketmood.core.settings import Settings
from marketmood.market.agents.reading import methods_of

INLINED = {"error_model": "numpy", "forceinline": True}
_OVERLOADING: dict[str, Any] = {"jit_options": INLINED, "strict": False}


@cache
def dtype_of(kind: type) -> np.dtype:
    """A field for each annotation. `Annotated[..., n]` stands for n floats."""
    if issubclass(kind, Settings):
        hints: dict[str, Any] = {name: field.annotation for name, field in kind.model_fields.items()}
    else:
        hints = get_type_hints(kind, include_extras=True)
    fields = [
        (name, float, hint.__metadata__) if hasattr(hint, "__metadata__") else (name, hint)
        for name, hint in hints.items()
    ]
    return np.dtype(fields or [("_unused", int)], align=True)


class _Record(numba.types.Record):
    kind: ClassVar[type]

    def typeof(self, key: str) -> Any:
        if key not in self.fields:
            known = [name for name in (*self.fields, *methods_of(self.kind)) if not name.startswith("_")]
            raise TypingError(f"{self.kind.__name__} has no '{key}'; {suggest(key, known)}")
        return super().typeof(key)

    def __reduce__(self) -> Any:
        # numba's cache pickles signatures.
        return record_type, (self.kind,)


@cache
def record_type(kind: type) -> Any:
    """The numba type that has the fields and the methods of `kind`."""
    own = type(kind.__name__, (_Record,), {"kind": kind})
    register_model(own)(models.RecordModel)
    for name, method in methods_of(kind).items():
        overload_method(own, name, **_OVERLOADING)(_typer(method))
    layout = numba.from_dtype(dtype_of(kind))
    fields = [(name, {"type": one.type, "offset": one.offset}) for name, one in layout.fields.items()]
    made = own(fields, layout.size, layout.aligned)
    made.name = kind.__name__
    return made


def _typer(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda *arguments, **keywords: method)
