"""What holds nobody's work: temporary folders, the caches of tools, installed packages and build output."""

import os
from os.path import basename, exists, expanduser, isabs, isdir, realpath

from guard.util import paths
from guard.util.patterns import name_matches
from guard.util.text import unique

TEMPORARY = "/tmp /var/tmp /dev /var/folders $TMPDIR $TEMP $TMP $XDG_RUNTIME_DIR $CLAUDE_CODE_TMPDIR"
# The folders that these variables name when they are not set.
DEFAULTS = {
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "GOPATH": "~/go",
    "CARGO_HOME": "~/.cargo",
    "GRADLE_USER_HOME": "~/.gradle",
}
# Each program's caches. The homes of Gradle, Cargo and pnpm also hold credentials and programs.
CACHES = {
    "sh": "$XDG_CACHE_HOME ~/.cache",
    "osascript": "~/Library/Caches ~/Library/pnpm/store ~/Library/Developer/Xcode/DerivedData",
    "uv": "$UV_CACHE_DIR $UV_PYTHON_INSTALL_DIR $XDG_DATA_HOME/uv/python $PIP_CACHE_DIR",
    "npm": "~/.npm $npm_config_cache $NPM_CONFIG_CACHE $COREPACK_HOME",
    "pnpm": "$XDG_STATE_HOME/pnpm $PNPM_HOME/store $XDG_DATA_HOME/pnpm/store $XDG_DATA_HOME/pnpm/.tools",
    "yarn": "~/.yarn/berry $YARN_CACHE_FOLDER",
    "bun": "~/.bun/install/cache",
    "go": "$GOPATH/pkg $GOMODCACHE $GOCACHE",
    "cargo": "$CARGO_HOME/registry $CARGO_HOME/git $CARGO_TARGET_DIR",
    "java": """~/.m2/repository ~/.m2/wrapper $GRADLE_USER_HOME/caches $GRADLE_USER_HOME/daemon
        $GRADLE_USER_HOME/wrapper $GRADLE_USER_HOME/native $GRADLE_USER_HOME/jdks $GRADLE_USER_HOME/workers
        $GRADLE_USER_HOME/notifications $GRADLE_USER_HOME/.tmp""",
    "dotnet": "~/.nuget/packages",
    "dart": "~/.pub-cache",
    "": """$CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate $CARGO_HOME/.global-cache
        ~/.pnpm-store ~/.ivy2 ~/.konan $VIRTUAL_ENV $UV_PROJECT_ENVIRONMENT""",
}
# Folders that only a tool fills, by their names or by a file that it puts in them.
REBUILT = """.venv .ruff_cache .hypothesis .gradle .terraform .parcel-cache .next .nuxt .svelte-kit .turbo
.angular .vite .docusaurus .astro .expo .nx .nyc_output .dart_tool .stack-work .zig-cache .eggs .DS_Store"""
MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
# What git ignores under these names is likely to be output.
OUTPUT = """build _build .build dist out .output target obj coverage .coverage htmlcov cache .cache vendor
Pods DerivedData _site storybook-static playwright-report test-results dist-newstyle zig-out coverage.xml
junit.xml lcov.info .eslintcache .phpunit.result.cache next-env.d.ts"""
OUTPUT_NAMES = frozenset(OUTPUT.split())
ENDINGS = ".pyc .o .a .so .class .log .tmp .pid .egg-info .tsbuildinfo -wal -shm -journal .swp .swo .out"
OUTPUT_ENDINGS = tuple(ENDINGS.split())
REBUILT_NAMES = paths.INSTALLED | set(REBUILT.split())


def is_rebuilt(path: str) -> bool:
    if basename(path) in REBUILT_NAMES:
        return True
    return isdir(path) and any(exists(f"{path}/{mark}") for mark in MARKS)


def is_output(name: str) -> bool:
    return any(part in OUTPUT_NAMES or part.endswith(OUTPUT_ENDINGS) for part in name.split("/"))


def is_editors(name: str) -> bool:
    return any(name_matches(pattern, basename(name)) for pattern in paths.EDITOR_FILES)


def is_temporary(path: str) -> bool:
    """A home folder that is kept in a temporary folder is still a home."""
    home = paths.home()
    near_home = paths.is_within(path, [home]) or paths.is_within(home, [path])
    folders = expand(TEMPORARY.split())
    if near_home:
        folders = [folder for folder in folders if not paths.is_within(home, [folder])]
    return paths.is_within(path, folders)


def is_disposable(path: str) -> bool:
    """Whether a path outside the project can be deleted without a thought."""
    is_cache = paths.is_within(path, expand(" ".join(CACHES.values()).split()))
    return is_cache or is_temporary(path) or any(map(is_rebuilt, paths.with_parents(path)))


def expand(places: list[str]) -> list[str]:
    """The real path of each place. One that starts with a variable that has no value is left out."""
    found = []
    for place in places:
        if place.startswith("$"):
            name, slash, rest = place[1:].partition("/")
            value = os.environ.get(name) or DEFAULTS.get(name, "")
            place = value and value.partition(os.pathsep)[0] + slash + rest
        if isabs(path := expanduser(place)):
            found.append(realpath(path))
    return unique(found)
