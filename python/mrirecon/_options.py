"""Keywords as the library's options."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

Option: TypeAlias = str | os.PathLike[str] | float | Sequence[str | float] | None
Progress: TypeAlias = Callable[[float], object] | None


def settings_of(options: Mapping[str, Option]) -> dict[str, str]:
    def text(name: str, value: Option) -> str:
        if value is None:
            return ""
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if np.ndim(np.array(value, object)) > 1:
            raise TypeError(f"{name} must be a file's name, a word, a number or a list of those, not an array")
        return ("x" if name == "matrix" else ",").join(str(item) for item in np.array(value, object, ndmin=1))

    return {name.removesuffix("_").replace("_", "-"): text(name, value) for name, value in options.items()}
