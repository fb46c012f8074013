"""How the names of columns and channels are compared, and quoted in messages."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from wavewords.errors import shown
from wavewords.inputs.layout import MAX_NAME

_UNIT = re.compile(r"(.+?)\s*[(\[]([^\[\]]*)[)\]]")
_WIDE_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")


def tidy(name: str) -> str:
    """A name that is short and safe to store and to send back."""
    name = " ".join(name[:MAX_NAME].split())
    return name if name.isprintable() else "".join(c if c.isprintable() else "?" for c in name)


@lru_cache(maxsize=4096)
def parts(name: str) -> tuple[str, str]:
    """`X (m/s^2)` is `x`, in the unit `m/s^2`."""
    name = unicodedata.normalize("NFKC", name)
    match = _UNIT.fullmatch(name)
    base, unit = match.groups() if match else (name, "")
    return "_".join(base.casefold().split()), unit.strip().casefold()


@lru_cache(maxsize=4096)
def unit_of(name: str) -> str:
    """The unit in the name's brackets, as it is spelled there."""
    match = _UNIT.fullmatch(name.translate(_WIDE_BRACKETS))
    return match[2].strip() if match else ""


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Where `wanted` is among `names`, by the closest kind of match that finds it."""
    if wanted in names:
        return [at for at, name in enumerate(names) if name == wanted]
    base, unit = parts(wanted)
    alike = [at for at, name in enumerate(names) if parts(name)[0] == base]
    return [at for at in alike if parts(names[at])[1] == unit] or alike


def listed(values: Sequence[object], most: int = 8) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(shown(value) for value in values[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"
