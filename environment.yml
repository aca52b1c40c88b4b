# Everything that builds and tests Ingot. `make` creates it under .env/build.
name: ingot
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler=2.0
  - gxx=15
  # The oldest glibc that the programs and wheels run on.
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1
  - ccache=4
  - onednn=3.13=threadpool*
  - libonnx=1.22
  - libprotobuf=7.35
  - flatbuffers=25
  - libhwy=1.4
  - xxhash=0.8
  - eigen=5
  - cli11=2
  - nlohmann_json=3.12
  - inja=3.5
  - indicators=2.3
  - libjpeg-turbo=3
  - libpng=1.6
  - libtiff=4
  - libwebp-base=1
  - leptonica=1
  - libsndfile=1
  - libzip=1
  - libutf8proc=2
  - gtest=1.18
  # The Python module and the packages.
  - nanobind=2.12
  - scikit-build-core=1.1
  - pip=26
  - wheel
  - patchelf=0.19
  - pkg-config=0.29
  # The Python tests and linters. The onnx package also carries ONNX's test cases.
  - python=3.11
  - onnx=1.22
  - numpy=2
  - pillow=12
  - pytest=9
  - ruff=0.16
  - mypy=2.3
