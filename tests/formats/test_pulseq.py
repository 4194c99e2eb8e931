import hashlib
import re

import nibabel
import numpy as np
import pypulseq as pp
from pulseq_scans import FOV, LINES, N, PulseqCase, Sequence, blip, echo_planar, gradient_echo, label, spiral
from twix_writer import NOISE, Measurement, Readout, protocol
from world import AXES, CENTRE, memory_cap, noise, read_mrd, signal


def in_format(text, minor):
    """Rewrites a file of format 1.5 as 1.4, or one without time shapes and extensions as 1.3 or 1.2."""
    kept = {"RF": (0, 1, 2, 3, 4, 6, 9, 10), "GRADIENTS": (0, 1, 4, 5, 6), "ADC": (0, 1, 2, 3, 6, 7)}
    if minor < 4:
        kept |= {"RF": (0, 1, 2, 3, 6, 9, 10), "GRADIENTS": (0, 1, 4, 6), "BLOCKS": range(5 + minor)}
    lines, section = [], ""
    for line in text.split("\n[SIGNATURE]")[0].replace("minor 5", f"minor {minor}").splitlines():
        section = line.strip("[]") if line.startswith("[") else section
        words = line.split()
        if section in kept and words and words[0].isdigit():
            # No block of these sequences lasts longer than its events.
            words[1] = "0" if section == "BLOCKS" else words[1]
            line = " ".join(words[i] for i in kept[section])
        lines.append(line)
    text = "\n".join(lines) + "\n"

    def compress(found):
        values = np.array(found[3].split(), float)
        steps = np.diff(values, prepend=0) + 1e-12 * (np.arange(len(values)) % 2)
        return found[0] if len(values) < int(found[2]) else found[1] + "".join(f"{step:.13f}\n" for step in steps)

    return re.sub(r"(num_samples (\d+)\n)((?:[-\d.e]+\n)+)", compress, text) if minor < 4 else text


class Pulseq(PulseqCase):
    def test_bipolar_echoes_keep_their_orientation_phase_and_times(self):
        for siemens in (True, False):
            words = self.acquire(gradient_echo(echoes=3), siemens)
            # A Siemens image is that of the conjugate samples.
            self.assert_shows_object(words if siemens else words + " --complex", (N, N, 1, 3), 2e-3)
            self.assertNotIn("warning", self.said)
            np.testing.assert_allclose(np.diff(self.sidecar["EchoTime"]), 1.02e-3, atol=1e-6)
            self.assertEqual(self.sidecar["FlipAngle"], 30)
        self.assertRegex(self.mrirecon("info scan.seq"), r"(?s)cartesian.*encoded matrix +48 x 24 x 1.*contrasts +3")

    def test_the_trajectory_is_that_of_pypulseq_in_every_format(self):
        words = self.acquire(spiral(), siemens=False)
        self.assert_shows_object(words, (N, N, 1, 1), 0.02)
        text = (self.folder / "scan.seq").read_text()
        for minor in (5, 4, 3, 2):
            (self.folder / "scan.seq").write_text(in_format(text, minor) if minor < 5 else text)
            self.mrirecon(f"convert {words} -o {minor}.h5")
            ours = np.concatenate([readout.traj for readout in read_mrd(self.folder / f"{minor}.h5")[1]])
            np.testing.assert_allclose(ours, self.k[:2].T, atol=2e-3, err_msg=minor)
        np.testing.assert_array_equal(self.image("2.h5")[0], self.image(words)[0])
        self.refuses("2.h5 --sequence scan.seq", "placed already")

    def test_a_rotation_turns_the_gradients_of_its_blocks(self):
        sequence, turns = Sequence(), np.arange(40) * np.pi / 40
        for number in range(len(turns)):
            sequence.pulse()
            sequence.prephase(label("SEG", number))
            sequence.line(label("SEG", number))
        self.acquire(sequence, siemens=False)
        k = np.outer(np.exp(1j * turns), self.k[0, : 2 * N]).ravel()
        self.store(
            np.split(signal(np.stack([k.real, k.imag, 0 * k.real], 1), (N, N, 1), (168, 168, 4)), 40, axis=1), False
        )
        text = (self.folder / "scan.seq").read_text().split("\n[SIGNATURE]")[0].replace("LABELSET", "ROTATIONS")

        def quaternion(found):
            half = turns[int(found[2])] / 2
            return f"{found[1]} {np.cos(half)} 0 0 {np.sin(half)}"

        (self.folder / "scan.seq").write_text(re.sub(r"(\d+) (\d+) SEG", quaternion, text))
        self.assert_shows_object("scan.h5 --sequence scan.seq", (N, N, 1, 1), 0.02)

    def test_slices_and_repetitions_come_from_the_pulses_and_delays_from_the_data(self):
        offsets, sequence = (6, -6, 0) * 2, Sequence(depth=0.018)
        for offset_mm in offsets:
            echo_planar(navigators=2, sequence=sequence, offset_mm=offset_mm)
        for sign in (1, -1):
            words = self.acquire(sequence, sign < 0, centres=[(0, 0, sign * z) for z in offsets], late_s=3e-6)
            self.assert_shows_object(words, (N, N, 3, 2), 0.004)
            self.assertIn("delay of 0.3", self.said)

    def test_a_field_map_corrects_segmented_epi_by_its_true_times(self):
        hertz = lambda r: 1.2 * r[..., 0] + 20  # noqa: E731
        words = self.acquire(echo_planar(shots=4), siemens=False, field=(hertz, 3e-3))
        affine = self.image(words)[1]
        places = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices((N, N, 1)), 0, -1)) * (-1, -1, 1)
        nibabel.save(
            nibabel.Nifti1Image(hertz((places - CENTRE) @ AXES.T).astype("f4"), affine), self.folder / "field.nii"
        )
        self.assert_shows_object(words + " --field-map field.nii --ghosts none --lambda 1e-5", (N, N, 1, 1), 0.005)

    def test_labelled_references_serve_grappa_and_mirrored_labels_are_warned_of(self):
        sequence = Sequence()
        sequence.add_block(pp.make_adc(256, dwell=2e-5))
        for y in (y for y in range(-N // 2, N // 2) if y % 2 == 0 or abs(y) < 7):
            sequence.pulse()
            sequence.prephase(
                blip("y", y), label("LIN", y + N // 2), label("REF", abs(y) < 7), label("IMA", y % 2 == 0)
            )
            sequence.line()
        for siemens in (True, False):
            words = self.acquire(
                sequence, siemens, coils=6, change=lambda samples, shots: samples * np.where(shots < 0, 1e-3, 1)
            )
            self.assert_shows_object(words + " --pipeline grappa", (N, N, 1, 1), 0.05)
            self.assertEqual("labels disagree" in self.said, siemens)
        self.assertRegex(self.mrirecon("info " + words), r"(?s)calibration +embedded.*noise readouts +1")

    def test_a_turbo_spin_echo_along_other_axes(self):
        sequence = Sequence()
        for shot in range(6):
            sequence.pulse(90, phase=np.pi / 2)
            sequence.prephase(sign=-1, axis="y")
            for echo in range(4):
                sequence.pulse(160, use="refocusing")
                sequence.add_block(blip("x", shot + 6 * echo - 12))
                sequence.line(axis="y")
                sequence.add_block(blip("x", 12 - shot - 6 * echo))
        self.assert_shows_object(self.acquire(sequence), (N, N, 1, 1), 2e-3)
        (self.folder / "old.seq").write_text(in_format((self.folder / "scan.seq").read_text(), 4))
        self.assertRegex(self.mrirecon("info old.seq"), r"(?s)cartesian.*24 x 24 x 1.*contrasts +1")

    def test_an_offset_slab_is_centred(self):
        sequence = Sequence(depth=0.064)
        for z in range(-4, 4):
            for y in range(-6, 6):
                sequence.pulse(offset_mm=16, thickness=0.06)
                sequence.prephase(blip("y", y), blip("z", z, fov=0.064))
                sequence.line()
        self.assert_shows_object(
            self.acquire(sequence, matrix=(N, 12, 8), centres=[(0, 0, -16)] * 96), (N, 12, 8, 1), 2e-3
        )

    def test_a_slab_along_another_axis_is_centred_too(self):
        sequence = Sequence(depth=0.064)
        for z in range(-4, 4):
            for y in range(-6, 6):
                sequence.pulse(offset_mm=28, thickness=0.16, axis="y")
                sequence.prephase(blip("y", y), blip("z", z, fov=0.064))
                sequence.line()
        words = self.acquire(sequence, matrix=(N, 12, 8), centres=[(0, -28, 0)] * 96)
        self.assert_shows_object(words, (N, 12, 8, 1), 2e-3)

    def test_a_slice_that_is_not_quite_rephased_stays_2d(self):
        sequence = Sequence(depth=0.12)
        for y in LINES:
            sequence.pulse()
            sequence.prephase(blip("y", y), blip("z", 0.6 * (-1) ** y, fov=0.12))
            sequence.line()
        self.assert_shows_object(self.acquire(sequence), (N, N, 1, 1), 2e-3)

    def test_epi_without_blips_is_a_reference_and_reversed_blips_are_a_set(self):
        sequence = Sequence()
        for up in (0, 1, -1, 1, -1):
            echo_planar(sequence=sequence, up=up)
        self.assert_shows_object(self.acquire(sequence, late_s=3e-6), (N, N, 1, 4), 0.004)
        self.assertEqual([frame["set"] for frame in self.sidecar["frames"]], [0, 0, 1, 1])

    def test_a_fingerprinting_sequence_states_its_schedule(self):
        sequence = Sequence()
        flips = 10 + 40 * np.abs(np.sin(np.arange(40) / 5))
        sequence.add_block(pp.make_delay(1e-3))
        for train in range(2):
            sequence.pulse(180, use="inversion")
            for number, degrees in enumerate(flips):
                turn = np.exp(1j * 1.9416 * (number + 40 * train))
                sequence.pulse(degrees)
                read = pp.make_trapezoid("x", flat_area=N / FOV, flat_time=9.6e-4)
                before = pp.make_trapezoid("x", area=-read.area / 2, duration=6e-4)
                adc = pp.make_adc(2 * N, duration=read.flat_time, delay=read.rise_time)
                for gradient, more in ((before, []), (read, [adc])):
                    sequence.add_block(*pp.rotate(gradient, angle=np.angle(turn), axis="z"), *more)
                sequence.add_block(pp.make_delay(1e-3 * (1 + number % 3)))
        self.mrirecon(f"convert {self.acquire(sequence)} -o converted.h5")
        header, readouts = read_mrd(self.folder / "converted.h5")
        self.assertEqual([each.idx.contrast for each in readouts], 2 * list(range(40)))
        np.testing.assert_allclose(header.sequenceParameters.flipAngle_deg, flips, rtol=1e-3)
        np.testing.assert_allclose(np.diff(header.sequenceParameters.TR)[:3], (1, 1, -2), atol=1e-6)
        self.assertEqual(self.image("scan.dat --pipeline mrf")[0].shape, (N, N, 1, 1))

    def test_each_slice_has_the_time_since_its_own_inversion(self):
        sequence = Sequence()
        sequence.add_block(pp.make_delay(1e-3))
        for y in LINES:
            for offset_mm in (0, 6):
                start = sequence.duration()[0]
                sequence.pulse(180, offset_mm, use="inversion")
                sequence.add_block(pp.make_delay(round(start + 0.15 - sequence.duration()[0], 5)))
            for offset_mm in (0, 6):
                start = sequence.duration()[0]
                sequence.pulse(offset_mm=offset_mm)
                sequence.prephase(blip("y", y))
                sequence.line()
                sequence.add_block(pp.make_delay(round(start + 0.15 - sequence.duration()[0], 5)))
        self.image(self.acquire(sequence))
        self.assertAlmostEqual(self.sidecar["InversionTime"], 0.3, delta=1e-6)

    def test_phases_that_the_adc_does_not_follow_are_removed_and_its_shift_is_kept(self):
        sequence, lines, shift_m = Sequence(), np.arange(-N // 2, N // 2), np.array([0.021, -0.014])
        spoiling = np.radians(117) * np.arange(N) ** 2 / 2
        for y, phase in zip(lines, spoiling, strict=True):
            sequence.pulse(phase=phase % (2 * np.pi))
            sequence.prephase(blip("y", y))
            sequence.line()
        change = lambda samples, shots: samples * np.exp(1j * spoiling[shots])  # noqa: E731
        self.assert_shows_object(self.acquire(sequence, change=change), (N, N, 1, 1), 2e-3)

        sequence, frequency = Sequence(), -shift_m[0] * N / FOV / 9.6e-4
        phases = -2 * np.pi * shift_m[1] * lines / FOV
        for y, phase in zip(lines, phases, strict=True):
            sequence.pulse()
            sequence.prephase(blip("y", y))
            sequence.line(freq_offset=frequency, phase_offset=phase % (2 * np.pi))
        within = np.tile(2 * np.pi * frequency * 2e-5 * (np.arange(2 * N) + 0.5), N)
        change = lambda samples, shots: samples * np.exp(-1j * (phases[shots] + within))  # noqa: E731
        self.assert_shows_object(self.acquire(sequence, centres=[(21, -14, 0)] * N, change=change), (N, N, 1, 1), 2e-3)

    def test_excitations_that_differ_in_echo_time_are_contrasts(self):
        sequence = Sequence()
        for y in range(-N // 2, N // 2):
            for wait in (1e-3, 3.5e-3):
                sequence.pulse()
                sequence.prephase(blip("y", y), pp.make_delay(wait))
                sequence.line()
        words = self.acquire(sequence, siemens=False, field=(lambda r: 40 + 0 * r[:, 0], 0))
        self.assertAlmostEqual(self.image(words + " --pipeline fieldmap")[0][9, 13, 0, 0], 40, delta=0.1)

    def test_samples_are_matched_however_they_are_cut_and_repeated(self):
        self.acquire(gradient_echo())
        halves = [half for part in self.parts for half in np.split(part, 2, axis=1)]
        adjustment = Measurement(protocol((64, 64, 1), (300, 300, 5)), {}, [Readout(noise((1, 512)), bits=(NOISE,))])
        self.assert_shows_object(self.store(halves * 2, before=[adjustment]), (N, N, 1, 2), 2e-3)
        self.refuses(self.store(np.split(np.hstack(self.parts), 32, axis=1), False), "other lengths")
        self.refuses(self.store(self.parts[1:], False), "1152 samples")
        self.refuses(self.store(self.parts[:-1]), "truncated")
        self.acquire(gradient_echo(list(range(-N // 2, N // 2)) * 3))
        self.assert_shows_object(self.store(self.parts[:-5]), (N, N, 1, 2), 2e-3)
        self.assertIn("truncated", self.said)

    def test_the_signature_pairs_a_scan_with_its_sequence_however_that_was_saved(self):
        clean = self.image(self.acquire(gradient_echo()))[0]
        path = self.folder / "scan.seq"
        text = path.read_bytes()
        (self.folder / "edited.seq").write_bytes(text.replace(b"FOV 0.168", b"FOV 0.268"))
        for saved in (
            text.replace(b"\n", b"\r\n"),
            b"\xef\xbb\xbf" + text,
            text.replace(b" ", b"\t"),
            re.sub(b" +", b"\t", text),
        ):
            path.write_bytes(saved)
            np.testing.assert_array_equal(self.image("scan.dat")[0], clean)
        path.unlink()
        self.refuses("scan.dat", "changed since")
        (self.folder / "edited.seq").unlink()
        self.refuses("scan.dat", f"--sequence.*{self.signature}")
        self.assertEqual(self.signature, hashlib.md5(text.split(b"\n[SIGNATURE]")[0]).hexdigest())
        gradient_echo(range(N // 2, -N // 2, -1)).write(str(path))
        self.refuses("scan.dat --sequence scan.seq", "not the scan's")

    def test_sequences_that_make_no_image_say_why(self):
        spectrum, bands = Sequence(), Sequence()
        spectrum.pulse()
        spectrum.add_block(pp.make_adc(64, dwell=1e-4))
        rf, select, rephase = pp.make_sinc_pulse(
            0.5, duration=2e-3, slice_thickness=0.004, return_gz=True, use="excitation"
        )
        rf.signal = rf.signal * np.cos(2 * np.pi * select.amplitude * 0.012 * (rf.t - 1e-3))
        for y in range(-4, 4):
            bands.add_block(rf, select)
            bands.add_block(rephase)
            bands.prephase(blip("y", y))
            bands.line()
        for sequence, cause in (
            (spectrum, "spectroscopy"),
            (gradient_echo([0, 0]), "one direction"),
            (bands, "several slices"),
        ):
            self.refuses(self.acquire(sequence), cause)
            self.assertRegex(self.mrirecon("info scan.seq"), cause)

    def test_damage_and_limits_are_refused_under_a_memory_cap(self):
        self.acquire(gradient_echo(range(-2, 2)))
        text = (self.folder / "scan.seq").read_text().split("\n[SIGNATURE]")[0]
        for damaged, cause in (
            (text[: len(text) // 2], "truncated"),
            (text.replace("minor 5", "minor 6"), "1.2 to 1.5"),
            (text.replace("num_samples 800", "num_samples 2000000000"), "limit"),
            (text.replace("\n1 48 ", "\n1 2000000000 "), "limit"),
            (text.replace("[DEFINITIONS]", "[DEFINITIONS]\nRequiredExtensions WOBBLE"), "WOBBLE"),
        ):
            (self.folder / "bad.seq").write_text(damaged)
            self.assertIn(cause, self.mrirecon("info bad.seq", 1, **memory_cap()))
        with open(self.folder / "bad.seq", "wb") as file:
            file.truncate(1 << 30)
        self.assertIn("limit", self.mrirecon("info bad.seq", 1, **memory_cap()))
