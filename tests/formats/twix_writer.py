"""Writes Siemens twix files, of the VB layout or the later one."""

import struct
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

END, PHYSIOLOGY, LOW_GAIN, LAST, NAVIGATOR, REFERENCE, ALSO_IMAGE, REVERSED, NOISE = 0, 5, 10, 11, 21, 22, 23, 24, 25
COUNTERS = ("line", "average", "slice", "partition", "echo", "phase", "repetition", "set", "segment")


@dataclass
class Readout:
    #: [channel, sample]
    samples: np.ndarray
    counters: dict = field(default_factory=dict)
    bits: tuple = ()
    #: The centre column, line and partition.
    centre: tuple = (0, 0, 0)
    position: tuple = (0, 0, 0)
    #: Its columns are the phase, read and slice directions.
    rotation: Rotation = field(default_factory=Rotation.identity)
    ice: tuple = (0,) * 7
    stamp: int = 0


def header_of(readout, length, is_vb, channel=0):
    x, y, z, w = readout.rotation.as_quat()
    channels, samples = readout.samples.shape
    start = struct.pack("<5I", length, 7, 1, readout.stamp, 0) + (b"" if is_vb else bytes(20))
    counters = [readout.counters.get(name, 0) for name in COUNTERS] + [0] * 5
    flags = sum(1 << bit for bit in readout.bits)
    middle = struct.pack(
        "<Q2H14H4HfI2H", flags, samples, channels, *counters, 0, 0, readout.centre[0], 0, 0, 0, *readout.centre[1:]
    )
    place = struct.pack("<7f", *readout.position, w, x, y, z)
    ice = struct.pack("<7H", *readout.ice)
    if is_vb:
        return start + middle + ice + bytes(2) + place + struct.pack("<2H", channel, 0)
    return start + middle + place + ice + bytes(50)


def block_of(readout, is_vb):
    rows = readout.samples.astype("<c8")
    if is_vb:
        length = len(rows) * 128 + rows.nbytes
        return b"".join(header_of(readout, length, True, 2 * c) + row.tobytes() for c, row in enumerate(rows))
    channels = b"".join(struct.pack("<24xH6x", 2 * c) + row.tobytes() for c, row in enumerate(rows))
    return header_of(readout, 192 + len(channels), False) + channels


def xprotocol(sections, corrections):
    def parameter(name, value):
        if isinstance(value, str):
            return f'<ParamString."{name}">\n{{ <Comment> "a {{ brace" "{value}" }}\n'
        return f'<ParamDouble."{name}"> {{ <Precision> 6 {value or ""} }}\n'

    members = "".join(f'<ParamDouble."dRawDataCorrectionFactor{part}">{{ }}' for part in ("Im", "Re"))
    coils = "".join(f"{{ {{ {c.imag} }} {{ {c.real} }} }}" for c in corrections)
    selects = (
        f'<ParamArray."CoilSelects"> {{ <MaxSize> 9 <Default> <ParamArray.""> {{ <Default> <ParamMap.""> '
        f"{{ {members} }} {{ }} }} {{ <MinSize> 1 {coils} }} }}"
    )
    maps = (
        f'<ParamMap."{name}">\n{{\n{"".join(parameter(*each) for each in values.items())}'
        f'{selects if name == "YAPS" else ""}}}\n'
        for name, values in sections.items()
    )
    return f'<XProtocol>\n{{\n<ParamMap."">\n{{\n{"".join(maps)}}}\n}}\n'


@dataclass
class Measurement:
    yaps: dict
    #: By section of the XProtocol.
    meas: dict
    #: Any iterable.
    readouts: list
    corrections: tuple = ()
    #: twixtools takes a VB file with a short header for a later one.
    padding: int = 10000

    def write(self, file, is_vb):
        quoted = {key: f'"{value}"' if isinstance(value, str) else value for key, value in self.yaps.items()}
        lines = "".join(f"{key}\t = \t{value}\n" for key, value in quoted.items() if value != 0)
        buffers = {
            "Config": "<XProtocol> { }".ljust(self.padding),
            "Meas": xprotocol({"YAPS": {}} | self.meas, self.corrections),
            "MeasYaps": f"### ASCCONV BEGIN ###\n{lines}### ASCCONV END ###\n",
        }
        text = b"".join(
            name.encode() + struct.pack("<xI", len(body)) + body.encode("latin-1") for name, body in buffers.items()
        )
        text += b"?" * (-(len(text) + 8) % 32)
        file.write(struct.pack("<2I", len(text) + 8, len(buffers)) + text)
        for number, readout in enumerate(self.readouts):
            if number % 100 == 3 and not is_vb:
                file.write(header_of(Readout(np.zeros((0, 0)), bits=(PHYSIOLOGY,)), 256, False) + b"?" * 64)
            file.write(block_of(readout, is_vb))
        file.write(block_of(Readout(np.zeros((1, 16)), bits=(END,)), is_vb))


def write_twix(path, measurements, layout="VE", first_offset=10240):
    with open(path, "wb") as file:
        if layout == "VB":
            measurements[-1].write(file, True)
            return
        table = struct.pack("<2I", 0, len(measurements))
        file.seek(first_offset)
        for measurement in measurements:
            start = file.tell()
            measurement.write(file, False)
            length = 0 if layout == "XA" and len(measurements) == 1 else file.tell() - start
            table += struct.pack("<2I2Q128x", 1, 1, start, length)
            file.write(bytes(-file.tell() % 512))
        file.seek(0)
        file.write(table)


def protocol(matrix, fov_mm, more=()):
    """The MeasYaps of a Cartesian scan without oversampling along phase or slice."""
    return {
        "tProtocolName": "test",
        "sKSpace.lBaseResolution": matrix[0],
        "sKSpace.lPhaseEncodingLines": matrix[1],
        "sKSpace.lPartitions": matrix[2] if matrix[2] > 1 else 64,
        "sKSpace.lImagesPerSlab": matrix[2] if matrix[2] > 1 else 64,
        "sKSpace.ucDimension": 4 if matrix[2] > 1 else 2,
        "sKSpace.ucTrajectory": 1,
        "sSliceArray.lSize": 1,
        "sSliceArray.asSlice[0].dReadoutFOV": fov_mm[0],
        "sSliceArray.asSlice[0].dPhaseFOV": fov_mm[1],
        "sSliceArray.asSlice[0].dThickness": fov_mm[2],
        "sRXSPEC.alDwellTime[0]": 10000,
        "alTR[0]": 20000,
        "alTE[0]": 4000,
        "alTE[1]": 9000,
        "alTI[0]": 150000,
        "sPrepPulses.ucInversion": 4,
    } | dict(more)


def coils(names):
    entries = {}
    for number, name in enumerate(names):
        entry = f"sCoilSelectMeas.aRxCoilSelectData[0].asList[{number}]."
        entries |= {entry + "sCoilElementID.tElement": name, entry + "lADCChannelConnected": number + 1}
    return entries
