"""How the names of columns and channels are compared, and quoted in messages."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.layout import MAX_NAME

FORMS = (
    'A series is a list of samples, a list of channels, named channels {"x": [...], "y": [...]}, '
    'or records [{"x": 0.1, "y": 0.2}, ...].'
)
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
    return match[2].strip() if match and not re.search("[:=]", match[2]) else ""  # not (S/N: 2044)


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Where `wanted` is among `names`, by the closest kind of match that finds it."""
    if wanted in names:
        return [at for at, name in enumerate(names) if name == wanted]
    base, unit = parts(wanted)
    alike = [at for at, name in enumerate(names) if parts(name)[0] == base]
    if not alike:  # a payload names its sensor only if it holds several: `x` is `gyroscope.x`
        pairs = (sorted((base, parts(name)[0]), key=len) for name in names)
        alike = [
            at
            for at, (end, full) in enumerate(pairs)
            if end and full.endswith((f".{end}", f"/{end}", f":{end}"))
        ]
    return [at for at in alike if parts(names[at])[1] == unit] or alike


def positions(setting: int | str, names: Sequence[str]) -> list[int]:
    """The columns that a header, or a position from 1, stands for."""
    found = matches(setting, names) if isinstance(setting, str) else []
    if not found and str(setting).isdecimal() and 1 <= int(setting) <= len(names):
        return [int(setting) - 1]
    return found


def locate(value: int | str, names: Sequence[str], where: str, setting: str) -> int:
    """The one column that the `value` of a setting stands for."""
    found, what = positions(value, names), "the channel" if setting == "channels" else setting
    if len(found) == 1:
        return found[0]
    if found:
        raise InvalidInput(
            f"{where}: {what} {shown(value)} fits the columns {listed([at + 1 for at in found])}. "
            "Give its position instead.",
            setting=setting,
            choices=[at + 1 for at in found[:20]] * (setting != "channels"),
        )
    has = listed(names) if any(names) else f"{counted(len(names), 'column')} without names"
    raise InvalidInput(
        f"{where}: {what} {shown(value)} is missing; there is {has}. Check the spelling, or give its "
        "position.",
        setting=setting,
        choices=[name for name in names[:20] if name and setting != "channels"],
    )


def place(where: str, channel: int, names: Sequence[str] | None) -> str:
    return f"{where}, channel {shown(names[channel]) if names else channel}"


def listed(values: Sequence[object], most: int = 8) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(shown(value) for value in values[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def natural(label: object) -> tuple[list[tuple[str, int]], str]:
    """A sort key that puts 2 before 10, and load2 before load10."""
    text = str(label)
    return [
        (word, int(digits or -1)) for word, digits in re.findall(r"(\D*)(\d{0,18})", text, re.ASCII)
    ], text


def hertz(rate: float) -> str:
    return f"{rate:,.0f} Hz" if rate >= 1000 else f"{rate:.4g} Hz"
