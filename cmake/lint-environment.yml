# clang-format and clang-tidy. Beside the build's libraries, the solver would pick version 10.
name: ingot-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang-22
  - llvm-openmp=22  # For a test's omp.h: clang cannot parse the one that GCC ships.
