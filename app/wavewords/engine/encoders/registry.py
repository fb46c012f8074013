"""The encoders by the names that `options.encoder` takes."""

from typing import Literal

from wavewords.engine.encoders.base import Encoder
from wavewords.engine.encoders.bossanova import BossaNova
from wavewords.engine.encoders.bow import Bow
from wavewords.engine.encoders.vlad import Vlad

EncoderName = Literal["bow", "bossanova", "vlad"]

ENCODERS: dict[EncoderName, type[Encoder]] = {"bow": Bow, "bossanova": BossaNova, "vlad": Vlad}
