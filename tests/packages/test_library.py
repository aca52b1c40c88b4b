"""What libingot_runtime.so holds, needs and exports, and how its sessions share a model."""

import itertools
import json
import os
import re
import shlex

import numpy as np
import onnx
import pytest
from installation import (
    BUILD,
    CACHE,
    ROOT,
    VERSION,
    WITH_LIBRARIES,
    WITHOUT_ONNX,
    configure,
    libraries_of,
    run,
)
from onnx import numpy_helper

LIBRARY = BUILD / "lib/libingot_runtime.so"
HEADERS = ROOT / "runtime/include"


def traces_of_onnx(binary):
    """Symbols, whether defined or needed, and libraries."""
    symbols = run(CACHE["CMAKE_NM"], "--demangle", binary)
    assert "ingot::Session::run" in symbols
    names = " ".join(library.name for library in libraries_of(binary))
    return set(re.findall(r"(?<![:\w])(?:onnx|google::protobuf|absl)(?=::)", symbols)) | set(
        re.findall("lib(?:onnx|protobuf|absl)", names)
    )


@pytest.mark.parametrize("binary", [LIBRARY, BUILD / "bin/ingot-run"], ids=lambda path: path.name)
def test_the_runtime_has_nothing_of_onnx_or_protobuf(binary):
    assert traces_of_onnx(binary) == set()


def test_the_same_search_finds_them_in_the_toolchain():
    expected = {"onnx", "google::protobuf", "libonnx", "libprotobuf"}
    assert traces_of_onnx(BUILD / "bin/ingot") >= expected


def test_the_runtime_configures_without_them(tmp_path):
    configure(ROOT, tmp_path, WITH_LIBRARIES, "-DINGOT_RUNTIME_ONLY=ON", *WITHOUT_ONNX)
    assert "DISABLE_FIND_PACKAGE" in configure(ROOT, tmp_path, "-DINGOT_RUNTIME_ONLY=OFF", status=1)


@pytest.mark.parametrize(
    "setting", ['set(CMAKE_CXX_FLAGS_RELEASE "-Ofast")', "add_compile_options(-ffast-math)"]
)
def test_a_parent_projects_fast_math_does_not_reach_the_runtime(setting, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(parent CXX)\n"
        f'{setting}\nadd_subdirectory("{ROOT}" ingot)\n'
    )
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    configure(tmp_path, tmp_path / "build", WITH_LIBRARIES, *options)
    entry = json.loads((tmp_path / "build/compile_commands.json").read_text())[0]
    compiler, *words = shlex.split(entry["command"])
    flags = [word for word in words if word.startswith(("-O", "-f"))]
    macros = run(compiler, *flags, "-dM", "-E", "-xc++", os.devnull)
    assert "__FINITE_MATH_ONLY__ 0" in macros
    assert "__ASSOCIATIVE_MATH__" not in macros


@pytest.mark.skipif(CACHE["CMAKE_BUILD_TYPE"] == "Debug", reason="the limit is for optimized code")
def test_the_stripped_library_is_at_most_5_mb(tmp_path):
    run(CACHE["CMAKE_STRIP"], LIBRARY, "-o", tmp_path / "stripped.so")
    assert (tmp_path / "stripped.so").stat().st_size <= 5_000_000


def test_only_the_headers_functions_are_exported():
    header = (HEADERS / "ingot/runtime.h").read_text()
    declared = set(re.findall(r"(?m)^INGOT_API .*?(\w+)\(", header))
    table = run(CACHE["CMAKE_NM"], "--dynamic", "--defined-only", "--portability", LIBRARY)
    # The absolute symbols are the names of versions.
    rows = [row for row in map(str.split, table.splitlines()) if row[1] != "A"]
    assert "ingot_session_run" in declared
    assert {row[0].partition("@")[0] for row in rows} == declared


def test_the_library_calls_nothing_that_prints_or_exits():
    table = run(CACHE["CMAKE_NM"], "--dynamic", "--undefined-only", "--demangle", LIBRARY)
    needed = set(re.findall(r"(?m) U ([^@\n]+)", table))
    assert "malloc" in needed
    streams = {"stdout", "stderr", "std::cout", "std::cerr", "std::clog"}
    assert not needed & {*streams, "printf", "puts", "perror", "exit", "_exit", "abort", "signal"}


@pytest.mark.parametrize(
    ("compiler", "standard", "header"),
    [("CMAKE_C_COMPILER", "c99", "runtime.h"), ("CMAKE_CXX_COMPILER", "c++17", "runtime.hpp")],
)
def test_a_header_suits_a_strict_and_older_language(compiler, standard, header, tmp_path):
    source = tmp_path / ("main.c" if standard == "c99" else "main.cpp")
    source.write_text(
        f"#include <ingot/{header}>\n#include <stdio.h>\n"
        "int main(void) { puts(ingot_version()); return 0; }\n"
    )
    warnings = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
    program = tmp_path / "main"
    run(
        CACHE[compiler],
        f"-std={standard}",
        *warnings,
        "-I",
        HEADERS,
        source,
        LIBRARY,
        "-o",
        program,
    )
    assert run(program, LD_LIBRARY_PATH=LIBRARY.parent) == f"{VERSION}\n"


def test_the_examples_classify(demo):
    demo.check_classify(BUILD / "tests/classify")
    demo.check_serve(BUILD / "tests/serve")
    for name in ("classify", "serve"):
        assert "absent" in run(BUILD / "tests" / name, "absent", demo.images[0], status=1)


def write_network(path):
    """A convolution and two dense layers, for images of any size. Returns the weights' bytes."""
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        network (float[batch, 16, height, width] x) => (float[batch, 2048] y) {
            maps = Conv<pads = [1, 1, 1, 1]>(x, filters)
            active = Relu(maps)
            pooled = GlobalAveragePool(active)
            features = Flatten(pooled)
            hidden = MatMul(features, first)
            gated = Gelu(hidden)
            y = MatMul(gated, second)
        }""")
    random = np.random.default_rng(0)
    shapes = {"filters": (64, 16, 3, 3), "first": (64, 1024), "second": (1024, 2048)}
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    model.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in weights.items())
    onnx.save(model, path)
    return sum(array.nbytes for array in weights.values())


def test_eight_sessions_agree_with_one_and_share_its_weights(tmp_path):
    weight_bytes = write_network(tmp_path / "network.onnx")
    run(BUILD / "bin/ingot", "optimize", "network.onnx", "-o", "network.ingot", cwd=tmp_path)
    # More than a session keeps plans for.
    sizes = itertools.product((1, 2), (1, 4, 7, 12, 16), (2, 5, 8, 13))
    shapes = [f"{batch}x16x{height}x{width}" for batch, height, width in sizes]

    def serve(threads, runs):
        program = BUILD / "tests/many_sessions"
        peak, *lines = run(program, tmp_path / "network.ingot", threads, runs, *shapes).splitlines()
        return int(peak), {(shape, digest): int(n) for shape, digest, n in map(str.split, lines)}

    peak_alone, alone = serve(1, len(shapes))
    peak_together, together = serve(8, 10_000)
    assert len({digest for _, digest in alone}) == len(shapes)
    assert together.keys() == alone.keys()
    assert sum(together.values()) == 10_000
    assert 0 < peak_together - peak_alone < weight_bytes
