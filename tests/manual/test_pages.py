"""Holds the manual against the source and the program."""

import re
import subprocess
import unittest
from pathlib import Path

from world import Case

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
TEXT = r'"(?:[^"\\\n]|\\.)*"'


def sources():
    for folder in ("recon", "pipelines", "io", "engine", "library", "apps"):
        for path in (ROOT / folder).rglob("*.cpp"):
            yield re.sub(r'"\s*\n\s*"', "", path.read_text())


def statements(start):
    """All that begin so, up to their semicolons."""
    return [found for source in sources() for found in re.findall(rf'{start}(?:{TEXT}|[^";])*;', source)]


class Pages(unittest.TestCase):
    def test_every_warning_is_found_by_its_words(self):
        page = (ROOT / "docs/warnings.md").read_text()
        cells = [row.split("|")[1] for row in page.splitlines() if row.startswith("| `")]
        phrases = [phrase for cell in cells for phrase in re.findall("`(.*?)`", cell)] + ["in the field map's scan"]
        warnings = statements(r'(?:\.warn\(|warnings\[|notices\.\w+_back\(|say\("WARNING")')
        # The others pass on a text that was made elsewhere.
        worded = [each for each in warnings if any(text.count(" ") > 3 for text in re.findall(TEXT, each))]
        self.assertGreater(len(worded), 100)
        self.assertEqual([each for each in worded if not any(phrase in each for phrase in phrases)], [])
        everything = "".join(sources())
        self.assertEqual([phrase for phrase in phrases if phrase not in everything], [])

    def test_every_choice_and_stage_of_a_report_has_words(self):
        calls = r"(?:journal_?|notes|journal\(\))\.(?:note|note_largest|overrule|count)"
        noted = rf'(?:{calls}\(|timed\(|choices\[)\s*"(\w+)"[,)\]]'
        names = {name for source in sources() for name in re.findall(noted, source)}
        self.assertGreater(len(names), 100)
        self.assertEqual(names - set(re.findall(r'\{"(\w+)",', (ROOT / "io/report/words.cpp").read_text())), set())

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                if anchor:
                    titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
                    anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in titles]
                    self.assertIn(anchor, anchors, f"{page.name}: {file}")

    def test_the_examples_are_shown_as_they_are_or_linked(self):
        manual = "".join(page.read_text() for page in PAGES)
        for example in (ROOT / "examples").iterdir():
            self.assertTrue(example.read_text() in manual or f"(../examples/{example.name})" in manual, example.name)


class Reference(Case):
    def test_the_page_of_options_is_the_programs(self):
        self.assertEqual((ROOT / "docs/options.md").read_text(), self.mrirecon("reference markdown"))

    def test_the_manual_page_has_every_option_and_no_fault(self):
        groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
        done = subprocess.run(groff, input=self.mrirecon("reference man"), capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        for command in ("", "simulate", "compare", "serve", "send"):
            for option in set(re.findall(r"--[a-z][-a-z]+", self.mrirecon(command + " --help"))) - {"--help"}:
                self.assertIn(option, done.stdout)

    def test_bash_completes_commands_options_values_and_files(self):
        (self.folder / "completion").write_text(self.mrirecon("reference bash"))
        (self.folder / "si mple.h5").touch()
        script = (
            'source completion; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _mrirecon; printf "%s," "${COMPREPLY[@]}"'
        )
        for typed, offered in {
            "si": "simulate,si mple.h5,",
            "a.h5 --pipeline t2": "t2,t2star,",
            "a.h5 --device = c": "cpu,cuda,",
            "a.h5 --no": "--noise,--noise-group,--noise-dwell,--no-mpi,",
            "a.h5 --noise s": "si mple.h5,",
            "a.h5 --lambda s": ",",
            "simulate --trajectory s": "spiral,",
            "serve --sa": "--save-raw,",
            "reference m": "markdown,man,",
        }.items():
            words = ["bash", "-c", script, "bash", "mrirecon", *typed.split()]
            self.assertEqual(subprocess.check_output(words, cwd=self.folder, text=True), offered, typed)
