import sys

if not __package__:  # started by its path, as the hook starts it
    sys.path.append(__file__.rsplit("/", 2)[0])

from steps.cli import start

start()
