"""Reads a person's shell profiles: which files they load, and which variables they spell out."""

import glob
import os
import re

from guard.util import paths

# Files that a shell, or its framework, loads without being told to.
ALWAYS_LOADED = """$ZDOTDIR/.zshenv $ZDOTDIR/.zprofile $ZDOTDIR/.zshrc ~/.config/fish/conf.d/*.fish
~/.oh-my-zsh/custom/*.zsh"""
# The file of a `source` or `.` command.
LOADS = r"(?m)(?:^|[;&|{]|\bthen|\bdo|\band)[ \t]*(?:source|\\?\.)[ \t]+([^;&|#\n]+)"
LOOP = r"(?s)\bfor +\w+ +in[ \t]+([^;&|#\n]+)(?=(.{0,500}))"  # its list, and the start of its body
FUNCTION = r"(?m)^[ \t]*(?:function +)?([\w-]+) *(?:\(\)|\{)"
ASSIGNMENT = r"""(?m)^[ \t]*(?:export +)?(\w+)=(\S+)"""
WORD = r"""(?:"[^"]*"|'[^']*'|\S)+"""
# A variable that is set to a long literal word, which is no path.
LITERAL_SETTING = (
    r"(?m)^[ \t]*(?:export +|set +-\w+ +|(?:declare|typeset) +-\w*x\w* +)?"
    r"""(\w+)[= ]["']?([^\s"'$`(~/][^\s"'$`(]{11,})"""
)
MAX_FILES = 200
MAX_FILE_BYTES = 1_000_000


def literal_settings(text: str) -> list[tuple[str, str]]:
    return re.findall(LITERAL_SETTING, text)


def loaded(home: str, names: str) -> set[str]:
    """The real paths of the named profiles, and of each file in the home folder that they load in turn."""
    variables = dict(os.environ)
    found: set[str] = set()
    pending = _files(f"{names} {ALWAYS_LOADED}", home, variables)
    while pending and len(found) < MAX_FILES:
        path = pending.pop(0)
        if path in found:
            continue
        found.add(path)
        try:
            text = paths.text(path)
        except OSError:  # a sandbox hides it
            continue
        if "\0" in text:  # a loop has listed a program
            continue
        for name, value in re.findall(ASSIGNMENT, text):
            variables.setdefault(name, _expand(value, variables))
        for words in re.findall(LOADS, text) + _loaded_in_loops(text):
            pending += _files(words, home, variables)
    return found


def _loaded_in_loops(text: str) -> list[str]:
    """The list of each loop whose body loads a file, or calls a function that may."""
    loaders = {"source", ".", "\\.", *re.findall(FUNCTION, text)}
    return [words for words, body in re.findall(LOOP, text) if loaders & set(re.split(r"[\s;&|{]", body))]


def _files(words: str, home: str, variables: dict[str, str]) -> list[str]:
    """The real paths of the small files in the home folder that these shell words name."""
    patterns = [_expand(each, variables) for word in re.findall(WORD, words) for each in _alternatives(word)]
    # A relative pattern is meant for the folder in which some function is called.
    patterns = [pattern for pattern in patterns if os.path.isabs(pattern) or not glob.has_magic(pattern)]
    named = [path for pattern in patterns for path in sorted(glob.glob(os.path.join(home, pattern)))]
    named = [path for path in named if paths.is_within(os.path.realpath(os.path.dirname(path)), [home])]
    files = filter(os.path.isfile, map(os.path.realpath, named))
    return [path for path in files if os.path.getsize(path) < MAX_FILE_BYTES]


def _alternatives(word: str) -> list[str]:
    """The words that one such as `~/.{aliases,extra}` stands for."""
    braces = re.fullmatch(r"(.*)(?<!\$)\{([^{}]*)\}([^{}]*)", word)
    return [braces[1] + part + braces[3] for part in braces[2].split(",")] if braces else [word]


def _expand(word: str, variables: dict[str, str]) -> str:
    """A word without its quotes, and with the values of `~`, `$NAME` and `${NAME:-default}`."""

    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[2]) or _expand(found[3] or "(unset)", variables)

    unquoted = re.sub("[\"']", "", word)
    return os.path.expanduser(re.sub(r"\$(\w+)|\$\{(\w+)(?::?-([^{}]*))?\}", value, unquoted))
