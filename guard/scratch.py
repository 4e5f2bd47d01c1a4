"""The folders outside a project that hold nobody's work: temporary ones, and the caches of tools."""

import os
import sys

TEMPORARY = ("/tmp", "/var/tmp", "/dev", "/var/folders")  # the last is macOS's
TEMPORARY_VARIABLES = ("TMPDIR", "TEMP", "TMP", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR")
IS_MACOS = sys.platform == "darwin"

# The folders that these variables name when they are not set.
DEFAULTS = {
    "XDG_CACHE_HOME": "~/.cache",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "GOPATH": "~/go",
    "CARGO_HOME": "~/.cargo",
    "GRADLE_USER_HOME": "~/.gradle",
}
# Gradle's and Cargo's own folders also hold credentials and programs, so only these parts are caches.
GRADLE = "caches daemon wrapper native jdks workers notifications kotlin-profile build-scan-data android .tmp"
CARGO_FILES = ".package-cache .package-cache-mutate .global-cache"
# The caches of each program, of which "sh" stands for every tool that keeps to the system's convention.
CACHES = {
    "sh": ["$XDG_CACHE_HOME", "~/.cache", *(["~/Library/Caches"] if IS_MACOS else [])],
    "uv": ["$UV_CACHE_DIR", "$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"],
    "pip": ["$PIP_CACHE_DIR"],
    "npm": ["~/.npm", "$npm_config_cache", "$NPM_CONFIG_CACHE", "$COREPACK_HOME"],
    "pnpm": ["~/Library/pnpm" if IS_MACOS else "$XDG_DATA_HOME/pnpm", "$PNPM_HOME", "$XDG_STATE_HOME/pnpm"],
    "yarn": ["~/.yarn/berry", "$YARN_CACHE_FOLDER"],
    "bun": ["~/.bun/install/cache"],
    "go": ["$GOPATH/pkg", "$GOMODCACHE", "$GOCACHE"],
    "cargo": ["$CARGO_HOME/registry", "$CARGO_HOME/git", "$CARGO_TARGET_DIR"],
    "gradle": [f"$GRADLE_USER_HOME/{name}" for name in GRADLE.split()],
    "mvn": ["~/.m2/repository", "~/.m2/wrapper"],
    "dotnet": ["~/.nuget/packages"],
    "dart": ["~/.pub-cache"],
    "": [*(f"$CARGO_HOME/{name}" for name in CARGO_FILES.split()), "~/.pnpm-store", "~/.ivy2", "~/.konan"],
}


def temporary() -> list[str]:
    return expand([*TEMPORARY, *(f"${name}" for name in TEMPORARY_VARIABLES)])


def caches() -> list[str]:
    return expand([place for places in CACHES.values() for place in places])


def expand(places: list[str]) -> list[str]:
    """The real path of each place. One that starts with a variable that has no value is left out."""
    found = []
    for place in places:
        if place.startswith("$"):
            name, slash, rest = place[1:].partition("/")
            value = os.environ.get(name) or DEFAULTS.get(name, "")
            place = value and value.partition(os.pathsep)[0] + slash + rest
        path = os.path.expanduser(place)
        if os.path.isabs(path):
            found.append(os.path.realpath(path))
    return list(dict.fromkeys(found))
