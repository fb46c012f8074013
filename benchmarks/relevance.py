"""How often relevance peaks on a short event in generated white noise: python -m benchmarks.relevance"""

import numpy as np

from benchmarks.common import print_table
from wavewords import WaveWordsClassifier

LENGTHS, SEEDS, EACH = (128, 256, 512, 1024), 3, 30
BURST = np.sin(np.arange(12) * np.pi / 2 + 0.5)
EVENTS = {f"Burst of 12 samples, {size} times the noise": size * BURST for size in (4, 16)}
EVENTS |= {f"Spike of 3 samples, {size} times the noise": np.full(3, size) for size in (5, 15)}


def found(event: np.ndarray, length: int, seed: int) -> float:
    """Trains on series with and without the event, and explains as many more that have it."""
    rng = np.random.default_rng(seed)
    series, starts = rng.normal(size=(3 * EACH, length)), rng.integers(length - len(event), size=2 * EACH)
    for one, start in zip(series[EACH:], starts, strict=True):
        one[start : start + len(event)] += event
    model = WaveWordsClassifier().fit(series[: 2 * EACH], np.arange(2).repeat(EACH))
    offsets = [relevance.argmax() for relevance in model.explain(series[2 * EACH :])] - starts[EACH:]
    return ((offsets >= 0) & (offsets < len(event))).mean()


def main() -> None:
    rows = (
        [
            name,
            *(f"{np.mean([found(event, length, seed) for seed in range(SEEDS)]):.0%}" for length in LENGTHS),
        ]
        for name, event in EVENTS.items()
    )
    print_table(["Event, in a series of", *LENGTHS], rows)


if __name__ == "__main__":
    main()
