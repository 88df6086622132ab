"""The `shelfsight` command, but one stage segfaults on any frame named lethal.jpg, as a faulty decoder might.

python faulty_decoder.py STAGE ARGUMENT...
"""

import ctypes
import importlib
import resource
import sys

from shelfsight.app.cli import main

LETHAL = "lethal.jpg"


def make_fragile(name):
    stage = getattr(importlib.import_module(f"shelfsight.{name}.stage"), f"{name.title()}Stage")
    handle = stage.handle
    stage.handle = lambda self, event: ctypes.string_at(0) if event.frame.source == LETHAL else handle(self, event)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    make_fragile(sys.argv.pop(1))
    main()
