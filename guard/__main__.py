import gc
import sys

if sys.argv[1:2] == ["hook"]:  # it ends too soon for collecting garbage to pay
    gc.disable()

if not __package__:  # started by its path, as hooks start it
    sys.path.append(__file__.rsplit("/", 2)[0])

from guard.cli import start

start()
