"""A training job: stored before it is acknowledged, and turned into a version's files by a worker."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from wavewords.engine.batch import Batch
from wavewords.engine.bundle import fit_bundle
from wavewords.engine.folds import Folds
from wavewords.engine.methods import choose_method
from wavewords.engine.report import Report, make_report
from wavewords.engine.work import Work
from wavewords.inputs.dataset import Dataset, Signature
from wavewords.model.archive import read_archive, write_archive
from wavewords.model.model import Card, Model
from wavewords.store.keys import FileName
from wavewords.training.files import model_files

EXAMPLES = 3  # of each class
PLOTTED_CLASSES, PLOTTED_CHANNELS, PLOTTED_SAMPLES = 50, 6, 400
VALIDATION = {
    "series": "each series was held out",
    "source": "whole sources were held out",
    "stretch": "whole stretches of time were held out",
}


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
            "signature": data.signature.model_dump(mode="json"),
        }
        origins = np.frombuffer(orjson.dumps(list(data.origins)), np.uint8)  # too many for a manifest
        arrays = {
            **vars(data.batch),
            "y": data.y,
            "sources": data.sources,
            "runs": data.runs,
            "origins": origins,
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
        )
        return cls(dataset, **manifest["request"])

    def train(self, work: Work) -> Model:
        data = self.dataset
        folds = Folds.of(data.batch, data.y, sources=data.sources, runs=data.runs, seed=self.seed)
        bundle, fit = fit_bundle(choose_method(self.method, self.options), data.batch, folds, work)
        reported = slice(None if folds.reportable else 0)
        rows, probabilities = fit.held_out.rows, bundle.calibration.probabilities(fit.held_out.scores)
        validation = VALIDATION[folds.unit if folds.reportable else "source"]
        report = make_report(
            data.y, rows[reported], probabilities[reported], data.labels, data.origins, validation
        )
        if folds.unit == "stretch" and data.sources is not None:
            report.notes.append(
                "Half or more of the classes come from one source each, and were validated on other "
                "stretches of that source. Expect less of a new one."
            )
        card = Card(
            method=self.method,
            options=fit.options,
            labels=data.labels,
            signature=data.signature,
            report=report,
            search=fit.search,
        )
        return Model(card, bundle)

    def run(self, work: Work) -> tuple[Card, dict[FileName, bytes]]:
        model = self.train(work)
        files = model_files(model)
        work.limits.enforce("max_model_bytes", len(files["bundle.npz"]), "The model's size in bytes")
        return model.card, {**files, "examples.json": _examples(self.dataset, model.card.report)}


def _examples(data: Dataset, report: Report) -> bytes:
    """The only training data that outlives the job: a few thinned series for the report's plots."""

    def plotted(row: int) -> list[list[float]]:
        series = data.batch[row][:PLOTTED_CHANNELS]
        thinned: list[list[float]] = series[:, :: -(-series.shape[1] // PLOTTED_SAMPLES)].tolist()
        return thinned

    examples = []
    for number, label in enumerate(data.labels[:PLOTTED_CLASSES]):
        rows = np.flatnonzero(data.y == number)
        for row in rows[:: max(1, len(rows) // EXAMPLES)][:EXAMPLES]:
            examples.append({"label": label, "origin": data.origins[row], "series": plotted(row)})
    mistakes = [{**mistake.model_dump(), "series": plotted(mistake.index)} for mistake in report.mistakes]
    return orjson.dumps({"examples": examples, "mistakes": mistakes})
