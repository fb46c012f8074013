"""The files that the store keeps for a version."""

import orjson

from wavewords.model.model import Model
from wavewords.store.keys import FileName


def model_files(model: Model) -> dict[FileName, bytes]:
    """The bundle, and its report and search as JSON, which can be shown without loading the bundle."""
    details = model.card.model_dump(mode="json", include={"report", "search"})
    return {"bundle.npz": model.to_bytes(), "details.json": orjson.dumps(details)}
