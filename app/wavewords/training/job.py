"""A training job: stored before it is acknowledged, and turned into a version's files by a worker."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from wavewords.engine.batch import Batch
from wavewords.engine.context import FitContext
from wavewords.inputs.dataset import Dataset, Signature
from wavewords.model.archive import read_archive, write_archive
from wavewords.model.fit import fit_model
from wavewords.model.model import Card, Model
from wavewords.store.keys import FileName
from wavewords.training.comparison import Comparison, LiveFiles, compare
from wavewords.training.examples import examples_json
from wavewords.training.files import model_files
from wavewords.training.seen import Seen


@dataclass(frozen=True)
class JobResult:
    card: Card
    files: dict[FileName, bytes]
    comparison: Comparison | None


@dataclass(frozen=True)
class Job:
    dataset: Dataset
    method: str
    options: dict[str, Any]
    seed: int

    def to_bytes(self) -> bytes:
        data = self.dataset
        manifest = {
            "request": {"method": self.method, "options": self.options, "seed": self.seed},
            "labels": data.labels,
            "source_unit": data.source_unit,
            "signature": data.signature.model_dump(mode="json"),
        }
        origins = np.frombuffer(orjson.dumps(list(data.origins)), np.uint8)  # too many for a manifest
        arrays = {
            **vars(data.batch),
            "y": data.y,
            "sources": data.sources,
            "runs": data.runs,
            "origins": origins,
            "fingerprints": data.fingerprints,
        }
        return write_archive(manifest, {name: array for name, array in arrays.items() if array is not None})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Job":
        manifest, arrays = read_archive(content)
        dataset = Dataset(
            batch=Batch(arrays["values"], arrays["starts"], arrays["lengths"]),
            labels=manifest["labels"],
            y=arrays["y"],
            sources=arrays.get("sources"),
            runs=arrays.get("runs"),
            origins=orjson.loads(arrays["origins"].tobytes()),
            signature=Signature.model_validate(manifest["signature"]),
            notes=[],
            # A job of release 1.0.0 does not say, and its windows' sources may be files.
            source_unit=manifest.get("source_unit", "files" if "runs" in arrays else "sources"),
            fingerprints=arrays.get("fingerprints"),
        )
        return cls(dataset, **manifest["request"])

    def train(self, context: FitContext) -> Model:
        return fit_model(self.dataset, self.method, self.options, context).model

    def run(self, context: FitContext, live: LiveFiles | None = None) -> JobResult:
        fitted = fit_model(self.dataset, self.method, self.options, context)
        card, files = fitted.model.card, model_files(fitted.model)
        context.limits.enforce("max_model_bytes", len(files["bundle.npz"]), "The model's size in bytes")
        files["examples.json"] = examples_json(self.dataset, card.report)
        files["seen.npz"] = Seen.of(fitted).to_bytes()
        return JobResult(card, files, compare(fitted.model, live, fitted) if live else None)
