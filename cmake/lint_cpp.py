"""Runs clang-format and clang-tidy over the C and C++ sources."""

import argparse
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


def tidy(clang: Path, build: Path, jobs: int, only: list[Path]) -> bool:
    """Runs clang-tidy on every compiled source, or on those given. Returns whether all pass."""
    entries = json.loads((build / "compile_commands.json").read_text())
    compiler = next(word for word in shlex.split(entries[0]["command"]) if "ccache" not in word)
    command = [str(clang / "clang-tidy"), "--quiet", "-p", str(build)]
    command += [f"--extra-arg={flag}" for flag in toolchain_flags(compiler, clang)]
    files = sorted({Path(entry["file"]).resolve() for entry in entries})
    if only:
        files = [file for file in files if file in {path.resolve() for path in only}]

    def passes(file: Path) -> bool:
        result = subprocess.run([*command, str(file)], check=False, capture_output=True, text=True)
        if result.returncode != 0:
            sys.stdout.write(result.stdout + result.stderr)
            sys.stdout.flush()
        return result.returncode == 0

    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(passes, files))
    sys.stdout.write(f"clang-tidy: {sum(results)} of {len(results)} files are clean\n")
    return all(results)


def main() -> int:
    """Checks the sources, or reformats them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", type=Path, required=True, help="the folder of clang's programs")
    parser.add_argument("--build", type=Path, default=ROOT / "build/release")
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
