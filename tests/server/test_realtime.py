import re

import numpy as np
from harness import ServerCase, error


class RealTime(ServerCase):
    def truth(self):
        """A full scan of the same phantom, without noise."""
        return next(
            iter(self.command_line(self.simulate("--matrix 48 --acceleration 1 --snr 0", "full")).values())
        ).data

    def test_frames_sharpen_by_the_window_and_the_warm_start(self):
        truth = self.truth()
        server = self.serve()
        for trajectory in ("radial --readouts 9", "spiral --acceleration 1"):
            scan = self.simulate(f"--matrix 48 --trajectory {trajectory} --repetitions 12 --snr 300")
            reply = server.ask(scan.stream("realtime"))
            self.assertEqual([image.repetition for image in reply.sent], list(range(12)), reply.text)
            first, last = (error(reply.sent[number].data, truth) for number in (0, -1))
            self.assertLess(last, 0.13, trajectory)
            self.assertLess(last, (0.5 if "radial" in trajectory else 1.05) * first)

    def test_the_image_and_the_maps_follow_the_data(self):
        truth = self.truth()
        scan = self.simulate("--matrix 48 --trajectory radial --readouts 15 --repetitions 30 --snr 0")
        for readout in scan.readouts[15 * 5 :]:
            # The object moves by 10 voxels, and two coils change places.
            readout.data[:] = readout.data[[1, 0, 2, 3]] * np.exp(-2j * np.pi * 10 * readout.traj[:, 0])
        reply = self.serve().ask(scan.stream("realtime"))
        self.assertLess(error(reply.sent[-1].data[..., 10:], truth[..., :-10]), 0.2)

    def test_short_and_blank_frames_spoil_no_others(self):
        scan = self.simulate("--matrix 32 --trajectory radial --readouts 13 --repetitions 6 --snr 0")
        for readout in scan.readouts:
            readout.clear_all_flags()
            readout.data[:] *= readout.idx.repetition > 0
        reply = self.serve().ask(scan.stream("realtime", scan.readouts[1:30] + scan.readouts[31:]))
        self.assertEqual([image.repetition for image in reply.sent], [1, 2, 3, 4, 5])

    def test_a_slice_that_moves_starts_afresh(self):
        scan = self.simulate("--matrix 32 --trajectory radial --readouts 13 --repetitions 4 --snr 0")
        for readout in scan.readouts[39:]:
            readout.position[2] = 200
            readout.data[:] *= 1e-3
        *_, before, after = self.serve().ask(scan.stream("realtime")).sent
        self.assertEqual(after.position[2], 200)
        self.assertLess(after.data.max(), 2e-3 * before.data.max())

    def test_frames_may_be_cut_by_count(self):
        scan = self.simulate("--matrix 32 --trajectory radial --readouts 40")
        reply = self.serve().ask(scan.stream("golden_radial_mode2_realtime.xml", readouts_per_frame=8, window=2))
        self.assertEqual([image.repetition for image in reply.sent], list(range(5)))

    def test_a_backlog_slows_the_sender_or_is_skipped_and_counted(self):
        scan = self.simulate("--matrix 32 --trajectory radial --readouts 5 --repetitions 40")
        server = self.serve()
        self.assertEqual(len(server.ask(scan.stream("realtime", iterations=40)).sent), 40)
        reply = server.ask(scan.stream("realtime", iterations=2000, skip=True))
        skipped = int(re.search(r"(\d+) frames skipped", reply.text)[1])
        self.assertGreater(skipped, 0)
        self.assertEqual(skipped + len(reply.sent), 40)
        self.assertEqual(reply.sent[-1].repetition, 39)

    def test_lines_are_refused(self):
        self.assertIn("radial or spiral", self.serve().ask(self.simulate().stream("realtime")).text)
