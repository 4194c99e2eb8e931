"""Schedules, dictionaries and waveforms, as other programs write them."""

import ismrmrd
import nibabel
import numpy as np
from world import Case

SPOKES = "simulate --trajectory radial --matrix 24 --coils 4 --device cpu"


def write_cfl(path, values):
    path.with_suffix(".hdr").write_text("# Dimensions\n" + " ".join(map(str, values.shape)) + "\n")
    values.astype("c8").T.tofile(path)


class Series(Case):
    def test_a_schedule_from_a_spreadsheet_reads_as_a_clean_one(self):
        self.mrirecon(f"{SPOKES} --series mrf --repetitions 80 --readouts 2 --snr 1000 -o scan.h5")
        clean, _ = self.image("scan.h5 --schedule scan_schedule.csv")
        rows = [line.split(",") for line in (self.folder / "scan_schedule.csv").read_text().upper().split()]
        (self.folder / "odd.csv").write_bytes(
            ("\ufeff" + "".join(f'"{tr}"; {flip}\r\n' for flip, tr in rows) + "\r\n").encode()
        )
        np.testing.assert_array_equal(self.image("scan.h5 --schedule odd.csv")[0], clean)
        np.testing.assert_array_equal(self.image("scan.h5 --pipeline mrf")[0], clean)
        (self.folder / "odd.csv").write_text("".join(f"{i or ''},{flip},{tr}\n" for i, (flip, tr) in enumerate(rows)))
        np.testing.assert_array_equal(self.image("scan.h5 --schedule odd.csv")[0], clean)
        for text, cause in (
            ("flip_deg,tr_ms\n180,20\n" + 80 * "9,12\n", "without the inversion"),
            ("flip_deg,tr_ms\n" + 80 * "9,12000\n", "microseconds"),
            ("10,12\n", "names the two columns"),
            ("flip_deg;tr_ms\n1,5;12,5\n", "line 2"),
            ("flip_deg,tr_ms\n9,12\n", "only 1 pulses"),
        ):
            (self.folder / "odd.csv").write_text(text)
            self.refuses("scan.h5 --schedule odd.csv", cause)

    def test_a_dictionary_may_be_a_list(self):
        self.mrirecon(f"{SPOKES} --series t2 --repetitions 16 --readouts 6 --snr 1000 -o scan.h5")
        t2_ms = np.geomspace(20, 400, 300)
        write_cfl(
            self.folder / "own.cfl", np.exp(-8 * np.arange(1, 17)[:, None] / t2_ms).reshape(1, 1, 1, 1, 1, 16, -1)
        )
        write_cfl(self.folder / "own_parameters.cfl", np.array([0 * t2_ms + 1000, t2_ms]).reshape(1, 1, 1, 1, 1, 2, -1))
        self.image("scan.h5 --dictionary own.cfl")
        found, truth = (nibabel.load(self.folder / name).get_fdata() for name in ("image_t2.nii", "scan_t2.nii.gz"))
        self.assertAlmostEqual(np.median(found[truth == 62]), 62, delta=3)
        self.refuses("scan.h5 --basis own.cfl", "limit is 16")
        write_cfl(self.folder / "long.cfl", np.ones((1, 1, 1, 1, 1, 30, 1)))
        self.refuses("scan.h5 --basis long.cfl", "only 16 contrasts")

    def test_a_stored_waveform_sorts_the_spokes_and_is_written_out(self):
        self.mrirecon(f"{SPOKES} --breathing 15 --tr 100 --readouts 200 -o scan.h5")
        self.image("scan.h5 --motion-states 4")
        from_data = np.loadtxt(self.folder / "image_breathing.tsv", skiprows=1)
        np.testing.assert_allclose(from_data[:, 1], np.arange(200) / 10)
        self.refuses("scan.h5 --motion-states 4 --breathing waveform", "no waveform")

        belt = np.sin(np.arange(1100) / 37) ** 4
        with ismrmrd.Dataset(self.folder / "scan.h5", create_if_needed=False) as file:
            for first in range(0, 1100, 100):
                for number, values in ((0, belt[::-1]), (2, belt)):
                    stretch = ismrmrd.Waveform.from_array((1000 * values[None, first : first + 100]).astype("u4"))
                    stretch.waveform_id, stretch.time_stamp, stretch.sample_time_us = number, 8 * first, 20000
                    file.append_waveform(stretch)
        self.assertEqual(self.image("scan.h5 --motion-states 4")[0].shape[3], 4)
        stored = np.loadtxt(self.folder / "image_breathing.tsv", skiprows=1)
        self.assertGreater(np.corrcoef(stored[:, 2], belt[:1000:5])[0, 1], 0.9999)
