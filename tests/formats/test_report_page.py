"""The page of --report, as a browser shows it."""

import base64
import html
import json
import re
import shutil
import subprocess
import zlib
from html.parser import HTMLParser

import ismrmrd
import numpy as np
from world import Case, noise, read_mrd

HOSTILE = '<script>document.title="ran"</script><img src=x onerror=alert(1)>&amp;"\''

# The browser runs this in a frame around the page, and writes down what it has laid out there.
PROBE = """<iframe src="run.html" width=1300 height=900></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title, text: page.body.textContent, tags: [...new Set(all("*").map(each => each.localName))],
    sections: all("section").map(each => each.id), sides: all(".frame b").map(each => each.textContent).join(""),
    warnings: all("#warnings li").map(each => each.textContent),
    choices: all("#choices code").map(each => each.textContent),
    lines: all("#convergence .strong").map(each => each.points.length),
    pictures: all("img").map(each => [each.closest("section").id, each.naturalWidth, each.src]),
    overflows: page.documentElement.scrollWidth > 1300,
    requests: frames[0].performance.getEntriesByType("resource").length,
  });
};
</script>"""


class Probed(HTMLParser):
    def handle_data(self, data):
        if data.startswith("{"):
            self.found = json.loads(data)


def grey_pixels(source):
    png = base64.b64decode(source.split(",")[1])
    width, height = np.frombuffer(png[16:24], ">u4")
    packed, at = b"", 8
    while at < len(png):
        size = int.from_bytes(png[at : at + 4])
        packed += png[at + 8 : at + 8 + size] if png[at + 4 : at + 8] == b"IDAT" else b""
        at += size + 12
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, width + 1)
    pixels = np.zeros((height + 1, width + 1), int)
    for y, x in np.ndindex(height, width):
        a, b, c = pixels[y + 1, x], pixels[y, x + 1], pixels[y, x]
        guess = (0, a, b, (a + b) // 2, min((a, b, c), key=lambda each: abs(a + b - c - each)))[rows[y, 0]]
        pixels[y + 1, x + 1] = (int(rows[y, x + 1]) + guess) % 256
    return pixels[1:, 1:]


class Page(Case):
    def show(self, words):
        self.mrirecon(f"{words} -o image.nii --report run.html")
        (self.folder / "probe.html").write_text(PROBE)
        flags = "--headless --no-sandbox --disable-gpu --allow-file-access-from-files --dump-dom"
        quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command = [
            shutil.which("chromium"),
            *flags.split(),
            *quiet,
            f"--user-data-dir={self.folder}/browser",
            "probe.html",
        ]
        parser = Probed()
        parser.feed(
            subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True, timeout=120).stdout
        )
        page = parser.found
        self.assertEqual((page["overflows"], page["requests"]), (False, 0))
        self.assertNotIn("script", page["tags"])
        self.assertTrue(all(width > 0 and source.startswith("data:") for _, width, source in page["pictures"]))
        return page

    def picture(self, page, section):
        return grey_pixels(next(source for place, _, source in page["pictures"] if place == section))

    def rewrite(self, name, change_header=str, mixing=None):
        _, readouts = read_mrd(self.folder / "scan.h5")
        with ismrmrd.Dataset(self.folder / "scan.h5", mode="r") as file:
            xml = file.read_xml_header().decode()
        with ismrmrd.Dataset(self.folder / name) as file:
            file.write_xml_header(change_header(xml))
            for readout in readouts:
                readout.data[:] = readout.data if mixing is None else mixing @ readout.data
                file.append_acquisition(readout)

    def test_it_shows_what_the_json_and_the_image_hold(self):
        self.mrirecon("simulate --matrix 40x48 --coils 4 --slices 5 --calibration 12 -o scan.h5")
        mixing = np.eye(4) + 0.4 * noise((4, 4))
        self.rewrite("mixed.h5", mixing=mixing)
        words = "mixed.h5 --iterations 3 --look-locker"
        page = self.show(words + " --device cpu")
        values, _ = self.image(words + " --report run.json")
        report = json.loads((self.folder / "run.json").read_text())
        self.assertEqual(page["sections"], "images sampling noise coil-maps convergence misfit time choices".split())
        self.assertEqual(page["warnings"], report["warnings"])
        self.assertEqual(set(page["choices"]) - {""}, set(report["choices"]))
        self.assertEqual(page["lines"], [3 + 1])
        self.assertEqual(page["sides"], "RLAP" + "RLHF" + "APHF" + "RLAP")

        self.assertGreater(np.corrcoef(self.picture(page, "images").ravel(), values[:, :, 2, 0].T.ravel())[0, 1], 0.999)
        _, readouts = read_mrd(self.folder / "scan.h5")
        lines = {each.idx.kspace_encode_step_1 for each in readouts if not each.is_flag_set(19)}
        self.assertEqual(set(np.flatnonzero(self.picture(page, "sampling").all(axis=1))), lines)
        covariance = np.abs(mixing @ mixing.conj().T)
        correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
        np.testing.assert_allclose(self.picture(page, "noise") / 255, correlation, atol=0.05)

    def test_text_from_the_scan_stays_text_and_anonymizing_drops_it(self):
        self.mrirecon("simulate --matrix 32 --coils 2 --acceleration 1 -o scan.h5")
        sections = (
            "<subjectInformation><patientName>Qzx</patientName></subjectInformation><measurementInformation>"
            f"<protocolName>Qzx{html.escape(HOSTILE)}</protocolName></measurementInformation><acquisitionSystemInformation>"
        )
        name = "<b>Qzx&lt;.h5"
        self.rewrite(
            name,
            lambda xml: re.sub("(?s)<measurementInformation>.*</measurementInformation>", "", xml).replace(
                "<acquisitionSystemInformation>", sections
            ),
        )
        page = self.show(name)
        self.assertEqual(page["title"], "mrirecon: " + name)
        self.assertIn(HOSTILE, page["text"])
        self.show(name + " --anonymize")
        self.assertNotIn("Qzx", re.sub('"data:[^"]*"', "", (self.folder / "run.html").read_text()))

    def test_a_scan_without_directions_is_not_marked_with_sides(self):
        self.mrirecon("simulate --matrix 24x24x20 --coils 4 --calibration 12 -o k.cfl")
        page = self.show("k.cfl")
        self.assertEqual(page["sides"], "")
        self.assertEqual([place for place, _, _ in page["pictures"]].count("sampling"), 2)
        self.assertIn("not whitened", page["text"])
        self.mrirecon("simulate --matrix 32 --coils 2 --acceleration 1 -o scan.h5")
        self.rewrite("blanked.h5", lambda xml: xml.replace(">mrirecon<", ">anonymous<"))
        self.assertEqual(self.show("blanked.h5")["sides"], "")
