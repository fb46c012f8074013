"""Whether a version that has just become ready goes live."""

from wavewords.inputs.dataset import Signature
from wavewords.model.model import Card
from wavewords.store.records import ModelRecord, VersionRecord


def make_ready(record: ModelRecord, entry: VersionRecord, card: Card) -> None:
    """One change of the record makes the version ready and live, so no reader sees half of it."""
    entry.finish("ready")
    entry.progress, entry.options = 1.0, dict(card.options)
    entry.accuracy, entry.beats_baseline = card.report.accuracy, card.report.beats_baseline
    if reason := _held_back(record, entry):
        entry.promotion = (
            f"Not made live: {reason.rstrip('.')}. To promote it, "
            f'PUT /models/{record.name}/live with {{"version": {entry.number}}}.'
        )
    else:
        record.live = entry.number


def _held_back(record: ModelRecord, entry: VersionRecord) -> str | None:
    if entry.promote is False:
        return "promote was false"
    if record.live is None:
        return None
    live = record.versions[record.live]
    if entry.number < live.number:
        return f"the newer version {live.number} is live"
    if entry.number <= record.rollback_watermark:
        return f"the model was rolled back to version {live.number} while this one was training"
    if entry.promote is True:
        return None
    if refusal := Signature.model_validate(entry.signature).refuses(Signature.model_validate(live.signature)):
        return f"it would refuse what callers of the live version {live.number} send: {refusal}"
    if live.beats_baseline and entry.beats_baseline is False:
        return f"the live version {live.number} beats the majority class, and this one does not"
    return None
