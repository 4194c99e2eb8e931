"""tidy.py BUILD_FOLDER SOURCE...: runs clang-tidy on the build's batches, which must cover the sources named.

A batch is passed over if its flags and its text, with all that it includes, have passed the same linter and checks.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import nanobind

ROOT = Path.cwd()
CHECKS = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "mrirecon-ci/tidy"
LINTER = subprocess.check_output(["clang-tidy", "--version"]) + CHECKS.read_bytes()


@dataclass
class Batch:
    file: Path
    flags: list[str]

    def sources(self) -> set[Path]:
        if "mrirecon-views" not in self.file.parts:
            return {self.file}
        return {ROOT / name for name in re.findall(r'#include "(.*)"', self.file.read_text())}

    def key(self) -> str:
        text = subprocess.run(["clang++", "-E", "-frewrite-includes", *self.flags, self.file], capture_output=True)
        inputs = LINTER + shlex.join(self.flags).encode() + text.stdout + text.stderr
        return hashlib.sha256(inputs.replace(bytes(ROOT), b"")).hexdigest()

    def lint(self) -> bool:
        mark = PASSED / self.key()
        if mark.exists():
            return True
        # The flags are GCC's, and name warnings that Clang lacks.
        flags = [*self.flags, "-Wno-unknown-warning-option"]
        command = ["clang-tidy", "--quiet", f"--config-file={CHECKS}", str(self.file), "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
            return False
        mark.touch()
        return True


def batch_of(entry: dict[str, str]) -> Batch:
    file, words = Path(entry["file"]), shlex.split(entry["command"])
    if file.suffix == ".cu":
        # Debian's clang predates the toolkit, so it reads the CUDA sources as C++, with the built-ins declared.
        headers = Path(words[0]).resolve().parent.parent / "include"
        flags = ["-xc++", "-std=c++20", f"-I{ROOT}", f"-isystem{headers}", f"-include{ROOT}/.ci/cuda_for_clang.hpp"]
        return Batch(file, flags)
    # The build's flags are GCC's, and so are some of the source's pragmas.
    return Batch(file, [*words[1 : words.index("-o")], "-Wno-unknown-pragmas"])


def main(folder: str, *names: str) -> int:
    batches = [batch_of(entry) for entry in json.loads(Path(folder, "compile_commands.json").read_text())]
    # Only pip builds the extension.
    headers = [f"-isystem{nanobind.include_dir()}", f"-isystem{sysconfig.get_path('include')}"]
    batches += [Batch(file, ["-std=c++20", f"-I{ROOT}/include", *headers]) for file in ROOT.glob("python/*.cpp")]

    missed = {ROOT / name for name in names}.difference(*(batch.sources() for batch in batches))
    if not any(batch.file.suffix == ".cu" for batch in batches):
        print("There is no CUDA Toolkit, so clang-tidy skips the CUDA sources.")
        missed = {path for path in missed if path.suffix != ".cu"}
    for path in sorted(missed):
        print(f"{path} is in no target, so it cannot be linted.")

    PASSED.mkdir(parents=True, exist_ok=True)
    batches.sort(key=lambda batch: -len(batch.sources()))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(Batch.lint, batches))
    print(f"clang-tidy passes {clean} of {len(batches)} batches.")
    return 0 if clean == len(batches) and not missed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
