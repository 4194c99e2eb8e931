"""The server gives the command line's images, when it should and to whom it should."""

import json
import struct

import ismrmrd
import numpy as np
from harness import CLOSE, Reply, ServerCase, config, error, packed, text

NOISE = ismrmrd.ACQ_IS_NOISE_MEASUREMENT


def identity(patient, measurement, **needs):
    dependencies = "".join(
        f"<measurementDependency><dependencyType>{kind}</dependencyType><measurementID>{name}</measurementID></measurementDependency>"
        for kind, name in needs.items()
    )
    return (
        f"<subjectInformation><patientID>{patient}</patientID></subjectInformation>"
        f"<measurementInformation><measurementID>{measurement}</measurementID>{dependencies}</measurementInformation>"
    )


class Images(ServerCase):
    def test_are_those_of_the_command_line(self):
        server = self.serve()
        for protocol, name in [
            ("--slices 3 --repetitions 2", "sense"),
            ("--matrix 16x20x14 --acceleration 1 --te 2,4", "auto"),
            ("--trajectory epi --repetitions 3", "grappa"),
            ("--trajectory epi --acceleration 1 --slices 4 --multiband 2 --repetitions 3", "auto"),
            ("--acceleration 1 --slices 4 --multiband 2 --caipi-shift 2 --repetitions 2", "grappa"),
            ("--trajectory epi --acceleration 1 --directions 2 --shots 2", "adc"),
            ("--trajectory radial --series mrf --readouts 4 --repetitions 300 --snr 1000", "mrf"),
            ("--trajectory spiral --slices 3", "auto"),
            ("--acceleration 1 --te 2,4 --off-resonance 50", "fieldmap"),
            ("--trajectory radial --readouts 9 --repetitions 5", "auto"),
        ]:
            with self.subTest(protocol):
                scan = self.simulate(protocol)
                expected = self.command_line(scan, f"--pipeline {name}")
                for wait in (False, True):
                    reply = server.ask(scan.stream(name, wait=wait))
                    reply.images = {key: image for key, image in reply.images.items() if key[0] == 0}
                    self.assert_same(reply, expected)

    def test_come_while_data_still_arrive(self):
        scan = self.simulate("--repetitions 3")
        server = self.serve()
        for flagged in (True, False):
            with server.connect() as (link, received):
                link.sendall(scan.stream(readouts=[]))
                for repetition in range(3):
                    for readout in scan.readouts:
                        if not flagged:
                            readout.clear_flag(ismrmrd.ACQ_LAST_IN_SLICE)
                        if readout.idx.repetition == repetition:
                            link.sendall(packed(readout))
                    # Without flags, only the second repetition shows how long the first was.
                    for number in [repetition] if flagged else [[], [0, 1], [2]][repetition]:
                        self.assertEqual(next(received).repetition, number)
                link.sendall(CLOSE)
                self.assertIn("3 images by sense", Reply(list(received)).text)

    def test_wait_for_a_calibration_that_comes_last_or_is_interleaved(self):
        server = self.serve()
        scan = self.simulate()
        expected = self.command_line(scan)
        for readout in scan.readouts:
            readout.clear_flag(ismrmrd.ACQ_LAST_IN_SLICE)
        late = [each for each in scan.readouts if each.is_flag_set(ismrmrd.ACQ_IS_PARALLEL_CALIBRATION)]
        early = [each for each in scan.readouts if not each.is_flag_set(ismrmrd.ACQ_IS_PARALLEL_CALIBRATION)]
        early[-1].set_flag(ismrmrd.ACQ_LAST_IN_SLICE)
        self.assert_same(server.ask(scan.stream(readouts=early + late)), expected)

        scan = self.simulate("--acceleration 1 --repetitions 5 --snr 2000")
        kept = [
            each
            for each in scan.readouts
            if each.is_flag_set(NOISE) or each.idx.kspace_encode_step_1 % 2 == each.idx.repetition % 2
        ]
        self.assert_same(server.ask(scan.stream(readouts=kept)), self.command_line(scan), 0.15)

    def test_are_unfolded_after_a_full_first_repetition(self):
        scan = self.simulate("--acceleration 1 --repetitions 2 --snr 2000")
        kept = scan.readouts[:-36] + scan.readouts[-36::2]
        self.assert_same(self.serve().ask(scan.stream(readouts=kept)), self.command_line(scan), 0.05)

    def test_of_collapsed_slices_are_followed_by_an_error(self):
        scan = self.simulate("--acceleration 1 --slices 2")
        for readout in scan.readouts[-36:]:
            readout.set_flag(ismrmrd.ACQ_IS_PARALLEL_CALIBRATION)
        self.assertRegex(self.serve().ask(scan.stream()).text, "ERROR.*multi-slice")

    def test_are_sent_again_after_a_late_line_or_refused(self):
        scan = self.simulate("--acceleration 1 --repetitions 3")
        expected = self.command_line(scan)
        server = self.serve()
        scan.readouts[80].set_flag(ismrmrd.ACQ_LAST_IN_SLICE)
        reply = server.ask(scan.stream())
        self.assertEqual(len(reply.sent), 4)
        self.assertIn("sent again", reply.text)
        self.assert_same(reply, expected)
        self.assertIn("wait", server.ask(scan.stream(readouts=scan.readouts + scan.readouts[70:71])).text)

    def test_that_need_the_whole_scan_wait_for_it(self):
        server = self.serve()
        scan = self.simulate("--trajectory radial --readouts 36")
        reply = server.ask(scan.stream("cs", regularizer="temporal-tv", spokes_per_frame=12, iterations=20))
        options = "--regularizer temporal-tv --spokes-per-frame 12 --iterations 20"
        self.assertEqual(len(reply.sent), 3)
        self.assert_same(reply, self.command_line(scan, options), 1e-3)

        scan = self.simulate("--te 10,40,90 --decay")
        expected = self.command_line(scan, "--pipeline t2")
        for floats in (True, False):
            sent = server.ask(scan.stream("t2", **{} if floats else {"pixels": "uint16"})).sent
            maps = [image for image in sent if image.meta["DataRole"] == "Quantitative"]
            self.assertEqual((len(sent), len(maps)), (4, 2))
            values = maps[0].data * float(maps[0].meta.get("RescaleSlope", 1))
            times = next(iter(expected.values())).data
            np.testing.assert_allclose(values, times if floats else np.minimum(times, 409.5), atol=0.06, rtol=1e-3)

    def test_are_integers_of_one_scale_on_request(self):
        scan = self.simulate("--slices 3")
        expected = self.command_line(scan, "--pipeline grappa")
        server = self.serve()
        bits = "<userParameterLong><name>BitsStored</name><value>16</value></userParameterLong>"
        bits = f"<userParameters>{bits}</userParameters>"
        for stream, top in [
            (scan.stream("Generic_Cartesian_Grappa.xml", wait="True"), 4095),
            (scan.stream("grappa", sections=bits), 65535),
        ]:
            reply = server.ask(stream)
            for key, image in reply.images.items():
                self.assertEqual(image.data.dtype, np.uint16)
                self.assertLessEqual(image.data.max(), top)
                self.assertEqual(image.meta["Keep_image_geometry"], "1")
                self.assertLess(error(image.data * float(image.meta["RescaleSlope"]), expected[key].data), 0.01)
            self.assertEqual(len({image.meta["RescaleSlope"] for image in reply.sent}) > 1, "too bright" in reply.text)


class Configs(ServerCase):
    def test_parameters_set_options_and_name_no_file(self):
        scan = self.simulate()
        server = self.serve()
        reply = server.ask(scan.stream("invertcontrast", config="sense", complex="true", **{"lambda": 0.05}))
        self.assert_same(reply, self.command_line(scan, "--complex --lambda 0.05"))
        for name in ("noise", "field_map", "coil-maps", "prior"):
            reply = server.ask(scan.stream(**{name: "scan.mrd"}))
            self.assertRegex(reply.text, "^ERROR.*names a file")
            self.assertFalse(reply.images)
        reply = server.ask(scan.stream("../scan.mrd", output="stolen.nii", lamda=0.05))
        self.assertIn("WARNING the config is not one", reply.text)
        self.assertIn("WARNING these parameters mean nothing here: lamda, output", reply.text)
        self.assert_same(reply, self.command_line(scan))
        self.assertFalse((self.folder / "stolen.nii").exists())
        self.assertRegex(server.ask(scan.stream(iterations=-1)).text, "^ERROR.*iterations")

    def test_gadgetrons_client_is_answered_in_its_order(self):
        scan = self.simulate()
        server = self.serve()
        chain = text(
            2, "<gadgetronStreamConfiguration><gadget><name>NoiseSummary</name></gadget></gadgetronStreamConfiguration>"
        )
        self.assertEqual(server.ask(chain).text, "")
        self.assertIn("mrirecon", server.ask(struct.pack("<HQQQ", 6, 0, 7, 18) + b"gadgetron::version").text)
        waveform = struct.pack("<H28xHH8x", 1026, 2, 1) + bytes(8)
        for first in (config("default.xml"), chain, b""):
            reply = server.ask(first + text(3, scan.xml) + waveform + b"".join(map(packed, scan.readouts)))
            self.assertEqual("picks a pipeline" in reply.text, first == chain)
            self.assert_same(reply, self.command_line(scan))


class Dependencies(ServerCase):
    def test_noise_serves_its_own_patient_alone(self):
        scan = self.simulate("--acceleration 1")
        noise = [each for each in scan.readouts if each.is_flag_set(NOISE)]
        lines = scan.readouts[len(noise) :]
        server = self.serve()
        self.assertNotIn(
            "ERROR",
            server.ask(scan.stream("default_measurement_dependencies.xml", noise, identity("P7", "1_2_3_10"))).text,
        )

        def ask(patient, name):
            return server.ask(scan.stream("auto", lines, identity(patient, "1_2_3_11", Noise=name), snr_units=True))

        for name in ("1_2_3_10", "10"):
            self.assert_same(ask("P7", name), self.command_line(scan, "--snr-units"))
        for patient, name in [("P8", "1_2_3_10"), ("P7", "1_2_3_9")]:
            self.assertRegex(ask(patient, name).text, "ERROR.*noise scan")
        for number in range(64):
            server.ask(scan.stream("auto", noise[:1], identity("P9", number)))
        self.assertRegex(ask("P7", "10").text, "ERROR.*noise scan")
        self.assertNotRegex(server.said(), "P[789]")

    def test_a_field_map_serves_its_own_patient_alone(self):
        echoes = self.simulate("--acceleration 1 --off-resonance 100 --te 2,4", "echoes")
        scan = self.simulate("--trajectory epi --acceleration 1 --off-resonance 100")
        expected = self.command_line(scan, "--field-map echoes.mrd")
        server = self.serve()
        for patient in ("P7", "xxxx", "Anonymous1"):
            reply = server.ask(echoes.stream("fieldmap", sections=identity(patient, "20")))
            self.assertEqual(reply.sent[0].meta["DataRole"], "Quantitative")
        self.assert_same(server.ask(scan.stream("b0", sections=identity("P7", "21"))), expected, 2e-3)
        self.assert_same(server.ask(scan.stream(sections=identity("xxxx", "21", FieldMap="20"))), expected, 2e-3)
        for patient in ("P8", "xxxx", "Anonymous1"):
            self.assertIn("holds no field map", server.ask(scan.stream("b0", sections=identity(patient, "21"))).text)


class Send(ServerCase):
    def test_writes_what_the_command_line_writes(self):
        self.simulate("--matrix 12x36 --slices 3 --repetitions 2")
        port = self.serve().port
        self.assertIn(
            "12 images",
            self.mrirecon(f"send scan.mrd --port {port} --readout-ms 0.1 --parameter g-factor=1 -o sent.nii"),
        )
        self.mrirecon("scan.mrd -o local.nii")
        sent, local = [(self.folder / name).read_bytes() for name in ("sent.nii", "local.nii")]
        self.assertEqual(sent[:352], local[:352])
        self.assertLess(error(np.frombuffer(sent[352:], np.float32), np.frombuffer(local[352:], np.float32)), 1e-4)
        self.assertTrue((self.folder / "sent_gfactor.nii").exists())
        self.assertIn("holds no field map", self.mrirecon(f"send scan.mrd --port {port} --config b0 -o failed.mrd", 1))
        self.assertIn("--readout-ms", self.mrirecon(f"send scan.mrd --port {port} --paced -o failed.mrd", 1))
        self.assertFalse((self.folder / "failed.mrd").exists())

    def test_lists_the_echo_times_that_it_gave(self):
        self.simulate("--te 10,20")
        self.mrirecon(f"send scan.mrd --port {self.serve().port} --parameter te=1,2 -o sent.nii")
        frames = json.loads((self.folder / "sent.json").read_text())["frames"]
        self.assertEqual([frame["echo_time_ms"] for frame in frames], [1, 2])
