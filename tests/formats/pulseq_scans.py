"""Small Pulseq sequences, and the scans that they acquire of the test object."""

import warnings

import ismrmrd
import numpy as np
import pypulseq as pp
from twix_writer import Measurement, Readout, protocol, write_twix
from world import AXES, CENTRE, TILT, Case, noise, signal

N = 24
FOV = 0.168
LINES = range(-N // 2, N // 2)
SYSTEM = pp.Opts(max_grad=40, grad_unit="mT/m", max_slew=170, slew_unit="T/m/s")
pp.Opts.set_as_default(SYSTEM)


def blip(axis, cycles, duration=4e-4, fov=FOV):
    return pp.make_trapezoid(axis, area=cycles / fov, duration=duration)


def label(name, value):
    return pp.make_label(name, "SET", int(value))


class Sequence(pp.Sequence):
    def __init__(self, depth=0.004):
        super().__init__(SYSTEM)
        self.set_definition("FOV", [FOV, FOV, depth])

    def pulse(self, degrees=30, offset_mm=0, phase=0, use="excitation", thickness=0.004, axis="z"):
        rf, select, rephase = pp.make_sinc_pulse(
            np.radians(degrees), duration=8e-4, slice_thickness=thickness, time_bw_product=2, return_gz=True, use=use
        )
        select.channel = rephase.channel = axis
        rf.freq_offset = select.amplitude * offset_mm / 1000
        rf.phase_offset = phase - 2 * np.pi * rf.freq_offset * rf.center
        self.add_block(rf, select)
        if use == "excitation":
            self.add_block(rephase)

    def line(self, *more, sign=1, axis="x", **adc):
        """Takes k from one edge to the other."""
        read = pp.make_trapezoid(axis, flat_area=sign * N / FOV, flat_time=9.6e-4)
        self.add_block(read, pp.make_adc(2 * N, duration=read.flat_time, delay=read.rise_time, **adc), *more)

    def prephase(self, *more, sign=1, axis="x"):
        read = pp.make_trapezoid(axis, flat_area=N / FOV, flat_time=9.6e-4)
        self.add_block(pp.make_trapezoid(axis, area=-sign * read.area / 2, duration=6e-4), *more)


def gradient_echo(lines=LINES, echoes=1):
    sequence = Sequence()
    for y in lines:
        sequence.pulse()
        sequence.prephase(blip("y", y))
        for echo in range(echoes):
            sequence.line(sign=(-1) ** echo)
    return sequence


def echo_planar(shots=1, skip=1, navigators=0, sequence=None, offset_mm=0, up=1):
    """The readouts are sampled on their ramps."""
    sequence = sequence or Sequence()
    read = pp.make_trapezoid("x", area=N / FOV, duration=4.8e-4, rise_time=1.6e-4)
    for shot in range(shots):
        sequence.pulse(offset_mm=offset_mm)
        sequence.add_block(pp.make_trapezoid("x", area=-read.area / 2, duration=4e-4))
        steps = [0] * navigators + [shot - N // 2] + [shots * skip] * (N // shots // skip - 1)
        for number, cycles in enumerate(steps):
            if cycles * up:
                sequence.add_block(blip("y", cycles * up, 4e-4 if abs(cycles) > 6 else 2e-4))
            sequence.add_block(pp.scale_grad(read, (-1) ** number), pp.make_adc(60, dwell=8e-6))
    return sequence


def spiral(arms=6):
    sequence = Sequence()
    t = np.linspace(0, 1, 401) ** 2 * (3 - 2 * np.linspace(0, 1, 401))
    for arm in range(arms):
        k = (N / 2 - 0.1) / FOV * t * np.exp(2j * np.pi * (t * 3 + arm / arms))
        gradient = np.diff(k) / 1e-5
        waves = [
            pp.make_arbitrary_grad(axis, part, first=0, last=0)
            for axis, part in zip("xy", (gradient.real, gradient.imag), strict=True)
        ]
        sequence.pulse()
        sequence.add_block(*waves, pp.make_adc(250, dwell=1.6e-5))
    return sequence


class PulseqCase(Case):
    def acquire(
        self, sequence, siemens=True, matrix=(N, N, 1), centres=None, field=None, coils=1, late_s=0, change=None
    ):
        """Writes scan.seq, and scan.dat or scan.h5 with no counters. PyPulseq reads the k-space back from the file."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.signature = sequence.write(str(self.folder / "scan.seq"))
            read = pp.Sequence(SYSTEM)
            read.read(str(self.folder / "scan.seq"))
            self.k, _, excited, _, times = read.calculate_kspace()
            k = read.calculate_kspace(trajectory_delay=-late_s)[0].T if late_s else self.k.T
        shots = np.searchsorted(excited, times) - 1
        fov_mm = 1000 * np.array(read.get_definition("FOV"))
        adcs = [block.adc for block in map(read.get_block, read.block_events) if block.adc]
        samples = np.zeros((coils, len(k)), complex)
        for shot in np.unique(shots):
            own = shots == shot
            centre = (0, 0, 0) if centres is None else centres[shot]
            timed = field and (field[0], times[own] - excited[shot] - field[1])
            samples[:, own] = (
                signal(k[own], matrix, fov_mm, centre, coils, timed) if shot >= 0 else noise((coils, own.sum()))
            )
        parts = np.split(
            change(samples, shots) if change else samples, np.cumsum([adc.num_samples for adc in adcs])[:-1], axis=1
        )
        self.parts = parts
        return self.store(parts, siemens)

    def store(self, parts, siemens=True, before=()):
        if siemens:
            readouts = [Readout(part, {"line": i}, position=CENTRE, rotation=TILT) for i, part in enumerate(parts)]
            yaps = protocol((64, 64, 1), (300, 300, 5), {"tSequenceFileName": "pulseq"})
            write_twix(
                self.folder / "scan.dat",
                [*before, Measurement(yaps, {"YAPS": {"tSequenceVariant": self.signature}}, readouts)],
            )
            return "scan.dat"
        (self.folder / "scan.h5").unlink(missing_ok=True)
        with ismrmrd.Dataset(self.folder / "scan.h5") as file:
            file.write_xml_header("<ismrmrdHeader><encoding/></ismrmrdHeader>")
            for part in parts:
                readout = ismrmrd.Acquisition.from_array(part.astype("c8"))
                readout.position[:], readout.read_dir[:], readout.phase_dir[:], readout.slice_dir[:] = CENTRE, *AXES
                file.append_acquisition(readout)
        return "scan.h5 --sequence scan.seq"
