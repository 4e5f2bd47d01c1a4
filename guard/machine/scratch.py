"""What holds nobody's work: temporary folders, the caches of tools, installed packages and build output."""

import os
import sys

from guard.util import paths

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
# The same goes for pnpm's, which is on PATH.
PNPM = "store .tools package-manager-store"
PNPM_HOMES = ["$PNPM_HOME", "~/Library/pnpm" if IS_MACOS else "$XDG_DATA_HOME/pnpm"]
PNPM_SETTINGS = ".npmrc pnpm-workspace.yaml ~/.npmrc ~/.config/pnpm/rc ~/Library/Preferences/pnpm/rc"
PYTHON_ENVIRONMENTS = ["$VIRTUAL_ENV", "$UV_PROJECT_ENVIRONMENT"]
# The caches of each program, of which "sh" stands for every tool that keeps to the system's convention.
CACHES = {
    "sh": ["$XDG_CACHE_HOME", "~/.cache", *(["~/Library/Caches"] if IS_MACOS else [])],
    "uv": ["$UV_CACHE_DIR", "$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"],
    "pip": ["$PIP_CACHE_DIR"],
    "npm": ["~/.npm", "$npm_config_cache", "$NPM_CONFIG_CACHE", "$COREPACK_HOME"],
    "pnpm": ["$XDG_STATE_HOME/pnpm", *(f"{home}/{name}" for home in PNPM_HOMES for name in PNPM.split())],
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
# Folders that a package manager or a tool fills, wherever they are.
INSTALLED = paths.INSTALLED | {
    ".venv",
    ".ruff_cache",
    ".hypothesis",
    ".gradle",
    ".terraform",
    ".parcel-cache",
}
# In a project, what git does not track under these names can be made again.
BUILT = """build _build dist out target obj bin coverage htmlcov tmp temp logs log venv Pods DerivedData _site
storybook-static playwright-report test-results .cache .next .nuxt .output .svelte-kit .turbo .angular .vite
.docusaurus .astro .expo .nx .nyc_output .build .dart_tool .stack-work dist-newstyle zig-out .zig-cache .eggs
.coverage .tmp"""
BUILT_NAMES = frozenset(BUILT.split())
BUILT_ENDINGS = (".pyc", ".o", ".a", ".so", ".class", ".log", ".tmp", ".egg-info", ".tsbuildinfo")
MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")  # tools put these in a folder that they own
PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")  # Linux, macOS, WebAssembly


def is_compiled(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(4) in PROGRAM_STARTS


def is_installed(path: str) -> bool:
    return not INSTALLED.isdisjoint(path.split("/"))


def is_build_output(name: str) -> bool:
    """By its path within a project. Nothing in a repository's `.git` is."""
    parts = name.partition("/.git/")[0].split("/")
    is_built = any(part.endswith(BUILT_ENDINGS) or part.startswith("cmake-build-") for part in parts)
    return is_built or is_installed(name) or not BUILT_NAMES.isdisjoint(parts)


def is_marked(folder: str) -> bool:
    """Whether a tool has marked a folder as a cache, an environment or a build."""
    return any(os.path.exists(f"{folder}/{mark}") for mark in MARKS)


def is_temporary(path: str) -> bool:
    """A home folder that is kept in a temporary folder is still a home."""
    home = os.path.realpath(os.path.expanduser("~"))
    near_home = paths.is_within(path, [home]) or paths.is_within(home, [path])
    folders = [folder for folder in temporary() if not (near_home and paths.is_within(home, [folder]))]
    return paths.is_within(path, folders)


def temporary() -> list[str]:
    return expand([*TEMPORARY, *(f"${name}" for name in TEMPORARY_VARIABLES)])


def caches() -> list[str]:
    return expand([place for places in CACHES.values() for place in places])


def shared(writable: list[str]) -> list[str]:
    """The writable folders that other programs rely on: all but the project's own and the temporary ones."""
    root, *others = writable or [""]
    own = [root, *temporary(), *expand(PYTHON_ENVIRONMENTS)]
    return [folder for folder in others if folder not in own]


def programs_in(writable: list[str]) -> list[str]:
    """The folders on PATH that lie inside a shared folder. One that is listed itself stays writable."""
    own = writable[:1] + expand(PYTHON_ENVIRONMENTS)
    folders = shared(writable)
    on_path = [path for path in expand(os.get_exec_path()) if os.path.isdir(path) and path not in writable]
    return [path for path in on_path if paths.is_within(path, folders) and not paths.is_within(path, own)]


def pnpm_variables(root: str) -> dict[str, str]:
    """Name pnpm's usual store. Unable to write its home, pnpm would start a new one in the project."""
    folders = [root, *(entry.path for entry in os.scandir(root))]
    projects = [folder for folder in folders if os.path.exists(f"{folder}/pnpm-lock.yaml")]
    if not projects:
        return {}
    names = [os.path.expanduser(name) for name in PNPM_SETTINGS.split()]
    files = [os.path.join(folder, name) for folder in (root, *projects) for name in names]
    try:
        settings = " ".join([*os.environ, *map(paths.text, files)]).lower()
    except OSError:  # a sandbox around this one hides them
        return {}
    if any(name in settings for name in ("store-dir", "store_dir", "storedir")):
        return {}
    store = f"{expand(PNPM_HOMES)[0]}/store"
    return {"npm_config_store_dir": store, "pnpm_config_store_dir": store}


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
