"""Names the place of a fault, as in `character[1] (Guard).health.shield`."""

from ..errors import InputError


def at_key(where: str, key: str) -> str:
    shown = key if key.isidentifier() and len(key) < 80 else repr(key[:80])
    return f"{where}.{shown}" if where else shown


def at_item(where: str, index: int, name: object = "") -> str:
    """Items count from 1, as a reader of the file or of a panel would."""
    return f"{where}[{index + 1}]" + (
        f" ({name[:80]})" if name and isinstance(name, str) and name.isprintable() else ""
    )


def refuse(where: str, problem: str) -> InputError:
    return InputError(f"{where}: {problem}" if where else problem)
