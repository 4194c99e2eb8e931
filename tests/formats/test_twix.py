import contextlib
import io
import json
import struct
import subprocess

import numpy as np
import pydicom
import twixtools
from twix_scans import FOV, MATRIX, SECRET, STUDY, lines_of
from twix_writer import (
    ALSO_IMAGE,
    COUNTERS,
    LAST,
    LOW_GAIN,
    NAVIGATOR,
    NOISE,
    REFERENCE,
    REVERSED,
    Measurement,
    Readout,
    coils,
    protocol,
    write_twix,
)
from world import AXES, CENTRE, TILT, Case, memory_cap, noise, read_mrd, signal


class Twix(Case):
    def write(self, readouts, yaps=(), meas=(), layout="VE", before=(), corrections=(), name="scan.dat"):
        scan = Measurement(protocol(MATRIX, FOV, yaps), dict(meas), readouts, corrections)
        write_twix(self.folder / name, [*before, scan], layout)

    def test_every_layout_places_interleaved_slices_in_the_patient(self):
        for layout in ("VB", "VE", "XA"):
            with self.subTest(layout):
                self.write(lines_of(slices=(5, -5, 0)), {"sSliceArray.lSize": 3}, layout=layout, name="any.name")
                self.assert_shows_object("any.name", (28, 25, 3, 1), 1e-4)
                self.assertNotIn("warning", self.said)
                self.assertEqual((self.sidecar["EchoTime"], self.sidecar["RepetitionTime"]), (0.004, 0.02))
                self.assertNotIn("InversionTime", self.sidecar)

    def test_converted_readouts_are_those_that_twixtools_reads(self):
        random = np.random.default_rng(1)
        for layout in ("VB", "VE"):
            readouts = [
                Readout(
                    noise((3, length), length),
                    dict(zip(COUNTERS, random.integers(0, 9, 9), strict=True)),
                    (REVERSED,) * (length % 2),
                    tuple(random.integers(1, 9, 3)),
                    random.normal(size=3),
                    TILT,
                    stamp=length,
                )
                for length in range(17, 28)
            ]
            self.write(readouts, layout=layout)
            self.mrirecon(f"convert scan.dat -o {layout}.h5")
            with contextlib.redirect_stdout(io.StringIO()):
                peer = twixtools.read_twix(
                    str(self.folder / "scan.dat"),
                    parse_geometry=False,
                    parse_pmu=False,
                    keep_syncdata=False,
                    verbose=False,
                )
            for ours, theirs in zip(read_mrd(self.folder / f"{layout}.h5")[1], peer[-1]["mdb"], strict=True):
                np.testing.assert_array_equal(ours.data, theirs.data)
                c, t, place = ours.idx, theirs.mdh.Counter, theirs.mdh.SliceData.SlicePos
                self.assertEqual(
                    (c.kspace_encode_step_1, c.kspace_encode_step_2, c.average, c.slice, c.contrast, c.phase),
                    (t.Lin, t.Par, t.Ave, t.Sli, t.Eco, t.Phs),
                )
                self.assertEqual((c.repetition, c.set, c.segment), (t.Rep, t.Set, t.Seg))
                self.assertEqual(
                    (ours.center_sample, c.user[5], c.user[6]),
                    (theirs.mdh.CenterCol, theirs.mdh.CenterLin, theirs.mdh.CenterPar),
                )
                self.assertEqual(list(ours.position), [place.Sag, place.Cor, place.Tra])
                self.assertEqual(ours.is_flag_set(22), theirs.is_flag_set("REFLECT"))
                self.assertEqual(ours.acquisition_time_stamp, theirs.mdh.TimeStamp)

    def test_an_oversampled_slab_gives_the_same_image_once_converted(self):
        yaps = protocol((20, 20, 10), (150, 120, 64)) | {
            "sKSpace.lImagesPerSlab": 8,
            "sKSpace.dSliceOversamplingForDialog": 0.25,
            "sKSpace.dPhaseOversamplingForDialog": 0.25,
        }
        self.write(lines_of((20, 20, 10), (150, 150, 80), 1), yaps, STUDY)
        direct = self.assert_shows_object("scan.dat --complex", (20, 16, 8, 1), 1e-4)
        for name in ("scan.h5", "scan.mrd"):
            self.mrirecon(f"convert scan.dat -o {name}")
            np.testing.assert_array_equal(self.image(f"{name} --complex")[0], direct)
        self.assertIn("raw data", self.mrirecon("convert scan.dat -o scan.h5", 1))
        subprocess.run(["ismrmrd_read_timing_test", "scan.h5"], cwd=self.folder, capture_output=True, check=True)

    def test_noise_comes_from_the_adjustment_by_the_names_of_the_coils(self):
        values = noise((3, 256)) * np.array([[1], [10], [100]])
        survey = Readout(noise((2, 32)), centre=(16, 1, 0))
        adjustment = Measurement(protocol(MATRIX, FOV, coils("BCA")), {}, [Readout(values, bits=(NOISE,)), survey])
        self.write(lines_of(), coils("AB"), before=[adjustment])
        self.mrirecon("convert scan.dat -o scan.h5")
        first, second = read_mrd(self.folder / "scan.h5")[1][:2]
        np.testing.assert_allclose(first.data, values[[2, 0]], rtol=1e-6)
        self.assertEqual((first.sample_time_us, second.sample_time_us, second.is_flag_set(19)), (5, 10, False))
        self.assertRegex(self.mrirecon("info scan.dat"), r"noise from +measurement 1")

        self.write(lines_of(), coils("AD"), before=[adjustment])
        self.assert_shows_object("scan.dat", (28, 25, 1, 1), 1e-4)
        self.assertIn("other coils", self.said)

    def test_measurement_picks_one_of_several(self):
        earlier = Measurement(protocol(MATRIX, FOV, {"tProtocolName": "scout"}), {}, lines_of(slices=(-6, 0)))
        self.write(lines_of(), before=[earlier])
        self.assertRegex(self.mrirecon("info scan.dat"), r"1 +scout\n +2 +test")
        self.assert_shows_object("scan.dat", (28, 25, 1, 1))
        self.assert_shows_object("scan.dat --measurement 1", (28, 25, 2, 1))
        self.refuses("scan.dat --measurement 3", "the file has 2")

    def test_lines_at_a_lower_gain_are_corrected(self):
        readouts, factors = lines_of(), np.array([2 + 0.3j, 1.9 - 0.4j])
        for readout in readouts[10:15]:
            readout.samples, readout.bits = readout.samples / factors[:, None], (LOW_GAIN,)
        self.write(readouts, corrections=factors)
        self.assert_shows_object("scan.dat", (28, 25, 1, 1), 1e-4)
        self.write(readouts)
        self.refuses("scan.dat", "raw data correction")

    def test_integrated_reference_lines_serve_grappa(self):
        readouts = lines_of(channels=6)
        for y, readout in enumerate(readouts):
            readout.bits += ((REFERENCE,) + (ALSO_IMAGE,) * (y % 2 == 0)) * (6 <= y < 19)
        kept = [each for y, each in enumerate(readouts) if y % 2 == 0 or REFERENCE in each.bits]
        self.write(kept, {"sPat.lAccelFactPE": 2, "sPat.ucRefScanMode": 2})
        self.assert_shows_object("scan.dat --pipeline grappa", (28, 25, 1, 1), 0.01)

    def test_epi_on_ramps_with_a_diffusion_table(self):
        times = 30 + 5 * (np.arange(68) + 0.5)
        area = np.interp(
            times, np.arange(401), np.cumsum(np.interp(np.arange(401) - 0.5, (0, 100, 300, 400), (0, 1, 1, 0)))
        )
        gain = 28 / (300 - 2 * 4.5) / FOV[0]
        kx = (area - 150) * gain
        # The scanner centres the field of view with a constant frequency, which is right on the flat top alone.
        ramp_turns = (kx - (times - 200) * gain) * (CENTRE @ AXES[0])
        directions = np.array([[0, 0, 0], [0.6, -0.8, 0], [-0.36, 0.48, -0.8]])
        readouts = []
        for repetition, direction in enumerate(directions):
            b = 1000 * np.outer(direction, direction)
            entries = (*(b.diagonal() * np.sign(direction)), b[0, 1], b[0, 2], b[1, 2], b.trace())
            ice = tuple(round(16384 + value) for value in entries)
            for place, y in enumerate((12, 12, 12, *range(25))):
                sign = -1 if place % 2 == 0 else 1
                k = 1000 * np.stack([sign * kx, np.full(68, (y - 12) / FOV[1]), np.zeros(68)], axis=1)
                samples = signal(k, MATRIX, FOV) * np.exp(-2j * np.pi * sign * (ramp_turns + 0.03))
                bits = (REVERSED,) * (sign < 0) + (NAVIGATOR, 1) * (place < 3) + (LAST,) * (y == 24)
                readouts.append(
                    Readout(samples.conj(), {"line": y, "repetition": repetition}, bits, (34, 12, 0), CENTRE, TILT, ice)
                )
        ramps = {"alRegridMode": 2, "alRegridRampupTime": 100, "alRegridFlattopTime": 200, "alRegridRampdownTime": 100}
        self.write(
            readouts,
            {"sRXSPEC.alDwellTime[0]": 5000, "sDiffusion.alBValue[1]": 1000},
            {"YAPS": ramps | {"lEchoSpacing": 400}},
        )
        self.assert_shows_object("scan.dat", (28, 25, 1, 3), 0.005)
        self.assertAlmostEqual(self.sidecar["EffectiveEchoSpacing"], 4e-4)
        np.testing.assert_array_equal(np.loadtxt(self.folder / "image.bval"), (0, 1000, 1000))
        # These axes are left-handed, so FSL negates none.
        np.testing.assert_allclose(np.loadtxt(self.folder / "image.bvec"), AXES @ directions.T, atol=2e-3)

    def test_the_patient_reaches_dicom_and_nothing_anonymous(self):
        self.write(lines_of(), coils([SECRET, "B"]) | {"tProtocolName": SECRET}, STUDY)
        self.mrirecon("scan.dat -o named/")
        tags = pydicom.dcmread(next((self.folder / "named").rglob("*.dcm")))
        self.assertEqual(
            (
                str(tags.PatientName),
                tags.PatientBirthDate,
                tags.PatientSex,
                tags.PatientPosition,
                tags.StudyDate,
                tags.StudyTime,
            ),
            (SECRET + 'ü^O"N', "19810203", "F", "FFS", "20240229", "131415"),
        )
        self.mrirecon("convert scan.dat -o named.h5")
        self.assertTrue(
            read_mrd(self.folder / "named.h5")[0].acquisitionSystemInformation.institutionName.endswith("<&")
        )
        for words in (
            "scan.dat -o a/d/",
            "scan.dat -o a/i.h5",
            "scan.dat -o a/i.nii --report a/r.json",
            "convert scan.dat -o a/raw.h5",
        ):
            self.mrirecon(f"{words} --anonymize")
        for path in (each for each in (self.folder / "a").rglob("*") if each.is_file()):
            self.assertNotRegex(path.read_bytes(), rb"(?i)qzx|1981-?02|2024-?02", path)
        self.assert_shows_object("a/raw.h5", (28, 25, 1, 1), 1e-4)
        self.assertEqual(json.loads((self.folder / "a/r.json").read_text())["choices"]["measurement"], "1 of 1")

    def test_a_truncated_file_gives_its_whole_repetitions(self):
        self.write(lines_of(repetitions=3), {"lRepetitions": 2})
        whole = (self.folder / "scan.dat").read_bytes()
        for ending in (b"", bytes(40000)):
            (self.folder / "cut.dat").write_bytes(
                whole[
                    : -10000
                    if not ending
                    else whole.rindex(lines_of(repetitions=3)[-4].samples[1].astype("<c8").tobytes()) + 448
                ]
                + ending
            )
            self.assert_shows_object("cut.dat", (28, 25, 1, 2), gains=(1, 2))
            self.assertIn("truncated", self.said)
        for length in (20, 10300, 20000):
            (self.folder / "cut.dat").write_bytes(whole[:length])
            self.refuses("cut.dat", "truncated")

    def test_what_makes_no_image_is_refused_by_name(self):
        for yaps, meas, cause in (
            ({"sSpecPara.lVectorSize": 512, "sKSpace.lBaseResolution": 1}, {}, "spectroscopy"),
            ({"sSpecPara.lVectorSize": 512}, {"YAPS": {"tICEProgramName": "IcePrgSpectroscopy"}}, "spectroscopy"),
            ({"sKSpace.ucTrajectory": 2}, {}, "radial.*trajectory"),
            ({}, {"YAPS": {"alRegridMode": 4}}, "sinusoidal"),
            ({"tSequenceFileName": r"%CustomerSeq%\Pulseq_15"}, {}, "--sequence"),
            ({"sKSpace.lBaseResolution": "many"}, {}, "no number"),
        ):
            self.write(lines_of(), yaps, meas)
            self.refuses("scan.dat", cause)

    def test_limits_are_refused_under_a_memory_cap(self):
        self.write(lines_of())
        whole = (self.folder / "scan.dat").read_bytes()
        first_block = 10240 + struct.unpack_from("<I", whole, 10240)[0]
        for offset, value in ((4, 1 << 31), (10240, 1 << 31), (first_block + 48, 0xFFFFFFFF)):
            (self.folder / "bad.dat").write_bytes(whole[:offset] + struct.pack("<I", value) + whole[offset + 4 :])
            self.assertIn("limit", self.mrirecon("bad.dat --threads 1", 1, **memory_cap()))
