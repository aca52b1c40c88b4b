"""Gives wheels the manylinux tag, once it has checked that they deserve it."""

import re
import sys
import tempfile
import zipfile
from pathlib import Path

from bundle_libraries import GLIBC, NM, output_of

NEWEST_GLIBC = (2, 28)


def faults_of(binary: Path, carried: set[str]) -> list[str]:
    """Lists what a binary needs beyond the wheel's own files and that glibc."""
    needed = output_of("patchelf", "--print-needed", binary).split()
    faults = [name for name in needed if name not in carried and not GLIBC.fullmatch(name)]
    symbols = output_of(NM, "--dynamic", "--undefined-only", binary)
    for symbol, major, minor in re.findall(r"(\S+@GLIBC_(\d+)\.(\d+))", symbols):
        if (int(major), int(minor)) > NEWEST_GLIBC:
            faults.append(symbol)
    return faults


def tag(wheel: Path) -> None:
    """Replaces the wheel with one that has the tag."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        for path in files:
            is_binary = path.read_bytes().startswith(b"\x7fELF")
            if is_binary and (faults := faults_of(path, {file.name for file in files})):
                sys.exit(f"{path.name} in {wheel.name} needs {', '.join(faults)}")
    platform = "manylinux_{}_{}_x86_64".format(*NEWEST_GLIBC)
    retag = ("-m", "wheel", "tags", "--remove", "--platform-tag", platform)
    print("Wrote", wheel.with_name(output_of(sys.executable, *retag, wheel).strip()))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        tag(Path(name))
