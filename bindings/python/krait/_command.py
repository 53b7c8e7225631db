"""The entry point of the `krait` command, which is a program inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("krait"), ["krait", *sys.argv[1:]])
