#!/bin/sh
# Claude Code's shell prefix must be one program with no arguments. This one starts the wrapper.
exec "$GUARD_PYTHON" -I "${0%/*}/../__main__.py" confine "$1"
