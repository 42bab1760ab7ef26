"""The dopag command."""

import os
import subprocess
import sys

from ._program import PROGRAM


def main() -> None:
    command = [str(PROGRAM), *sys.argv[1:]]
    if os.name == "nt":  # there, exec would return to the shell before the program ends
        sys.exit(subprocess.call(command))
    os.execv(PROGRAM, command)


if __name__ == "__main__":
    main()
