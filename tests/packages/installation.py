"""The finished build, and running programs as a user without an active environment does.

ctest sets INGOT_BUILD. By hand, the build is build/release.
"""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("INGOT_BUILD", ROOT / "build/release"))
FASHION = ROOT / "models/fashion"
CACHE = dict(re.findall(r"(?m)^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text()))
VERSION = CACHE["CMAKE_PROJECT_VERSION"]
CMAKE = CACHE["CMAKE_COMMAND"]
NO_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
WITH_LIBRARIES = f"-DCMAKE_PREFIX_PATH={CACHE.get('CMAKE_PREFIX_PATH', '')}"
WITHOUT_ONNX = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("ONNX", "Protobuf")]


def run(*command, cwd=None, status=0, **variables):
    """Returns what the command prints on either stream."""
    result = subprocess.run(
        [*map(str, command)],
        cwd=cwd,
        env=NO_ENVIRONMENT | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def libraries_of(binary):
    """The files that it loads, directly or not."""
    listing = run("ldd", binary)
    assert "not found" not in listing
    return [Path(path).resolve() for path in re.findall(r"(?m) => (.+) \(0x", listing)]


def configure(source, folder, *options, **variables):
    """With the build's compilers and generator, since the system may have none."""
    tools = [f"CMAKE_{t}" for t in ("C_COMPILER", "CXX_COMPILER", "AR", "RANLIB", "MAKE_PROGRAM")]
    options = ["-G", CACHE["CMAKE_GENERATOR"], *(f"-D{t}={CACHE[t]}" for t in tools), *options]
    return run(CMAKE, "-S", source, "-B", folder, *options, **variables)


def build(source, folder, *options, **variables):
    configure(source, folder, *options, **variables)
    run(CMAKE, "--build", folder, "--parallel", os.cpu_count(), **variables)
