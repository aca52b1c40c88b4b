"""Every #include keeps to the folders and libraries that its own folder may use."""

import re
from collections import Counter

import pytest

LIBRARY_HEADERS = {
    "CLI11": "CLI/",
    "Eigen": "Eigen/",
    "FlatBuffers": "flatbuffers/",
    "Highway": "hwy/",
    "indicators": "indicators/",
    "libjpeg-turbo": ("jpeglib.h", "jerror.h", "turbojpeg.h"),
    "libpng": "png.h",
    "libzip": "zip.h",
    "nanobind": "nanobind/",
    "nlohmann_json": "nlohmann/",
    "oneDNN": ("oneapi/dnnl/", "dnnl"),
    "onnx": "onnx/",
    "OpenMP": "omp.h",
    "protobuf": "google/protobuf/",
    "utf8proc": "utf8proc.h",
    "xxHash": "xxhash.h",
}
SYSTEM_HEADER = re.compile(
    r"[a-z_]+|sys/\w+\.h|(dlfcn|fcntl|fnmatch|pthread|sched|std\w+|unistd)\.h"
)

BELOW_PIPELINE = ["ir/", "importer/", "passes/", "runtime/", "exporter/"]
SHARED_BY_APPS = ["apps/console.h", "apps/table.h", "apps/verdicts.h"]
# The folders and libraries that each folder may use, beside itself. The longest match applies.
MAY_USE = {
    "ir/": [],
    "importer/": ["ir/", "onnx", "protobuf", "libzip", "libjpeg-turbo", "libpng", "utf8proc"],
    "passes/": ["ir/", "Eigen"],
    "runtime/": ["ir/", "oneDNN", "Highway", "OpenMP", "FlatBuffers", "xxHash"],
    "runtime/include/": ["plugin.h", "runtime.h"],
    "exporter/": ["ir/", "runtime/format/", "FlatBuffers", "onnx", "protobuf", "libzip"],
    "pipeline/": [*BELOW_PIPELINE, "nlohmann_json", "xxHash"],
    "python/": ["ir/", "runtime/", "pipeline/", "nanobind"],
    "apps/": ["ir/", "runtime/", "CLI11"],
    "apps/ingot_run/": ["ir/", "runtime/", *SHARED_BY_APPS, "CLI11"],
    "apps/ingot/": ["ir/", "pipeline/", *SHARED_BY_APPS, "CLI11", "indicators"],
}


def is_allowed(source, header):
    folder = max((folder for folder in MAY_USE if source.startswith(folder)), key=len)
    prefixes = [LIBRARY_HEADERS.get(name, name) for name in [folder, *MAY_USE[folder]]]
    is_system = SYSTEM_HEADER.fullmatch(header) is not None
    return is_system or any(header.startswith(prefix) for prefix in prefixes)


def includes_in(path):
    return re.findall(r'^\s*#\s*include\s*[<"]([^>"]+)', path.read_text(), re.MULTILINE)


def test_every_include_keeps_to_the_table(root):
    sources = {
        p
        for folder in MAY_USE
        for p in (root / folder).rglob("*")
        if p.suffix in {".h", ".hpp", ".cpp"}
    }
    assert sources
    breaches = [
        f"{source.relative_to(root)} includes {header}"
        for source in sorted(sources)
        for header in includes_in(source)
        if ".." in header or not is_allowed(str(source.relative_to(root)), header)
    ]
    assert breaches == []


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("ir/graph.cpp", "runtime/session.h"),
        ("runtime/session.cpp", "onnx/onnx_pb.h"),
        ("exporter/ingot_writer.cpp", "runtime/session.h"),
        ("apps/ingot_run/main.cpp", "pipeline/job.h"),
        ("apps/console.cpp", "pipeline/job.h"),
        ("passes/stages.cpp", "unheard/of.h"),
    ],
)
def test_a_breach_is_found(source, header):
    assert not is_allowed(source, header)


def types_in(header):
    text = header.read_text()
    namespace = re.search(r"^namespace (ingot[\w:]*)", text, re.MULTILINE)
    names = re.findall(
        r"^(?:struct|class|enum class) (\w+)(?: final)?(?: : .*)? \{", text, re.MULTILINE
    )
    return {f"{namespace[1]}::{name}" for name in names} if namespace else set()


def test_no_two_headers_define_one_type(root):
    """The linker would give both the same destructor, without a word."""
    headers = {path for folder in MAY_USE for path in (root / folder).rglob("*.h")}
    counts = Counter(name for header in headers for name in types_in(header))
    assert counts["ingot::Graph"] == 1
    assert [name for name, count in counts.items() if count > 1] == []
