import sys

if not __package__:  # started by its path, as hooks start it
    sys.path.append(__file__.rsplit("/", 2)[0])

from guard.cli import start

start()
