"""The parts of compare_decoding.py."""
