"""The commands that the wheel installs. Each hands the process over to its native program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

PROGRAMS = Path(__file__).parent / "bin"


def _become(name: str) -> NoReturn:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAMS / name, [name, *sys.argv[1:]])


def ingot() -> NoReturn:
    _become("ingot")


def ingot_run() -> NoReturn:
    _become("ingot-run")
