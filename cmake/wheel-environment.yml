# The Python that builds the wheel for the stable ABI. The libraries come from environment.yml.
name: ingot-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - nanobind=2.12
  - scikit-build-core=1.1
  - pip=26
