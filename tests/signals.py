"""Generated series that many tests share."""

import numpy as np

UP = list(range(32))
ZIG = [0, 5] * 16


def noisy(series, seed):
    return (np.array(series) + np.random.default_rng(seed).normal(0, 0.2, np.shape(series))).tolist()


def up_and_zig(labels=("up", "zig"), copies=4):
    """A training request: noisy copies of a ramp and of a zigzag."""
    series = [
        noisy(shape, copies * kind + copy) for kind, shape in enumerate((UP, ZIG)) for copy in range(copies)
    ]
    return {"series": series, "labels": [label for label in labels for _ in range(copies)]}


def slow_job():
    """A training request that is small to send, and takes long enough to be caught running."""
    rng = np.random.default_rng(0)
    series = rng.integers(0, 9, (900, 32)).tolist()
    return {"series": series, "labels": ["up", "zig"] * 450, "options": {"groups": 2048}, "promote": True}


RATE = 8000  # Hz, of the sounds below


def hum(frequency, count, rng, *, length=1024, channels=1):
    """(count, channels, length): noise and a tone of 300 Hz, with a second tone in the last channel."""

    def tone(hertz, *shape):
        return np.sin(2 * np.pi * hertz * np.arange(length) / RATE + rng.uniform(0, 7, (*shape, 1)))

    series = rng.normal(size=(count, channels, length)) + tone(300, count, channels)
    series[:, -1] += tone(frequency, count)
    return series


def knocks(resonance, count, rng, *, period=70, length=1024):
    """(count, 1, length): impacts that ring a resonance, as a faulty bearing's do."""
    time = np.arange(length) + rng.uniform(0, period, (count, 1, 1))
    ringing = np.exp(-(time % period) / 12) * np.sin(2 * np.pi * resonance / RATE * (time % period))
    return ringing + rng.normal(0, 0.05, ringing.shape)


def word(formants, rng, *, pitch=100, length=2400, silence=300):
    """(1, samples): a buzz whose one resonance glides through `formants`, between two silences."""
    time, harmonics = np.arange(length), np.arange(pitch, RATE / 2, pitch)[:, None]
    formant = np.interp(time, np.linspace(0, length, len(formants)), formants)
    waves = np.sin(2 * np.pi * harmonics * time / RATE + rng.uniform(0, 7, harmonics.shape))
    sound = np.pad(
        (waves / (1 + ((harmonics - formant) / 150) ** 2)).sum(axis=0), rng.integers(200, silence, 2)
    )
    return sound[None] + rng.normal(0, 0.01, len(sound))


def recording(label="label", seed=0):
    """Two devices, each with 5 windows of 32 for either class, and 3 rows over."""
    lines = [f"PacketCounter,time (s),device,{label},x"]
    for at, device in enumerate(("p1", "p2")):
        samples = noisy(UP * 5 + ZIG * 5 + ZIG[:3], 2 * seed + at)
        lines += [f"{k},{k / 16},{device},{'up' if k < 160 else 'zig'},{x}" for k, x in enumerate(samples)]
    return "\n".join(lines)
