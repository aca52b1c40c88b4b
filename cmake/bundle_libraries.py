"""Makes binaries carry the shared libraries that they need, apart from glibc's.

The copies get private file names and private symbol names. A process may therefore hold another
libstdc++, oneDNN or protobuf beside them, loaded earlier or later, and neither sees the other.
It needs patchelf, nm and strip, and libraries that come from a conda environment.
"""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from licenses import copy_licenses

NM = os.environ.get("NM", "nm")
STRIP = os.environ.get("STRIP", "strip")
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util))\.so\.\d+")
# A demangler shows this as a clone of the original symbol.
SYMBOL_SUFFIX = ".ingot"
# Where a process has an unwinder already, all of its frames should use that one.
KEEPS_ITS_SYMBOLS = "libgcc_s.so.1"


def output_of(*command: str | Path) -> str:
    """Returns what a command prints."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    """Finds all that the binary loads, directly or not, by the name under which it is needed."""
    found = re.findall(r"(?m)^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", binary))
    if missing := [name for name, path in found if path == "not found"]:
        sys.exit(f"{binary} needs {', '.join(missing)}, which cannot be found")
    return {
        name: Path(path).resolve() for name, path in found if not GLIBC.fullmatch(Path(name).name)
    }


def private_name(name: str, library: Path) -> str:
    """As in libz-ingot-0123abcd.so.1. Another build of the library gets another name."""
    with library.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    return name.replace(".so", f"-ingot-{digest}.so", 1)


def symbols_of(library: Path) -> set[str]:
    """Lists what the library exports. Absolute symbols only name its versions."""
    table = output_of(NM, "--dynamic", "--defined-only", "--portability", library)
    rows = (line.split() for line in table.splitlines())
    return {row[0].partition("@")[0] for row in rows if row[1] != "A"}


def relink(binary: Path, folder: Path, names: dict[str, str], symbol_map: Path) -> None:
    """Makes the binary use the private libraries in the folder, wherever both are moved."""
    # Stripping comes first, since it can damage a file that patchelf has rearranged.
    output_of(STRIP, "--strip-unneeded", binary)
    needed = output_of("patchelf", "--print-needed", binary).split()
    replacements = [
        word for name in needed if name in names for word in ("--replace-needed", name, names[name])
    ]
    if replacements:
        output_of("patchelf", *replacements, binary)
    search_path = Path("$ORIGIN", os.path.relpath(folder, binary.parent))
    output_of("patchelf", "--set-rpath", search_path, binary)
    if binary.name in names.values():
        output_of("patchelf", "--set-soname", binary.name, binary)
    # Each step leaves a copy of the table of names behind, and this one doubles that table.
    output_of("patchelf", "--rename-dynamic-symbols", symbol_map, binary)


def bundle(binaries: list[Path], folder: Path) -> list[Path]:
    """Copies the libraries into the folder and changes the binaries. Returns the originals."""
    libraries = {name: path for binary in binaries for name, path in libraries_of(binary).items()}
    names = {name: private_name(name, path) for name, path in libraries.items()}
    symbols = {
        symbol
        for name, path in libraries.items()
        if name != KEEPS_ITS_SYMBOLS
        for symbol in symbols_of(path)
    }
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        symbol_map = Path(scratch, "symbols")
        symbol_map.write_text("".join(f"{name} {name}{SYMBOL_SUFFIX}\n" for name in symbols))
        for name, path in libraries.items():
            copy = folder / names[name]
            # A running program may have the old file mapped.
            copy.unlink(missing_ok=True)
            shutil.copyfile(path, copy)
            relink(copy, folder, names, symbol_map)
        for binary in binaries:
            relink(binary, folder, names, symbol_map)
    return list(libraries.values())


def main() -> None:
    """Bundles the libraries, and gathers the licences."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, nargs="+", help="changed in place")
    parser.add_argument("--libraries", type=Path, required=True, help="the folder for the copies")
    parser.add_argument("--licenses", type=Path, help="the folder for licences")
    parser.add_argument(
        "--compiled-in", nargs="*", default=[], help="conda packages whose code the binaries hold"
    )
    arguments = parser.parse_args()
    binaries = [binary.resolve() for binary in arguments.binaries]
    originals = bundle(binaries, arguments.libraries.resolve())
    if arguments.licenses:
        copy_licenses(originals, arguments.compiled_in, arguments.licenses)


if __name__ == "__main__":
    main()
