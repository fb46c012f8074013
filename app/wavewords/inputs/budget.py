"""What one request has used of its limits."""

from dataclasses import dataclass

from wavewords.limits import Limits


@dataclass(slots=True)
class Budget:
    limits: Limits
    samples: int = 0
    unpacked: int = 0
    files: int = 0

    def spend(self, samples: int) -> None:
        """Counts samples against the request's limit. Call it before taking memory for them."""
        self.samples += samples
        self.limits.enforce("max_samples", self.samples, "The number of samples, over all channels,")

    def unpack(self, size: int) -> None:
        self.unpacked += size
        self.limits.enforce("max_unpacked_bytes", self.unpacked, "The unpacked size so far, in bytes,")

    def count_files(self, more: int) -> None:
        self.files += more
        self.limits.enforce("max_files", self.files, "The number of files")
