import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import weakref

import ismrmrd
import mrirecon
import nibabel
import numpy as np
from support import InFolder, error

ENDLESS = {"iterations": 100000, "tolerance": 0, "fourier": "exact", "device": "cpu"}


def readouts_of(path):
    with ismrmrd.Dataset(path, mode="r") as file:
        return file.read_xml_header(), [file.read_acquisition(i) for i in range(file.number_of_acquisitions())]


class Files(InFolder):
    def test_arrays_and_geometry_are_those_of_the_commands_nifti(self):
        for words in ("--slices 3 --repetitions 2", "--matrix 21x24x13 --acceleration 1"):
            scan = self.simulate(words)
            self.command("scan.h5 --pipeline sense --complex --lambda 0.01 -o theirs.nii")
            theirs = nibabel.load(self.folder / "theirs.nii")
            result = mrirecon.reconstruct(
                scan, pipeline="sense", complex=True, lambda_=0.01, snr_units=False, prior=None
            )
            self.assertEqual(result.data.dtype, np.complex64)
            self.assertLess(error(result.data.squeeze(), np.asarray(theirs.dataobj)), 1e-5)
            np.testing.assert_allclose(result.affine, theirs.affine, atol=1e-3)
            self.assertEqual(result.report["choices"]["pipeline"], "sense")

    def test_data_outlive_their_result(self):
        scan = self.simulate()
        data = mrirecon.reconstruct(scan).data
        expected = data.copy()
        gc.collect()
        mrirecon.reconstruct(scan, iterations=9)
        np.testing.assert_array_equal(data, expected)

    def test_maps_have_names_and_units(self):
        scan = self.simulate("--te 10,30,60 --decay --acceleration 1")
        result = mrirecon.reconstruct(scan, pipeline="t2")
        self.assertEqual((result.image().units, result.image("m0").units), ("ms", ""))
        doubled = mrirecon.reconstruct(scan, pipeline="t2", te=np.array([20, 60, 120]))
        self.assertAlmostEqual(doubled.data[20, 24, 0, 0] / result.data[20, 24, 0, 0], 2, 2)

    def test_slices_that_form_no_volume_are_separate_images(self):
        xml, readouts = readouts_of(self.simulate("--slices 2"))
        with ismrmrd.Dataset(self.folder / "crossed.h5") as file:
            file.write_xml_header(xml)
            for each in readouts:
                if each.idx.slice == 1:
                    each.phase_dir[:], each.slice_dir[:] = list(each.slice_dir), list(each.phase_dir)
                file.append_acquisition(each)
        with self.assertWarnsRegex(mrirecon.ReconstructionWarning, "form 2 images"):
            result = mrirecon.reconstruct(self.folder / "crossed.h5")
        self.assertEqual({image.counter("slice") for image in result.images}, {0, 1})
        self.assertRaisesRegex(mrirecon.Error, "choose among", lambda: result.data)

    def test_errors_and_warnings_have_the_librarys_words(self):
        scan = self.simulate()
        self.assertRaisesRegex(mrirecon.Error, "needs a field map", mrirecon.reconstruct, scan, pipeline="b0")
        self.assertRaisesRegex(mrirecon.Error, "no option named lamda", mrirecon.reconstruct, scan, lamda=1)
        self.assertRaisesRegex(mrirecon.Error, "cannot read", mrirecon.reconstruct, os.fsdecode(b"caf\xe9.h5"))
        self.assertRaisesRegex(TypeError, "not an array", mrirecon.reconstruct, scan, field_map=np.zeros((4, 4)))
        self.assertWarnsRegex(mrirecon.ReconstructionWarning, "aliased", mrirecon.reconstruct, scan, pipeline="direct")
        self.assertRaises(ZeroDivisionError, mrirecon.reconstruct, scan, progress=lambda fraction: 1 / fraction)

    def test_the_wheel_finds_its_dicom_module(self):
        mrirecon.reconstruct_to_file(self.simulate("--slices 2"), f"{self.folder}/dicom/")
        self.assertEqual(len(list(self.folder.glob("dicom/*.dcm"))), 2)

    def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(self):
        scan = self.simulate("--matrix 128 --trajectory radial")
        before = set(self.folder.iterdir())
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            mrirecon.reconstruct_to_file(scan, self.folder / "image.nii", **ENDLESS)
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_a_forked_worker_reconstructs_and_returns_its_result(self):
        scan = self.simulate("--matrix 128 --slices 2")
        expected = mrirecon.reconstruct(scan, threads=2, device="cpu")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            result = pool.apply_async(mrirecon.reconstruct, (scan,), {"threads": 2, "device": "cpu"}).get(120)
        self.assertLess(error(result.data, expected.data), 1e-5)
        self.assertEqual(result.image().counter("slice", plane=1), 1)

    def test_python_exits_cleanly_past_a_daemon_thread_at_work(self):
        self.simulate("--matrix 128 --trajectory radial")
        program = f"""
import threading, mrirecon
begun = threading.Event()
work = lambda: mrirecon.reconstruct("scan.h5", progress=lambda _: begun.set(), **{ENDLESS})
threading.Thread(target=work, daemon=True).start()
begun.wait()
"""
        for _ in range(5):
            ended = subprocess.run([sys.executable, "-c", program], cwd=self.folder, capture_output=True, timeout=120)
            self.assertEqual((ended.returncode, ended.stderr), (0, b""))


class Pushed(InFolder):
    def test_images_are_those_of_the_file(self):
        scan = self.simulate("--trajectory radial --slices 2")
        xml, readouts = readouts_of(scan)
        images, fractions = [], []
        reconstructor = mrirecon.Reconstructor(xml, images.append, progress=fractions.append, device="cpu")
        with self.assertRaisesRegex(ValueError, "the header gives"):
            reconstructor.push(readouts[-1].getHead(), readouts[-1].data.T, readouts[-1].traj)
        for each in readouts:
            reconstructor.push(each.getHead(), each.data, each.traj)
        self.assertEqual(reconstructor.finish().images, [])
        whole = mrirecon.reconstruct(scan, device="cpu")
        self.assertLess(error(np.concatenate([image.data for image in images], axis=2), whole.data), 1e-4)
        self.assertEqual(ismrmrd.ImageHeader.from_buffer_copy(images[1].mrd_header()).slice, 1)
        self.assertEqual(fractions[-1], 1)

    def test_another_thread_cancels(self):
        xml, readouts = readouts_of(self.simulate("--matrix 128 --trajectory radial"))
        reconstructor = mrirecon.Reconstructor(xml, self.fail, wait=True, **ENDLESS)
        for each in readouts:
            reconstructor.push(each.getHead(), each.data, each.traj)
        threading.Timer(0.2, reconstructor.cancel).start()
        self.assertRaises(mrirecon.Cancelled, reconstructor.finish)

    def test_a_host_whose_method_is_the_callback_is_collected(self):
        class Host:
            def __init__(self, xml):
                self.reconstructor = mrirecon.Reconstructor(xml, self.take, progress=self.take)

            def take(self, _):
                pass

        host = weakref.ref(Host(readouts_of(self.simulate())[0]))
        gc.collect()
        self.assertIsNone(host())
