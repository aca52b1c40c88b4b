# The formatter, linter and type checker for the report's scripts and styles.
name: ingot-page
channels:
  - conda-forge
  - nodefaults
dependencies:
  - biome=2.4
  - typescript=5.9
