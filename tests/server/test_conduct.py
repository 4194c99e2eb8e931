"""The server and its client lose nothing, leak nothing and label truly."""

import re
import resource
import shutil
import socket
import struct
import subprocess

import ismrmrd
import numpy as np
from harness import CLOSE, PROGRAM, Reply, ServerCase, config, error, messages, packed, text


class RawData(ServerCase):
    def test_a_lost_copy_is_told_to_the_client_and_the_log(self):
        scan = self.simulate()
        server = self.serve("--save-raw", "raw", "-q")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
        for name in ("auto", "b0"):
            self.assertIn("could not save the raw data", server.ask(scan.stream(name)).text)
        self.assertEqual(server.said().count("could not be saved"), 2)

    def test_servers_share_a_folder_and_make_it_again(self):
        stream = self.simulate().stream()
        servers = [self.serve("--save-raw", "raw") for _ in range(2)]
        shutil.rmtree(self.folder / "raw")
        for server in servers:
            server.ask(stream)
        self.assertEqual([file.read_bytes() for file in (self.folder / "raw").iterdir()], 2 * [stream + CLOSE])

    def test_the_copy_of_a_dropped_connection_opens(self):
        scan = self.simulate("--repetitions 3")
        server = self.serve("--save-raw", "raw")
        with server.connect() as (link, received):
            link.sendall(scan.stream()[:-3000])
            link.shutdown(socket.SHUT_WR)
            list(received)
        server.stop()
        (saved,) = (self.folder / "raw").iterdir()
        self.assertIn("2 whole repetitions", self.mrirecon(f"{saved} -o again.nii"))

    def test_an_anonymous_send_tells_the_server_nothing(self):
        scan = self.simulate()
        subject = "<subjectInformation><patientName>SECRET</patientName></subjectInformation>"
        scan.path.write_bytes(scan.stream(sections=subject) + CLOSE)
        server = self.serve("--save-raw", "raw")
        self.mrirecon(f"send scan.mrd --anonymize --port {server.port} -o sent.mrd")
        for file in (self.folder / "sent.mrd", *(self.folder / "raw").iterdir()):
            self.assertNotIn(b"SECRET", file.read_bytes())


class Survival(ServerCase):
    def test_a_bad_sample_costs_its_own_frame(self):
        server = self.serve()
        for protocol, name in [("", "sense"), ("--trajectory radial", "auto"), ("--trajectory radial", "realtime")]:
            with self.subTest(protocol=protocol, config=name):
                scan = self.simulate(f"{protocol} --repetitions 4")
                next(each for each in scan.readouts if each.idx.repetition == 1).data[1, 5] = np.nan
                reply = server.ask(scan.stream(name))
                self.assertEqual([image.repetition for image in reply.sent], [0, 2, 3], reply.text)
                self.assertRegex(reply.text, "WARNING.*not finite.*repetition 1")
                self.assertTrue(all(np.isfinite(image.data).all() for image in reply.sent))

    def test_a_closed_log_does_not_end_the_server(self):
        stream = self.simulate().stream()
        with subprocess.Popen([PROGRAM, "serve", "--port", "0", "--device", "cpu"], stderr=subprocess.PIPE) as server:
            try:
                port = int(re.search(rb"port (\d+)", server.stderr.readline())[1])
                server.stderr.close()
                for _ in range(3):
                    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rb") as file:
                        link.sendall(stream + CLOSE)
                        self.assertEqual(len(Reply(list(messages(file.read))).sent), 1)
            finally:
                server.terminate()
        self.assertEqual(server.returncode, 0)


class Labels(ServerCase):
    def test_the_window_frames_the_rescaled_values_in_whole_numbers(self):
        scan = self.simulate("--acceleration 1")
        server = self.serve()
        for pixels in ("float", "uint16"):
            (image,) = server.ask(scan.stream(pixels=pixels, snr_units=True)).sent
            brightest = image.data.max() * float(image.meta.get("RescaleSlope", 1))
            self.assertAlmostEqual(int(image.meta["WindowWidth"]), brightest, delta=1)
            self.assertAlmostEqual(int(image.meta["WindowCenter"]), brightest / 2, delta=1)

    def test_each_echo_goes_once_with_its_time(self):
        scan = self.simulate("--acceleration 1 --te 10,20,40")
        for readout in scan.readouts:
            if readout.idx.kspace_encode_step_1 == 35:
                readout.set_flag(ismrmrd.ACQ_LAST_IN_SLICE)
        sent = self.serve().ask(scan.stream()).sent
        self.assertEqual([float(image.meta["EchoTime"]) for image in sent], [10, 20, 40])

    def test_a_volume_whose_partitions_are_all_flagged_goes_once(self):
        scan = self.simulate("--matrix 12x10x6 --acceleration 1")
        for readout in scan.readouts:
            if readout.idx.kspace_encode_step_1 == 9:
                readout.set_flag(ismrmrd.ACQ_LAST_IN_SLICE)
        reply = self.serve().ask(scan.stream())
        self.assertEqual(len(reply.sent), 1)
        self.assert_same(reply, self.command_line(scan))

    def test_integer_slices_share_a_scale_though_the_first_is_dim(self):
        scan = self.simulate("--acceleration 1 --slices 3")
        for readout in scan.readouts:
            if readout.idx.slice == 0 and not readout.is_flag_set(ismrmrd.ACQ_IS_NOISE_MEASUREMENT):
                readout.data[:] *= 0.01
        server = self.serve()
        floats, integers = (
            np.stack([image.data for image in server.ask(scan.stream(pixels=pixels)).sent])
            for pixels in ("float", "uint16")
        )
        self.assertLess(error(integers / integers.max(), floats / floats.max()), 0.01)


class Notices(ServerCase):
    def test_steps_that_are_not_applied_are_named(self):
        scan = self.simulate()
        server = self.serve()
        for step in ("Denoise", "T2W", "NonLinear_Spirit"):
            reply = server.ask(scan.stream(f"Generic_Cartesian_Grappa_{step}.xml"))
            self.assertRegex(reply.text, f"WARNING.*does not apply.*{step.split('_')[0].lower()}")
        self.assertNotIn("does not apply", server.ask(scan.stream("Generic_Cartesian_Grappa_SNR.xml")).text)

    def test_parameters_may_be_spelled_as_open_recon_does_and_saved_with_a_byte_order_mark(self):
        scan = self.simulate()
        parameters = text(5, '\ufeff{"parameters": {"virtualCoils": 2}}')
        stream = config("sense") + text(3, scan.xml) + parameters + b"".join(map(packed, scan.readouts))
        self.assert_same(self.serve().ask(stream), self.command_line(scan, "--virtual-coils 2"))

    def test_a_server_on_loopback_needs_no_warning(self):
        server = self.serve()
        server.ask(struct.pack("<HQQQ", 6, 0, 7, 18) + b"gadgetron::version")
        self.assertNotIn("authentication", server.said())
