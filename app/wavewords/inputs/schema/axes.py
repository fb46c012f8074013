"""Which axis of a 3-D array holds the channels."""

from wavewords.errors import InvalidInput

_FEW = 16  # samples


def channels_last(
    shape: tuple[int, ...], given: str | None, remembered: str | None, model_channels: int | None, where: str
) -> bool:
    """Whether series of this `shape`, of which only the last two sizes count, are (samples, channels)."""
    first, last = shape[-2:]
    if given:
        return given == "channels_last"
    if model_channels:  # a model that was trained the usual way refuses the other shape, and says why
        return remembered == "channels_last" and last == model_channels
    if last <= _FEW and first >= max(_FEW, 2 * last):
        if remembered:
            return remembered == "channels_last"
        raise InvalidInput(
            f"{where}: {first:,} channels of {last} samples look like {last} channels of {first:,} samples "
            "with the axes swapped. Set `axes` to channels_last if they are, or else to channels_first.",
            setting="axes",
            choices=["channels_last", "channels_first"],
        )
    return False
