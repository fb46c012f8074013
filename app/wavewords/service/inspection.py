"""Reading data as training would, and training nothing."""

from wavewords.inputs.read import inspect
from wavewords.inputs.summary import Inspection
from wavewords.limits import Limits
from wavewords.service.requests import InspectRequest
from wavewords.store.store import Store
from wavewords.training.promotion import live_signature


def inspect_data(request: InspectRequest, limits: Limits, store: Store) -> Inspection:
    previous = live_signature(store.record(request.model)) if request.model else None
    return inspect(request.series, request.labels, request.sources, request.layout, limits, previous=previous)
