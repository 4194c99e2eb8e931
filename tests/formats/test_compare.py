"""mrirecon compare, on files that nibabel writes and against sums in NumPy."""

import json

import nibabel
import numpy as np
from scipy.ndimage import uniform_filter
from world import AXES, CENTRE, Case, density

SHAPE = (23, 19, 5)


def affine_for(shape, voxel_mm, axes=AXES):
    steps = (axes * np.array(voxel_mm)[:, None]).T
    return np.diag([-1, -1, 1, 1]) @ nibabel.affines.from_matvec(steps, CENTRE - steps @ (np.array(shape) // 2))


def ssim(a, b):
    def mean(values):
        return uniform_filter(values, (7, 7, 1, 1)[: a.ndim])[3:-3, 3:-3]

    def covariance(x, y):
        return (mean(x * y) - mean(x) * mean(y)) * 49 / 48

    c1, c2 = (0.01 * np.ptp(b)) ** 2, (0.03 * np.ptp(b)) ** 2
    brightness = (2 * mean(a) * mean(b) + c1) / (mean(a) ** 2 + mean(b) ** 2 + c1)
    return np.mean(brightness * (2 * covariance(a, b) + c2) / (covariance(a, a) + covariance(b, b) + c2))


class Compare(Case):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(5)
        self.affine = affine_for(SHAPE, (2, 3, 5))
        self.values = self.random.uniform(0.2, 1, SHAPE).astype("f4")
        self.reference = self.save("b.nii", self.values)

    def save(self, name, values, affine=None):
        image = nibabel.Nifti1Image(values, self.affine if affine is None else affine)
        image.to_filename(self.folder / name)
        return image

    def figures(self, words="a.nii b.nii"):
        self.said = self.mrirecon(f"compare {words} --report figures.json")
        return json.loads((self.folder / "figures.json").read_text())

    def test_the_figures_are_those_of_their_definitions(self):
        b = self.random.uniform(0, 1, (*SHAPE, 3))
        a = 300 * (b + 0.2 * self.random.normal(size=b.shape))
        self.save("a.nii", a)
        self.save("b.nii", b)
        found = self.figures()
        scale = np.sum(a * b) / np.sum(a * a)
        self.assertAlmostEqual(found["scale"] / scale, 1, 5)
        self.assertAlmostEqual(found["error"], np.linalg.norm(scale * a - b) / np.linalg.norm(b), 5)
        self.assertAlmostEqual(found["unscaled_error"], np.linalg.norm(a - b) / np.linalg.norm(b), 2)
        self.assertAlmostEqual(found["ssim"], ssim(scale * a, b), 5)
        self.assertEqual((self.folder / "a_vs_b.png").read_bytes()[1:4], b"PNG")

    def test_the_order_and_direction_of_the_axes_do_not_count(self):
        for _ in range(6):
            turned = np.transpose([self.random.permutation(3), self.random.choice([-1, 1], 3)])
            self.reference.as_reoriented(turned).to_filename(self.folder / "a.nii")
            found = self.figures()
            self.assertLess(found["unscaled_error"], 1e-4)
            self.assertEqual(found["overlap"], 1)

    def test_a_mirror_image_and_a_negated_map_are_wrong(self):
        for wrong in (self.values[::-1], -self.values):
            self.save("a.nii", wrong)
            self.assertGreater(self.figures()["error"], 0.3)

    def test_other_voxels_and_another_tilt_are_resampled(self):
        for name, shape, voxel_mm, axes in (
            ("a.nii", (70, 70, 70), (2, 2, 2), np.eye(3)),
            ("b.nii", SHAPE, (3, 3, 3), AXES),
        ):
            affine = affine_for(shape, voxel_mm, axes)
            places = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
            self.save(name, density(places * (-1, -1, 1)).astype("c8"), affine)
        self.assertLess(self.figures()["unscaled_error"], 0.02)

    def test_only_what_both_cover_counts(self):
        part = self.reference.slicer[:, :, 1:3]
        self.save("a.nii", np.stack([part.get_fdata()] * 2, axis=-1), part.affine)
        self.values[0, 0, 1] = np.nan
        self.save("b.nii", self.values)
        found = self.figures()
        self.assertLess(found["error"], 1e-4)
        self.assertAlmostEqual(found["overlap"], 2 / 5 - 1 / self.values.size)
        self.assertIn("less than half", self.said)

    def test_values_that_are_not_finite_are_counted_unless_the_reference_lacks_them_too(self):
        self.values[0, 0, 0] = np.nan
        self.save("b.nii", self.values)
        self.assertEqual(self.figures("b.nii b.nii")["not_finite"], 0)
        self.assertNotIn("warning", self.said)
        self.values[3, 4, 2], self.values[9, 9, 1] = np.nan, np.inf
        self.save("a.nii", self.values)
        self.assertEqual(self.figures()["not_finite"], 2)
        self.assertIn("no finite value in 2 ", self.said)

    def test_the_image_of_a_scan_without_a_geometry_is_compared_voxel_for_voxel(self):
        self.mrirecon("simulate --matrix 24x20 --coils 2 --acceleration 1 --snr 0 -o scan.h5")
        self.mrirecon("convert scan.h5 -o k.cfl")
        self.mrirecon("scan.h5 -o b.nii")
        self.mrirecon("k.cfl -o a.nii")
        found = self.figures()
        self.assertEqual((found["matched"], found["overlap"]), ("voxel for voxel", 1))
        self.assertLess(found["error"], 1e-4)
        self.save("mask.nii", np.ones((24, 20, 1), "u1"), nibabel.load(self.folder / "a.nii").affine)
        self.assertEqual(self.figures("a.nii b.nii --mask mask.nii")["overlap"], 1)

    def test_a_mask_on_any_grid_limits_the_comparison(self):
        inside = np.zeros(SHAPE, "u1")
        inside[4:9, 2:7, 1:4] = 7
        self.save("a.nii", np.where(inside, self.values, 5).astype("f4"))
        self.save("whole.nii", inside).slicer[3:9, :12].as_reoriented([[1, -1], [0, 1], [2, 1]]).to_filename(
            self.folder / "part.nii"
        )
        for mask in ("whole.nii", "part.nii"):
            found = self.figures(f"a.nii b.nii --mask {mask}")
            self.assertLess(found["unscaled_error"], 1e-3)
            self.assertAlmostEqual(found["overlap"], 75 / self.values.size)
            self.assertNotIn("warning", self.said)

    def test_a_move_of_the_table_is_refused(self):
        self.save("a.nii", self.values)
        for name, offset_mm in (("a", 200), ("b", 0)):
            entries = {"written_by_mrirecon": [], "relative_table_position_mm": [0, 0, offset_mm]}
            (self.folder / f"{name}.json").write_text(json.dumps(entries))
        self.assertIn("table moved by 200 mm", self.mrirecon("compare a.nii b.nii", 1))
        self.assertEqual(self.figures("a.nii a.nii")["overlap"], 1)

    def test_what_cannot_be_compared_is_refused_and_nothing_is_written(self):
        self.save("far.nii", self.values, self.affine + np.pad([[900]], ((0, 3), (3, 0))))
        self.save("blank.nii", 0 * self.values)
        self.save("two.nii", np.stack([self.values] * 2, axis=-1))
        self.save("three.nii", np.stack([self.values] * 3, axis=-1))
        nibabel.Nifti1Image(self.values[1:], None).to_filename(self.folder / "bare.nii")
        (self.folder / "short.nii").write_bytes((self.folder / "b.nii").read_bytes()[:500])
        (self.folder / "bad.nrrd").write_text("NRRD0004\ntype: float\n")
        before = set(self.folder.iterdir())
        for words, cause in {
            "far.nii b.nii": "do not overlap",
            "b.nii blank.nii": "blank",
            "b.nii b.nii --mask blank.nii": "holds no voxel",
            "b.nii b.nii --mask two.nii": "one volume",
            "two.nii three.nii": "2 and 3 frames",
            "bare.nii b.nii": "no geometry",
            "short.nii b.nii": "truncated",
            "bad.nrrd b.nii": "not an NRRD",
            "scan.h5 b.nii": "no NIfTI, NRRD or .cfl",
            "b.nii b.nii --report b.json": "sidecar",
            "b.nii b.nii --report b.html": "JSON",
            "b.nii b.nii --report b.nii": "input",
        }.items():
            self.assertIn(cause, self.mrirecon("compare " + words, 1))
        self.assertEqual(set(self.folder.iterdir()), before)
