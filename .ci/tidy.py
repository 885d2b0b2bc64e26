"""Runs clang-tidy on the source files that are named, once the release preset is configured.

clang-tidy spends most of its time in Qt's and Asio's headers, so each library's files are joined and checked as one.
They are copied, not included, because some checks look only at the main file.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
JOINED = ROOT / "build/lint"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "headgate/clang-tidy"
CONFIGS = [Path(".clang-tidy"), Path("tests/.clang-tidy")]


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compiler_options() -> list[str]:
    """Every definition, include folder and warning that some file of the build has."""
    options: set[tuple[str, ...]] = set()
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        for word, following in zip(words, words[1:]):
            if word == "-isystem":
                options.add((word, following))
            elif re.match(r"-(D|I|W(?!error)|std=|fPIC|pthread)", word) and "_autogen" not in word:
                options.add((word,))
    exceptions_last = sorted(options, key=lambda option: (option[0].startswith("-Wno-"), option))
    # Left to itself, clang takes the standard library of the system's GCC, which may be older than the build's.
    gcc_folder = Path(output_of("g++", "-print-libgcc-file-name").strip()).parent.resolve()
    return [f"--gcc-install-dir={gcc_folder}"] + [word for option in exceptions_last for word in option]


def is_test_program(source: Path) -> bool:
    return source.stem.endswith(("_test", "_fuzz"))


def group_of(source: Path) -> str:
    if is_test_program(source):
        return "tests/programs"
    return "ui" if source.parts[0] == "ui" else "/".join(source.parts[:2])


def lines_to_join(source: Path) -> list[tuple[str, str]]:
    """Each line, with the place to report it at."""
    text = source.read_text()
    if is_test_program(source):  # Programs are never compiled together, so they may share names.
        text = text.replace("headgate::test", f"headgate::test::{source.stem}")
        text = re.sub(r'#include ".*\.moc"', "", text)
    # A macro directive also makes readability-duplicate-include forget the previous file's includes.
    opening = ["#undef main", f"#define main {source.stem}_main"] if is_test_program(source) else ["#undef NEXT_FILE"]
    numbered = [(line, f"{source}:{number}") for number, line in enumerate(text.split("\n"), 1)]
    return [(line, f"{source}:1") for line in opening] + numbered


def fingerprint(joined: Path, options: list[str]) -> str:
    """Stands for all that a verdict depends on, and is the same in every checkout."""
    inputs = output_of("clang++-22", "-M", "-w", *options, str(joined)).replace("\\\n", "")
    digest = hashlib.sha256(output_of("clang-tidy-22", "--version").splitlines()[0].encode())
    digest.update(" ".join(options).replace(str(ROOT), "").encode())
    for path in CONFIGS + [Path(name) for name in shlex.split(inputs)[1:]]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(group: str, sources: list[Path], options: list[str]) -> bool:
    lines = [line for source in sources for line in lines_to_join(source)]
    joined = JOINED / f"{group}.cpp"
    joined.parent.mkdir(parents=True, exist_ok=True)
    joined.write_text("".join(f"{text}\n" for text, _ in lines))

    remembered = PASSES / fingerprint(joined, options)
    if remembered.exists():
        return True
    tidy = subprocess.run(["clang-tidy-22", "--quiet", "--experimental-custom-checks", str(joined), "--", *options],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if tidy.returncode != 0:
        print(re.sub(rf"{re.escape(str(joined))}:(\d+)", lambda at: lines[int(at[1]) - 1][1], tidy.stdout), flush=True)
        return False
    remembered.touch()
    return True


def main() -> int:
    groups: dict[str, list[Path]] = defaultdict(list)
    for source in sorted(map(Path, sys.argv[1:])):
        groups[group_of(source)].append(source)

    PASSES.mkdir(parents=True, exist_ok=True)
    (JOINED / "tests").mkdir(parents=True, exist_ok=True)
    for config in CONFIGS:
        shutil.copy(config, JOINED / config)

    options = compiler_options()
    largest_first = sorted(groups, key=lambda group: -len(groups[group]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda group: passes(group, groups[group], options), largest_first))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
