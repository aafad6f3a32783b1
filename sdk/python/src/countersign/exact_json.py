"""JSON that changes nothing on the way: the verdict has to be about the very work that was handed in.

The standard encoder cannot write a Decimal, writes NaN, and turns the keys 1 and True into strings.
"""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

__all__ = ["decode", "encode", "work_digest"]

# Python refuses to read a longer integer, since that takes quadratic time.
_INTEGER_DIGITS = 4300


class WrittenFloat(float):
    """A float that keeps the digits it was written with, such as 10.10, and prints and encodes as them."""

    text: str

    def __new__(cls, text: str) -> "WrittenFloat":
        number = super().__new__(cls, text)
        number.text = str(text)
        return number

    def __repr__(self) -> str:
        return self.text


def decode(text: str | bytes) -> Any:
    """Read JSON so that `encode` gives back the same numbers, digit for digit."""
    return json.loads(text, parse_float=_read_float, parse_int=_read_integer)


def encode(value: Any, *, sort_keys: bool = False, name: str = "") -> bytes:
    """Write `value` as compact UTF-8. An error gives the path, from `name`, of what JSON cannot hold."""
    try:
        return _write(value, name, sort_keys).encode()
    except RecursionError:
        raise ValueError("a value holds itself, or is nested too deeply; flatten it") from None
    except UnicodeEncodeError:
        raise ValueError("a string holds a lone surrogate, which is not Unicode text; remove it") from None


def work_digest(work: Any) -> str:
    """The `work_digest` of a verification of `work`. Compare the two before acting on a verdict."""
    return "sha256:" + hashlib.sha256(encode(work, sort_keys=True, name="work")).hexdigest()


def _read_float(text: str) -> float:
    number = float(text)
    return number if repr(number) == text else WrittenFloat(text)


def _read_integer(text: str) -> int | float | Decimal:
    if text == "-0":
        return WrittenFloat(text)
    return int(text) if len(text) <= _INTEGER_DIGITS else Decimal(text)


def _write(value: Any, path: str, sort_keys: bool) -> str:
    if isinstance(value, WrittenFloat):
        return value.text
    if isinstance(value, float | Decimal):
        if not (value.is_finite() if isinstance(value, Decimal) else math.isfinite(value)):
            raise ValueError(f"{path}: JSON has no {value}; send None or a string")
        return str(value) if isinstance(value, Decimal) else float.__repr__(value)
    if value is None or isinstance(value, str | int):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, date):
        return json.dumps(value.isoformat())
    if isinstance(value, list | tuple):
        items = [_write(item, f"{path}[{index}]", sort_keys) for index, item in enumerate(value)]
        return "[" + ",".join(items) + "]"
    if isinstance(value, Mapping):
        return _write_object(value, path, sort_keys)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _write_object(fields, path, sort_keys)
    raise TypeError(f"{path}: JSON has no {type(value).__name__}; convert it to a dict, list, str or number")


def _write_object(value: Mapping[Any, Any], path: str, sort_keys: bool) -> str:
    for key in value:
        if not isinstance(key, str):
            raise TypeError(f"{path}: the key {key!r} would come back as a string; make it one")
    members = []
    for key in sorted(value) if sort_keys else value:
        member = _write(value[key], f"{path}.{key}" if path else key, sort_keys)
        members.append(json.dumps(key, ensure_ascii=False) + ":" + member)
    return "{" + ",".join(members) + "}"
