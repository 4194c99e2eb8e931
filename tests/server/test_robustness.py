"""One client harms neither another nor the server."""

import contextlib
import os
import random
import struct
import time
from concurrent.futures import ThreadPoolExecutor

from harness import CLOSE, Reply, ServerCase, config, packed, text


class Robustness(ServerCase):
    def test_a_fault_gets_a_text_and_a_close(self):
        scan = self.simulate()
        server = self.serve("--memory", "40M")
        start = scan.stream(readouts=[])
        readout = packed(scan.readouts[-1])
        for stream, cause in [
            (b"GET / HTTP/1.1\r\n\r\n", "unknown type"),
            (struct.pack("<HI", 3, 2**31), "limit"),
            (config("auto") + readout, "before the header"),
            (text(3, "<a"), "does not parse"),
            (start + text(3, scan.xml), "second header"),
            (start + text(5, "{oops"), "JSON"),
            (start, "no imaging readouts"),
            (start + readout[:2] + readout[2:4] + struct.pack("<Q", 1 << 53) + readout[12:], "compressed"),
            (start + readout[:-4] + struct.pack("<f", float("nan")), "not finite|centre"),
            (scan.stream(readouts=scan.readouts[:1] * 1300), "memory"),
        ]:
            with self.subTest(cause):
                self.assertRegex(server.ask(stream).text, f"ERROR.*({cause})")
        self.assertIn("images by", server.ask(scan.stream()).text)

    def test_an_endless_solve_is_stopped(self):
        stream = self.simulate().stream("sense", iterations=100000, tolerance=0, snr_units=True)
        server = self.serve("--time-limit", "1")
        for _ in range(2):
            self.assertRegex(server.ask(stream).text, "ERROR.*time-limit")

    def test_scans_that_do_not_fit_together_take_turns(self):
        scan = self.simulate("--acceleration 1 --repetitions 20")
        server = self.serve("--memory", "24M", "--threads", "1")
        stream = scan.stream(wait=True)
        with ThreadPoolExecutor(8) as pool:
            for reply in pool.map(server.ask, 8 * [stream]):
                self.assertEqual(len(reply.sent), 20, reply.text)

    def test_a_surplus_client_is_sent_away(self):
        stream = self.simulate().stream()
        server = self.serve("--connections", "1")
        with server.connect() as (link, received):
            link.sendall(stream[:5000])
            self.assertIn("all the connections", server.ask(b"").text)
            link.sendall(stream[5000:] + CLOSE)
            self.assertIn("images by", Reply(list(received)).text)

    def test_an_idle_client_is_sent_away(self):
        stream = self.simulate().stream()
        with self.serve("--idle", "2").connect() as (link, received):
            link.sendall(stream[:5000])
            self.assertIn("--idle", Reply(list(received)).text)

    def test_sigterm_finishes_the_scan_in_hand(self):
        scan = self.simulate("--repetitions 2")
        server = self.serve()
        stream = scan.stream()
        with server.connect() as (_, idle), server.connect() as (link, received):
            link.sendall(stream[:-100])
            first = next(received)
            server.process.terminate()
            self.assertIn("stopping", Reply(list(idle)).text)
            link.sendall(stream[-100:] + CLOSE)
            self.assert_same(Reply([first, *received]), self.command_line(scan))
        self.assertEqual(server.process.wait(), 0)

    def test_raw_data_are_kept_when_the_reconstruction_fails(self):
        scan = self.simulate()
        server = self.serve("--save-raw", "raw")
        stream = scan.stream("b0")
        self.assertIn("ERROR", server.ask(stream).text)
        server.stop()
        (saved,) = (self.folder / "raw").iterdir()
        self.assertEqual(saved.read_bytes(), stream + CLOSE)
        self.assertEqual(saved.stat().st_mode & 0o77, 0)
        self.mrirecon(f"{saved} -o again.nii")

    def test_good_clients_among_bad_ones(self):
        """MRIRECON_SCANS sets the number of good ones, of which 8 run at once."""
        kinds = [
            ("", "sense"),
            ("--acceleration 3", "grappa"),
            ("--trajectory radial", "auto"),
            ("--trajectory epi --acceleration 1 --slices 3", "direct"),
        ]
        scans = [self.simulate(protocol, f"scan{number}") for number, (protocol, _) in enumerate(kinds)]
        streams = [scan.stream(name) for scan, (_, name) in zip(scans, kinds, strict=True)]
        expected = [self.command_line(scan, f"--pipeline {name}") for scan, (_, name) in zip(scans, kinds, strict=True)]
        live = scans[2].stream("realtime", readouts_per_frame=5)
        server = self.serve("--idle", "30", "--connections", "64")

        def client(number):
            dice = random.Random(number)
            whole = dice.choice([*streams, live])
            cut = whole[: dice.randrange(len(whole))]
            with contextlib.suppress(OSError), server.connect() as (link, _):
                link.sendall(dice.choice([cut, cut + dice.randbytes(5000), dice.randbytes(100), whole + CLOSE]))
                if number % 10 == 0:
                    time.sleep(0.3)
            self.assert_same(server.ask(streams[number % 4]), expected[number % 4])

        with server.connect() as (stalled, _), ThreadPoolExecutor(8) as pool:
            stalled.sendall(streams[0][:70000])
            list(pool.map(client, range(int(os.environ.get("MRIRECON_SCANS", "40")))))
