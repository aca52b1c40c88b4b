"""Runs clang-format and clang-tidy over the C and C++ sources."""

import argparse
import json
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy_records import TidyRecord

ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str) -> str:
    """Returns what a command prints."""
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def source_files() -> list[str]:
    """Lists the sources and headers in the project's folders."""
    folders = [
        folder
        for folder in ROOT.iterdir()
        if folder.is_dir() and folder.name != "build" and not folder.name.startswith(".")
    ]
    return sorted(
        str(path)
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix in {".c", ".cpp", ".h", ".hpp"}
    )


def toolchain_flags(compiler: str, clang: Path) -> list[str]:
    """Returns the flags that show clang the headers that the build's GCC uses."""
    install = Path(output_of(compiler, "-print-libgcc-file-name")).resolve().parent
    prefix = Path(compiler).parent.parent
    return [
        f"--gcc-install-dir={install}",
        f"--sysroot={output_of(compiler, '-print-sysroot') or '/'}",
        f"-isystem{prefix / 'include'}",
        f"-idirafter{clang.parent / 'include'}",
        "-Wno-unknown-warning-option",
        # A vector kernel is otherwise parsed once for each instruction set.
        "-DHWY_COMPILE_ONLY_STATIC",
    ]


def succeeds(*command: str) -> bool:
    """Runs a command, and shows its output if it fails."""
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        sys.stdout.write(result.stdout + result.stderr)
        sys.stdout.flush()
    return result.returncode == 0


def precompiled_header(compilation: list[str]) -> str | None:
    """Returns the header that the build precompiles for this compiler command."""
    return next((word for word in compilation if word.endswith("/cmake_pch.hxx")), None)


def precompile(compilation: list[str], clang: Path, flags: list[str]) -> bool:
    """Repeats GCC's precompilation with clang, which looks for the result beside the header."""
    header = precompiled_header(compilation)
    options = compilation[1 : compilation.index("-include")]
    command = [str(clang / "clang-22"), "--driver-mode=g++", *options, *flags]
    # A plain -include would try to read GCC's result.
    command += ["-fpch-instantiate-templates", "-Xclang", f"-include{header}"]
    return succeeds(*command, compilation[-1], "-o", f"{header}.pch")


def tidy(clang: Path, build: Path, jobs: int, only: list[Path]) -> bool:
    """Runs clang-tidy on every compiled source, or on those given. Returns whether all pass."""
    entries = json.loads((build / "compile_commands.json").read_text())
    sources = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    precompilations = [sources.pop(file) for file in list(sources) if "cmake_pch" in file.name]
    flags = toolchain_flags(next(iter(sources.values()))[0], clang)
    command = [str(clang / "clang-tidy"), "--quiet", "-p", str(build)]
    command += [f"--extra-arg={flag}" for flag in flags]
    version = output_of(command[0], "--version")
    started = time.time()

    def record_of(file: Path) -> TidyRecord:
        checks = [folder / ".clang-tidy" for folder in file.parents]
        settings = [version, *command, *sources[file]]
        settings += [path.read_text() for path in checks if path.exists()]
        return TidyRecord(build.resolve() / "tidy", "\n".join(settings))

    def passes(file: Path) -> bool:
        record = record_of(file)
        is_clean = succeeds(*command, record.flag, str(file))
        if is_clean:
            record.mark_clean(started)
        return is_clean

    files = sorted(sources.keys() & {path.resolve() for path in only} if only else sources)
    changed = [file for file in files if not record_of(file).is_clean()]
    headers = {precompiled_header(sources[file]) for file in changed}
    needed = [words for words in precompilations if precompiled_header(words) in headers]
    try:
        with ThreadPoolExecutor(jobs) as pool:
            if not all(pool.map(lambda words: precompile(words, clang, flags), needed)):
                return False
            failures = list(pool.map(passes, changed)).count(False)
    finally:
        # ccache would count them among the inputs of every compilation.
        for words in needed:
            Path(f"{precompiled_header(words)}.pch").unlink(missing_ok=True)
    sys.stdout.write(f"clang-tidy: {len(files) - failures} of {len(files)} files are clean\n")
    return failures == 0


def main() -> int:
    """Checks the sources, or reformats them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", type=Path, required=True, help="the folder of clang's programs")
    parser.add_argument("--build", type=Path, default=ROOT / "build/lint")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--reformat", action="store_true", help="rewrite files and check nothing")
    parser.add_argument("files", type=Path, nargs="*", help="limit clang-tidy to these")
    arguments = parser.parse_args()

    mode = ["-i"] if arguments.reformat else ["--dry-run", "--Werror"]
    command = [str(arguments.clang / "clang-format"), *mode, *source_files()]
    if subprocess.run(command, check=False).returncode != 0:
        return 1
    if arguments.reformat:
        return 0
    return 0 if tidy(arguments.clang, arguments.build, arguments.jobs, arguments.files) else 1


if __name__ == "__main__":
    sys.exit(main())
