"""Keywords and strings, as Krait's options."""

import shlex
from collections.abc import Mapping
from typing import Any

from krait import _core
from krait._errors import InputError

_SHORT_NAMES = {"rtol": "ksp_rtol", "tol": "ksp_rtol", "atol": "ksp_atol", "maxiter": "ksp_max_it"}
_OF_CONTEXT = ("backend", "transport", "device_", "placement_view", "log_", "show_progress", "mat_")


def _spelt(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _words_by_name(text: str) -> dict[str, list[str]]:
    """The words before the first name stand under the empty one."""
    words: dict[str, list[str]] = {"": []}
    name = ""
    for word in shlex.split(text):
        if word[:1] == "-" and word[1:2].isalpha():
            name = word[1:].lower()
            words[name] = []
        words[name].append(word)
    return words


def split_options(text: str, keywords: Mapping[str, Any]) -> tuple[str, _core.Options]:
    """Returns the options of the context, and those of the solver. Keywords win, and None leaves one out."""
    if not isinstance(text, str):
        raise InputError(f"options are a string, not {type(text).__name__}; a guess goes in as x0=")
    named = {_SHORT_NAMES.get(name, name): _spelt(value) for name, value in keywords.items() if value is not None}
    of_context = [[f"-{name}", named.pop(name)] for name in sorted(named) if name.startswith(_OF_CONTEXT)]
    if text:
        words = _words_by_name(text)
        of_context[:0] = [words.pop(name) for name in list(words) if name.startswith(_OF_CONTEXT)]
        text = " ".join(map(shlex.join, words.values()))
    return " ".join(map(shlex.join, of_context)), _core.Options(text, named)
