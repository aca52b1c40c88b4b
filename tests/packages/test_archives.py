"""The archives of `make package`, unpacked far from the checkout and used with no environment."""

import json
import re
import shlex
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from installation import (
    BUILD,
    CACHE,
    CMAKE,
    FASHION,
    NO_ENVIRONMENT,
    VERSION,
    build,
    libraries_of,
    run,
)

pytestmark = pytest.mark.skipif(
    CACHE["INGOT_BUNDLE_LIBRARIES"] != "ON", reason="this build bundles no libraries"
)
GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv)[.-].*")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    packed, folder = tmp_path_factory.mktemp("packed"), tmp_path_factory.mktemp("far") / "a way"
    run(CMAKE, f"-DFOLDER={packed}", "-P", BUILD / "package.cmake")
    names = {f"ingot-{VERSION}.tar.gz", f"ingot-runtime-{VERSION}.tar.gz"}
    assert {path.name for path in packed.iterdir()} == names
    for name in names:
        with tarfile.open(packed / name) as archive:
            archive.extractall(folder, filter="data")
    yield folder
    shutil.rmtree(folder)
    shutil.rmtree(packed)


@pytest.fixture
def toolchain(unpacked):
    return unpacked / f"ingot-{VERSION}"


@pytest.fixture
def runtime(unpacked):
    return unpacked / f"ingot-runtime-{VERSION}"


def test_the_toolchain_quantizes_and_the_runtime_runs(toolchain, runtime, stored_samples, tmp_path):
    shutil.copytree(FASHION, tmp_path, dirs_exist_ok=True)
    ingot = toolchain / "bin/ingot"
    run(ingot, "quantize", "model.onnx", "--data", "calibration.npz", "-o", "q.ingot", cwd=tmp_path)
    run(ingot, "verify", "model.onnx", "q.ingot", "--data", "test.npz", cwd=tmp_path)
    nodes = json.loads(run(ingot, "inspect", "q.ingot", "--json", cwd=tmp_path))["nodes"]
    assert "int8" in {node["precision"] for node in nodes}
    image, logits = stored_samples[0]
    np.save(tmp_path / "x.npy", image[None])
    for index, prefix in enumerate((runtime, toolchain)):
        command = [prefix / "bin/ingot-run", "q.ingot", "--input", "image=x.npy", "-o", index]
        run(*command, cwd=tmp_path)
        np.testing.assert_allclose(np.load(tmp_path / f"{index}/output_0.npy")[0], logits, atol=0.5)


def test_an_archive_needs_only_glibc(toolchain, runtime):
    helper = "lib/ingot/libingot_onednn.so"
    shared = ["bin/ingot-run", "lib/libingot_runtime.so", helper]
    for prefix, binaries in ((runtime, shared), (toolchain, [*shared, "bin/ingot"])):
        loaded = {library for name in binaries for library in libraries_of(prefix / name)}
        foreign = {library.name for library in loaded if not library.is_relative_to(prefix)}
        assert all(map(GLIBC.fullmatch, foreign)), foreign
        assert {path for path in loaded if path.name not in foreign} | {prefix / helper} == set(
            (prefix / "lib/ingot").iterdir()
        )


def test_the_runtime_is_lean_without_its_helper(toolchain, runtime, tmp_path):
    lean = shutil.copytree(runtime, tmp_path / "lean", symlinks=True)
    for pattern in ("libingot_onednn.so", "libdnnl*"):
        next((lean / "lib/ingot").glob(pattern)).unlink()
    assert sum(path.lstat().st_size for path in (lean / "lib").rglob("*.so*")) <= 10_000_000
    original = FASHION / "model.onnx"
    assert "uses the oneDNN helper" in run(toolchain / "bin/ingot", "inspect", original)
    run(toolchain / "bin/ingot", "optimize", original, "-o", tmp_path / "m.ingot", "--self-test")
    run(lean / "bin/ingot-run", "--self-test", tmp_path / "m.ingot")


def test_an_archive_has_licences_and_the_operator_report(toolchain, runtime):
    report = run(toolchain / "bin/ingot", "ops")
    licensed = {}
    for prefix in (toolchain, runtime):
        docs = prefix / "share/doc/ingot"
        assert (docs / "operators.md").read_text() == report
        assert "Apache License" in (docs / "LICENSE").read_text()
        folders = list((docs / "licenses").iterdir())
        assert all(len(list(folder.iterdir())) > 1 for folder in folders)
        licensed[prefix] = {folder.name for folder in folders}
    assert licensed[runtime] >= {"onednn", "libhwy", "libstdcxx", "flatbuffers", "cli11"}
    assert licensed[toolchain] - licensed[runtime] >= {
        "libonnx",
        "libprotobuf",
        "eigen",
        "libutf8proc",
    }
    assert not re.search("libonnx|protobuf", " ".join(path.name for path in runtime.rglob("*")))


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_an_example_builds_through_find_package(language, runtime, demo, tmp_path):
    build(runtime / "share/doc/ingot/examples" / language, tmp_path, f"-DIngot_ROOT={runtime}")
    program = tmp_path / ("classify" if language == "c" else "serve")
    assert any(library.is_relative_to(runtime) for library in libraries_of(program))
    (demo.check_classify if language == "c" else demo.check_serve)(program)


@pytest.mark.parametrize("compiler", ["the build's", "the system's"])
def test_an_example_builds_through_pkg_config(compiler, runtime, demo, tmp_path):
    path = CACHE["CMAKE_CXX_COMPILER"]
    if compiler == "the system's":
        path = shutil.which("c++", path=NO_ENVIRONMENT["PATH"]) or pytest.skip("it has none")
    tool = Path(CACHE["INGOT_PATCHELF"]).with_name("pkg-config")
    # Unlike pkgconf, this pkg-config does not escape a space in the file's own folder.
    prefix = tmp_path / "prefix"
    prefix.symlink_to(runtime)
    flags = run(tool, "--cflags", "--libs", "ingot", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    source = runtime / "share/doc/ingot/examples/cpp/serve.cpp"
    run(path, "-std=c++17", "-pthread", source, *shlex.split(flags), "-o", tmp_path / "serve")
    demo.check_serve(tmp_path / "serve", LD_LIBRARY_PATH=runtime / "lib")
