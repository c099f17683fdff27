"""Computes fingerprints, which are used to recognise work that has already been done."""

import hashlib
from dataclasses import fields, is_dataclass

import numpy as np


def digest(value: object) -> str:
    """A fingerprint of nested records, sequences and arrays."""
    result = hashlib.sha256()

    def add(item: object) -> None:
        if isinstance(item, np.ndarray):
            result.update(repr(item.shape).encode())
            result.update(np.ascontiguousarray(item).data)
        elif type(item) is not str and is_dataclass(item):
            for field in fields(item):
                add(getattr(item, field.name))
        elif isinstance(item, list | tuple) and item and not isinstance(item[0], str):
            for member in item:
                add(member)
        else:
            result.update(repr(item).encode())

    add(value)
    return result.hexdigest()
