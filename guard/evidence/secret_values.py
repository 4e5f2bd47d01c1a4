"""The secret values that this machine knows, and where a text holds one."""

from __future__ import annotations

import codecs
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from guard.evidence import base, secret_text
from guard.machine import credentials
from guard.repo import Repo
from guard.settings import Settings
from guard.util import git, paths

MASK = "[secret]"
MAX_FILE_BYTES = 1_000_000
MAX_FILES_IN_A_STORE = 50  # a cloud tool keeps its logs and extensions beside its credentials
TEMPLATES = (".env.example", ".env.sample", ".env.template")


class SecretValues:
    """A value that an ordinary file tracks in one of the commits `bases()` is no secret.

    Nothing is read before it is needed, and the bases are searched only for a value that has turned up.
    """

    def __init__(self, repo: Repo, settings: Settings, bases: Callable[[], Iterable[str]]) -> None:
        self._repo = repo
        self._settings = settings
        self._bases = bases
        self._is_secret: dict[str, bool] = {}

    @staticmethod
    def of_work_tree(repo: Repo) -> SecretValues:
        return SecretValues(repo, Settings.of_work_tree(repo), lambda: base.start_of_commit(repo, None))

    @cached_property
    def files(self) -> dict[str, str]:
        """The text of each of the project's secret files, here and in the main checkout, by its path."""
        patterns = self._settings.file("protected-files")["secrets"]
        roots = dict.fromkeys([self._repo.root, self._repo.main_root()])
        found = [f"{root}/{name}" for root in roots for name in git.matching(root, patterns)]
        return {path: _read(path) for path in found}

    @cached_property
    def origins(self) -> dict[str, str]:
        """Each value that may be a secret, with words that say where it comes from."""
        found: dict[str, str] = {}
        for path, text in self.files.items():
            self._add_origins(found, path, text)
        for name in credentials.variables(os.environ):
            for value in secret_text.in_variable(name, os.environ[name]):
                found.setdefault(value, f"the variable {name}")
        for path in _home_files():
            at_home = paths.relative(path, credentials.home())
            for name, value in secret_text.in_file(_read(path), only_named=True):
                found.setdefault(value, _origin(name, f"~/{at_home}" if at_home else path))
        return found

    def _add_origins(self, found: dict[str, str], path: str, text: str) -> None:
        for name, value in _in_project_file(path, text):
            found.setdefault(value, _origin(name, paths.relative(path, self._repo.root) or path))

    def add_file(self, path: str) -> None:
        """Learn what a secret file holds now. The values that it held before stay secret."""
        text = _read(path)
        self._add_origins(self.origins, path, text)
        self.files[path] = text

    def settings(self) -> set[str]:
        """The lines of the secret files that set something. A program that prints one may show a secret."""
        rows = {row.strip() for file in self.files.values() for row in file.splitlines()}
        return set(filter(secret_text.SETTING.match, rows))

    def candidates(self, text: str) -> dict[str, int]:
        """The known values in a text, each with the first line that holds it."""
        matches = {value: _pattern(value).search(text) for value in self.origins if value in text}
        return {value: text.count("\n", 0, match.start()) + 1 for value, match in matches.items() if match}

    def secret_among(self, values: Iterable[str]) -> set[str]:
        """Return those of the values that no ordinary tracked file of the base contains."""
        values = set(values)
        if new := values - self._is_secret.keys():
            secrets = self._settings.policy(self._repo.folds_case()).secrets
            rows = git.lines_holding(self._repo.root, set(self._bases()), new)
            tracked = "\n".join(row for path, row in rows if not secrets.matches(path))
            self._is_secret |= {value: not _pattern(value).search(tracked) for value in new}
        return {value for value in values if self._is_secret[value]}

    def mask(self, text: str) -> str:
        if not text:
            return text
        for value in sorted(self.secret_among(self.candidates(text)), key=len, reverse=True):
            text = _pattern(value).sub(MASK, text)
        return text


def _pattern(value: str) -> re.Pattern[str]:
    """Make the pattern that finds a value. A plain word or number matches only as a whole word."""
    if value.isdigit() or (value.isalpha() and secret_text.is_words(value)):
        return re.compile(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])")
    return re.compile(re.escape(value))


def _origin(name: str, file: str) -> str:
    return f"{name} in {file}" if name else file


def _in_project_file(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Plain words are no secret if the template or an ordinary setting has them too.

    Other values stay secret, or copying `.env` over its template would let them all through.
    """
    templates = "\n".join(_read(os.path.join(os.path.dirname(path), name)) for name in TEMPLATES)
    harmless = secret_text.ordinary_values(text) | {value for _, value in secret_text.in_file(templates)}
    for name, value in secret_text.in_file(text):
        if not (value in harmless and secret_text.is_words(value)):
            yield name, value


def _home_files() -> Iterator[str]:
    for store in credentials.files():
        if os.path.isdir(store):
            files = (path for path in paths.files_under(store) if not path.endswith((".log", ".py")))
            yield from itertools.islice(files, MAX_FILES_IN_A_STORE)
        else:
            yield store


def _read(path: str) -> str:
    """The start of a text file. A pipe, a binary file and one that a sandbox hides are empty."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES)
    except OSError:
        return ""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    return "" if b"\0" in data else data.decode("utf-8-sig", errors="surrogateescape")
