# The compiler of `make test-sanitized` and `make fuzz`. Libraries come from environment.yml.
name: ingot-sanitizer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22
  - compiler-rt22=22  # The sanitizers and libFuzzer.
  - lld=22
  - llvm-openmp=22
  - llvm-tools-22  # For llvm-symbolizer, which names the lines in a report.
