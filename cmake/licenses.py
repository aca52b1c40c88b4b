"""Gathers the licences of conda packages that are shipped with Ingot."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

# GCC's runtime libraries carry only their exception to the GPL. The linker's package has its text.
GPL_PACKAGE = "ld_impl_linux-64"


@dataclass(frozen=True)
class Package:
    """One package that is installed in a conda environment."""

    name: str
    version: str
    license: str
    files: frozenset[Path]
    unpacked: Path

    def license_files(self) -> dict[Path, Path]:
        """Maps each file's name in the bundle to its source."""
        folder = self.unpacked / "info/licenses"
        packed = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
        return packed or {Path(path.name): path for path in self.files if "licenses" in path.parts}


def packages_around(library: Path) -> dict[str, Package]:
    """Reads the packages of the environment that holds this library."""
    prefix = next((folder for folder in library.parents if (folder / "conda-meta").is_dir()), None)
    if prefix is None:
        sys.exit(f"{library} is in no conda environment, so its licence is not known")
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    return {
        record["name"]: Package(
            record["name"],
            record["version"],
            record.get("license", ""),
            frozenset(prefix / file for file in record["files"]),
            Path(record["link"]["source"]),
        )
        for record in records
    }


def owner_of(library: Path, packages: dict[str, Package]) -> Package:
    """Finds the package that installed this file."""
    for package in packages.values():
        if library in package.files:
            return package
    sys.exit(f"{library} belongs to no conda package, so its licence is not known")


def copy_licenses(libraries: list[Path], compiled_in: list[str], folder: Path) -> None:
    """Gives each package a subfolder, with its licence files and a line that names its version."""
    packages = packages_around(libraries[0])
    shipped = {owner_of(library, packages) for library in libraries}
    for package in shipped | {packages[name] for name in compiled_in}:
        files = package.license_files()
        if not files:
            sys.exit(f"no licence of {package.name} in {package.unpacked}; reinstall the package")
        if package.license.startswith("GPL-3.0"):
            files[Path("COPYING3")] = packages[GPL_PACKAGE].license_files()[Path("COPYING3")]
        for name, source in files.items():
            target = folder / package.name / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        origin = f"{package.name} {package.version} as built by conda-forge: {package.license}\n"
        (folder / package.name / "ORIGIN").write_text(origin)
