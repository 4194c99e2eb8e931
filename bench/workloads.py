"""The whole runs that run.py times: each one's scan, mrirecon's words, and BART's."""

from dataclasses import dataclass


@dataclass
class Case:
    workload: str
    title: str
    #: "auto", "cpu", "cuda", or "fastest" for a GPU if there is one. A case for a GPU is left out without one.
    device: str
    words: str
    #: The ways in which BART can do the same, of which the fastest counts. Each is a list of its commands.
    bart: tuple[tuple[str, ...], ...] = ()
    cores: int | None = None
    #: With more than one, the figures are for each scan after the first of one command.
    scans: int = 1


#: The options of `simulate`.
SCANS = {
    "radial2d": "--workload radial2d --write-coil-maps -o k.cfl",
    "radial3d": "--workload radial3d --write-coil-maps -o k.cfl",
    "cartesian3d": "--workload cartesian3d -o k.h5",
    "spiral-b0": "--workload spiral-b0 --write-coil-maps -o k.h5",
    "exact3d": "--workload exact3d --write-prior -o k.h5",
    "knee": "--workload knee -o k.h5",
    "textured-knee": "--workload knee --texture -o k.h5",
    "fmri": "--workload fmri -o k.h5",
    "short-fmri": "--workload fmri --slices 8 -o k.h5",
    "multiband": "--workload multiband -o k.h5",
    "dynamic": "--workload dynamic -o k.h5",
    "spirals3d": "--workload spirals3d -o k.h5",
    "24-channels": "--matrix 96 --coils 24 -o k.h5",
    "240-channels": "--matrix 96 --coils 240 -o k.h5",
}

RADIAL = "k.cfl --trajectory k_traj.cfl -o image.cfl"
GIVEN = f"{RADIAL} --coil-maps k_maps.cfl"
THIRTY = "--iterations 30 --tolerance 0"

PICS = "pics -d0 -w1 -l2 -r0.01 -i30 -t k_traj"
ON_CPU = (f"{PICS} k k_maps image",)
ON_GPU = (f"{PICS} -g --gpu-gridding k k_maps image",)
WITH_ECALIB = (
    "nufft -i -d 32:32:1 -t k_traj k small",
    "fft -u 7 small centre",
    "resize -c 0 256 1 256 centre padded",
    "ecalib -m1 padded maps",
    f"{PICS} k maps image",
)

CASES = [
    Case("radial2d", "maps given, 30 iterations", "auto", f"{GIVEN} {THIRTY}", (ON_CPU, ON_GPU)),
    Case("radial2d", "maps given, defaults", "auto", GIVEN, (ON_CPU, ON_GPU)),
    Case("radial2d", "maps estimated, 30 iterations", "cpu", f"{RADIAL} {THIRTY}", (WITH_ECALIB,)),
    Case("radial2d", "maps estimated, 30 iterations", "cpu", f"{RADIAL} {THIRTY}", (WITH_ECALIB,), cores=2),
    Case("radial3d", "maps given, 30 iterations", "cuda", f"{GIVEN} {THIRTY}", (ON_GPU,)),
    Case("radial3d", "maps estimated, defaults", "fastest", RADIAL),
    *(
        Case("cartesian3d", pipeline, device, f"k.h5 --pipeline {pipeline} -o image.nii")
        for pipeline in ("sense", "grappa")
        for device in ("auto", "cpu")
    ),
    Case(
        "spiral-b0",
        "maps given, 30 iterations",
        "fastest",
        f"k.h5 --coil-maps k_maps.nii --field-map k_field.nii.gz {THIRTY} -o image.nii",
    ),
    Case(
        "exact3d",
        "prior, 60 iterations",
        "fastest",
        "k.h5 --prior k_prior.nii.gz --iterations 60 --tolerance 0 -o image.nii",
    ),
    *(
        Case(workload, title, device, f"k.h5 {words} -o image.nii")
        for workload, title, words in (
            ("knee", "sense", "--pipeline sense"),
            ("knee", "cs", "--pipeline cs"),
            ("textured-knee", "cs", "--pipeline cs"),
            ("fmri", "sense", "--pipeline sense"),
            ("fmri", "grappa", "--pipeline grappa"),
            ("multiband", "sense", ""),
            ("dynamic", "llr", "--pipeline cs --regularizer llr"),
            ("spirals3d", "b0", "--field-map k_field.nii.gz"),
        )
        for device in ("auto", "cpu")
    ),
    Case("knee", "ten in one command", "auto", "k.h5 -o image.nii", scans=10),
    *(
        Case(workload, "sense", "cpu", "k.h5 --pipeline sense -o image.nii", cores=2)
        for workload in ("knee", "short-fmri", "24-channels", "240-channels")
    ),
]
