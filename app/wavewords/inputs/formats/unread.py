"""Formats that are known and not read, so that a refusal can name each and the way out."""

import re

from wavewords.errors import InvalidInput

_CSV, _WAV, _ZIP = "Export it as CSV", "Convert it to WAV or FLAC", "Send a zip or a .tar.gz"
_KNOWN = [
    (rb"MATLAB 7\.3", "a MATLAB 7.3 file", "Save it again with `save -v7`"),
    (rb"\x89HDF\r\n|CDF[\x01\x02\x05]", "an HDF5 or netCDF file", "Save its arrays as .npz or Parquet"),
    (rb"TDS[mh].\0\0\0", "a TDMS file", f"{_CSV} or Parquet, as the Python package npTDMS can"),
    (
        rb"(0 {7}|\xffBIOSEMI).{160}\d\d\.\d\d\.\w{4}\.\d\d\.\d\d",
        "an EDF or BDF file",
        f"{_CSV}, as EDFbrowser and MNE can",
    ),
    (rb"MDF {5}\d", "an MDF file", f"{_CSV} or Parquet, as asammdf can"),
    (rb"#ROSBAG|\x89MCAP", "a ROS recording", "Export its topic as CSV"),
    (rb"SQLite format 3\0", "an SQLite database", "Export its table as CSV"),
    (rb"ARROW1\0\0|FEA1\0", "an Arrow or Feather file", "Save it as Parquet"),
    (rb"ID3[\x02-\x04]|\xff[\xfb\xfa\xf3\xf2\xe3\xf1\xf9]", "an MP3 or AAC file", _WAV),
    (rb"OggS\0|\0...ftyp|FORM....AIF|\x1aE\xdf\xa3", "an Ogg, M4A, AIFF or video file", _WAV),
    (
        rb"\x80[\x02-\x05][^ -~]|\x80[\x02\x03][c}\](]",
        "a pickle, which can run code",
        "Save it as .npz or Parquet",
    ),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _ZIP),
    (rb"Rar!\x1a\x07", "a RAR archive", _ZIP),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _ZIP),
    (rb"%PDF-\d|\x89PNG|\xff\xd8\xff|GIF8[79]a", "a document or an image", "Send the samples themselves"),
]
_ANY = re.compile(b"|".join(b"(?P<n%d>%s)" % (at, one[0]) for at, one in enumerate(_KNOWN)), re.S)


def refuse_known(name: str, start: bytes) -> None:
    if match := _ANY.match(start):
        _, kind, way_out = _KNOWN[int(str(match.lastgroup)[1:])]
        raise InvalidInput(f"{name}: this is {kind}, and is not read. {way_out}.")
