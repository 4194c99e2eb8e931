"""The readouts and the study of a small Siemens scan of the test object."""

import itertools

import numpy as np
from twix_writer import (
    LAST,
    Readout,
)
from world import CENTRE, SLICE, TILT, signal

FOV = (168, 150, 4)
MATRIX = (28, 25, 1)
SECRET = "Qzx"
STUDY = {
    "YAPS": {"tPatientPosition": "FFS", "tFrameOfReference": "1.3.12.2.1107.5.2.19.1.1.20240229131415000.0.0.0"},
    "DICOM": {"Manufacturer": SECRET, "ManufacturersModelName": SECRET, "InstitutionName": SECRET + "\1\n<&"},
    "RECOMPOSE": {
        "tPatientName": SECRET + 'ü^O"N',
        "PatientID": SECRET,
        "PatientBirthDay": "19810203",
        "PatientSex": 1,
    },
}


def lines_of(matrix=MATRIX, fov=FOV, channels=2, slices=(0,), repetitions=1):
    """A Siemens scanner stores the conjugate, oversampled twice."""
    centre = (matrix[0], matrix[1] // 2, matrix[2] // 2)
    places = list(itertools.product(range(matrix[2]), range(matrix[1])))
    k = [
        ((i - centre[0]) / 2 / fov[0], (y - centre[1]) / fov[1], (z - centre[2]) / fov[2])
        for z, y in places
        for i in range(2 * matrix[0])
    ]
    readouts = []
    for repetition, (counter, offset) in itertools.product(range(repetitions), enumerate(slices)):
        samples = signal(1000 * np.array(k), matrix, fov, (0, 0, offset), channels).conj() * (1 + repetition)
        for (z, y), line in zip(places, np.split(samples, len(places), axis=1), strict=True):
            counters = {"line": y, "partition": z, "slice": counter, "repetition": repetition}
            readouts.append(
                Readout(line, counters, (), centre, CENTRE + offset * SLICE, TILT, stamp=9000 + len(readouts))
            )
        readouts[-1].bits = (LAST,) if counter == len(slices) - 1 else ()
    return readouts
