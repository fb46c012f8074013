"""What every classifier offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from wavewords.engine.arrays import Floats, Singles
from wavewords.engine.stage import Stage


@dataclass(frozen=True)
class Classifier(Stage, ABC):
    classes: int
    size: int

    @abstractmethod
    def scores(self, features: Singles) -> Floats:
        """(series, classes), graded; the highest wins. A row does not depend on the other rows."""

    def direction(self, label: int) -> Singles | None:
        """For a linear classifier, the weights that favour this class over the others."""
        return None
