"""Builds of the runtime from a git repository, by hand and through FetchContent.

Each compiles in build/release of its own clone, with the preset's flags, so that ccache can reuse
what the project's own build compiled. A subproject's precompiled headers lie elsewhere, so
FetchContent compiles everything.
"""

import json
import os
import shutil
import subprocess

import pytest
from installation import (
    CACHE,
    CMAKE,
    ROOT,
    WITH_LIBRARIES,
    WITHOUT_ONNX,
    build,
    configure,
    libraries_of,
    run,
)

AS_THE_PRESET = [
    "-DCMAKE_BUILD_TYPE=Release",
    f"-DCMAKE_CXX_FLAGS_RELEASE={CACHE['CMAKE_CXX_FLAGS_RELEASE']}",
    f"-DCMAKE_CXX_COMPILER_LAUNCHER={CACHE['INGOT_CCACHE']}",
    "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
]
SERVICE = """
cmake_minimum_required(VERSION 3.25)
project(service LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(Ingot GIT_REPOSITORY {url} GIT_TAG main)
FetchContent_MakeAvailable(Ingot)
add_executable(serve ${{ingot_SOURCE_DIR}}/examples/cpp/serve.cpp)
target_link_libraries(serve PRIVATE Ingot::runtime)

if(CMAKE_COMPILE_WARNING_AS_ERROR)
  set_target_properties(ingot_ir ingot_runtime ingot_api PROPERTIES COMPILE_WARNING_AS_ERROR ON)
endif()
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--initial-branch=main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=folder)
    return folder


def ccache_for(clone):
    command = [CACHE["INGOT_CCACHE"], "--get-config", "cache_dir"]
    folder = subprocess.check_output(command, text=True).strip()
    # The locale is a part of ccache's keys.
    locale = {name: value for name, value in os.environ.items() if name.startswith(("LANG", "LC_"))}
    return {"CCACHE_DIR": folder, "CCACHE_BASEDIR": clone, **locale}


def test_the_runtime_alone_builds_installs_and_is_found(repository, demo, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", repository, clone)
    folder = clone / "build/release"
    options = ["-DINGOT_RUNTIME_ONLY=ON", WITH_LIBRARIES, *WITHOUT_ONNX, *AS_THE_PRESET]
    build(clone, folder, *options, **ccache_for(clone))
    run(CMAKE, "--install", folder, "--prefix", prefix)
    shutil.rmtree(clone)

    assert [path.name for path in (prefix / "bin").iterdir()] == ["ingot-run"]
    assert "--input" in run(prefix / "bin/ingot-run", "--help")
    build(ROOT / "examples/c", tmp_path / "example", f"-DCMAKE_PREFIX_PATH={prefix}")
    demo.check_classify(tmp_path / "example/classify")


def test_a_project_fetches_the_runtime(repository, demo, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(SERVICE.format(url=repository.as_uri()))
    options = [WITH_LIBRARIES, *WITHOUT_ONNX, "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"]
    configure(tmp_path, tmp_path / "plain", *options, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    entries = json.loads((tmp_path / "plain/compile_commands.json").read_text())
    # Without a build type, Ingot is optimized, and the project's own flags stay as they are.
    unoptimized = [entry["file"] for entry in entries if "-O2" not in entry["command"]]
    clone = tmp_path / "plain/_deps/ingot-src"
    assert unoptimized == [str(clone / "examples/cpp/serve.cpp")]

    folder = clone / "build/release"
    options += [f"-DFETCHCONTENT_SOURCE_DIR_INGOT={clone}", *AS_THE_PRESET]
    build(tmp_path, folder, *options, **ccache_for(clone))
    assert any(library.is_relative_to(folder) for library in libraries_of(folder / "serve"))
    demo.check_serve(folder / "serve")
