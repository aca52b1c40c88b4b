"""Every #include keeps to the folders and libraries that its own folder may use."""

import re
from collections import Counter
from pathlib import PurePath

import pytest

LIBRARY_HEADERS = {
    "CLI11": "CLI/",
    "Eigen": "Eigen/",
    "FlatBuffers": "flatbuffers/",
    "Highway": "hwy/",
    "indicators": "indicators/",
    "inja": "inja/",
    "Leptonica": "leptonica/",
    "libsndfile": "sndfile.h",
    "libtiff": "tiffio.h",
    "libwebp": "webp/",
    "libjpeg-turbo": ("jpeglib.h", "jerror.h", "turbojpeg.h"),
    "libpng": "png.h",
    "libzip": "zip.h",
    "nanobind": "nanobind/",
    "nlohmann_json": "nlohmann/",
    "oneDNN": ("oneapi/dnnl/", "dnnl"),
    "onnx": "onnx/",
    "protobuf": "google/protobuf/",
    "utf8proc": "utf8proc.h",
    "xxHash": "xxhash.h",
}
SYSTEM_HEADER = re.compile(
    r"[a-z_]+|sys/\w+\.h|(dlfcn|fcntl|fnmatch|pthread|sched|std\w+|strings|unistd)\.h"
)

IR = ["base/", "ir/"]
RUNTIME = [*IR, "compare/", "runtime/"]
SHARED_BY_APPS = ["apps/command_line.h", "apps/console.h", "apps/table.h", "apps/verdicts.h"]
DECODERS = ["libjpeg-turbo", "libpng", "libtiff", "libwebp", "Leptonica", "libsndfile"]
# The folders and libraries that each folder may use, beside itself. The longest match applies.
MAY_USE = {
    "base/": [],
    "ir/": IR,
    "compare/": IR,
    "compare/verdict_json.h": ["compare/", "nlohmann_json"],
    "importer/": [*IR, "onnx", "protobuf"],
    "importer/samples/": [*IR, "importer/", "libzip", "utf8proc", "nlohmann_json", *DECODERS],
    "passes/": [*IR, "Eigen"],
    "runtime/": [*IR, "oneDNN", "Highway", "FlatBuffers", "xxHash"],
    "runtime/cpu/": [*IR, "runtime/onednn/interface.h", "Highway"],
    "runtime/simd/": [*IR, "runtime/cpu/", "Highway"],
    "runtime/product/": [*IR, "runtime/cpu/", "runtime/simd/", "Highway"],
    "runtime/format/self_test.h": RUNTIME,
    "runtime/include/": ["plugin.h", "runtime.h"],
    "exporter/": [*IR, "runtime/format/", "FlatBuffers", "onnx", "protobuf", "libzip"],
    "pipeline/": [*RUNTIME, "importer/", "passes/", "exporter/", "inja", "nlohmann_json", "xxHash"],
    "python/": [*RUNTIME, "pipeline/", "nanobind"],
    "apps/": RUNTIME,
    "apps/command_line": ["apps/", *RUNTIME, "CLI11"],
    "apps/ingot_run/": [*RUNTIME, *SHARED_BY_APPS],
    "apps/ingot/": [*RUNTIME, "pipeline/", *SHARED_BY_APPS, "apps/limits.h", "indicators"],
}

# Each may use only those before it. A part is a folder, or a header with its source.
PIPELINE_PARTS = [
    *["options", "job", "output_checks", "provenance", "embedded_recipe", "data", "check"],
    *["optimize", "loading", "verify", "quantize", "inspect", "bench", "run"],
    *["diagnose/layers", "diagnose/blame", "diagnose", "reports", "reports/html", "commands"],
]


def pipeline_rank(path):
    name = PurePath(path).relative_to("pipeline")
    return PIPELINE_PARTS.index(str(name.parent) if name.parent.name else name.stem)


def is_allowed(source, header):
    if source.startswith("pipeline/") and header.startswith("pipeline/"):
        return pipeline_rank(header) <= pipeline_rank(source)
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
        ("base/files.cpp", "ir/tensor.h"),
        ("ir/graph.cpp", "compare/verdict.h"),
        ("runtime/session.cpp", "compare/verdict.h"),
        ("pipeline/optimize.cpp", "pipeline/reports/html/report.h"),
        ("pipeline/data/dataset.h", "pipeline/verify/verify.h"),
        ("runtime/product/driver.cpp", "runtime/kernels/kernel.h"),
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
