"""`python -m ingot` is the `ingot` command."""

from ingot._programs import ingot

if __name__ == "__main__":
    ingot()
