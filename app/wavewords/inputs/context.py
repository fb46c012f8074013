"""What the readers of one request share."""

from dataclasses import dataclass, field
from typing import Any

from wavewords.inputs.dataset import Signature
from wavewords.inputs.layout import Layout
from wavewords.limits import Limits

_NO_LAYOUT = Layout()


@dataclass(slots=True)
class Context:
    layout: Layout  # what the request says; it is binding, while what the model remembers only fills in
    limits: Limits
    signature: Signature | None = None  # None in training
    labelled: bool = False  # whether the data must hold its own labels
    recording: bool = False  # whether the data is known to be one recording
    learned: dict[str, Any] = field(default_factory=dict)  # settings for the model to remember
    samples: int = 0
    unpacked: int = 0

    @property
    def remembered(self) -> Layout:
        return self.signature.layout if self.signature else _NO_LAYOUT

    @property
    def model_rate(self) -> float | None:
        """The rate that series must end at, if there is one."""
        return (self.signature and self.signature.sample_rate) or self.layout.sample_rate

    def spend(self, samples: int) -> None:
        """Counts samples against the request's limit, before memory is taken for them."""
        self.samples += samples
        self.limits.enforce("max_samples", self.samples, "The number of samples, over all channels,")

    def unpack(self, size: int) -> None:
        self.unpacked += size
        self.limits.enforce("max_unpacked_bytes", self.unpacked, "The unpacked size so far, in bytes,")

    def learn(self, roles: dict[str, int], names: list[str] | None) -> None:
        """Keeps the roles' columns for later files: by name where there is one, as positions may shift."""
        for role, at in roles.items():
            named = names and names[at] and not names[at].lstrip("-").isdecimal()
            self.learned.setdefault(f"{role}_column", names[at] if names and named else at + 1)
