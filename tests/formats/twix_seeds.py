"""Writes small twix files for the fuzzer to start from, into the folder given."""

import sys

import numpy as np
from twix_writer import LAST, LOW_GAIN, NAVIGATOR, NOISE, REVERSED, Measurement, Readout, coils, protocol, write_twix


def line(number, *bits):
    samples = np.arange(16).reshape(2, 8) + 1j * number
    return Readout(samples, {"line": number}, bits, (4, 2, 0), ice=(17384, *[16384] * 5, 17384))


yaps = protocol((4, 4, 1), (100, 100, 5), coils("AB") | {"sDiffusion.ulMode": 2})
ramps = {"alRegridMode": 2, "alRegridRampupTime": 20, "alRegridFlattopTime": 50, "alRegridRampdownTime": 20}
study = {"RECOMPOSE": {"tPatientName": "A^B", "PatientBirthDay": "19810203"}}
lines = Measurement(yaps, study, [line(0), line(1, LOW_GAIN), line(2), line(3, LAST)], (2, 2j), padding=0)
train = [line(2, NAVIGATOR), line(2, NAVIGATOR, REVERSED), line(0), line(1, REVERSED), line(2), line(3, REVERSED, LAST)]
adjustment = Measurement(coils("BA"), {}, [line(0, NOISE)], padding=0)
write_twix(f"{sys.argv[1]}/vb.dat", [lines], "VB")
write_twix(
    f"{sys.argv[1]}/ve.dat", [adjustment, Measurement(yaps, {"YAPS": ramps}, train, padding=0)], first_offset=320
)
