"""Finds secret values in a text, and masks them: in tool output, prompts, logs and commits alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from guard import git, policy, state
from guard.repo import Repo
from guard.secrets import MASK, shapes, values

PIECE = 10  # tools shorten values, so any piece of this length is masked too
MAX_SEARCHED = 1000  # of more values than this, the rest are not looked for in the base
SEARCH = "grep -zFI --no-color --no-line-number --no-column --no-recurse-submodules -f -"
JWT_CLAIMS = r"^eyJ.*\."  # what comes before a token's signature is much the same in others
NO_NAMES = ("key", "Key", "PASS")  # these come before any mapping's key, and the name of a test in Go

Hit = tuple[int, int, str]  # its start, its end, and where the value is from


class Masker:
    """A value that the base tracks in an ordinary file is no secret. Git is asked once one has turned up."""

    def __init__(self, repo: Repo | None, afresh: bool = False, base_commit: str = "") -> None:
        self.known = values.load(repo, afresh)
        self.origins = values.of_environment() | self.known["origins"]
        if not afresh:
            self.origins = self.known["earlier"] | self.origins
        self.pieces: dict[str, str] = {}
        for value, origin in self.origins.items():
            if not origin.startswith(shapes.PRIVATE_KEY) and shapes.looks_random(value):
                own = re.sub(JWT_CLAIMS, "", value)
                self.pieces |= {own[start : start + PIECE]: origin for start in range(len(own) - PIECE + 1)}
        self.seen: dict[str, None] = {}  # the origins of what was masked
        self._repo = repo
        self._base = base_commit

    def mask(self, text: str) -> str:
        hits = [*self.certain(text), *self._pieces(text), *_named(text)]
        secret = self.secret_among(text[start:end] for start, end, _ in hits)
        parts = []
        done = 0
        for start, end, origin in sorted(hits, key=lambda hit: hit[0]):
            if text[start:end] in secret and end > done:
                if start >= done:
                    parts += [text[done:start], MASK]
                    self.seen[origin] = None
                done = end
        return "".join(parts) + text[done:]

    def certain(self, text: str) -> Iterator[Hit]:
        """Whole values and well-known tokens. Only these keep a commit from being made."""
        for value, origin in self.origins.items():
            if value in text:
                edge = r"\b" if value.isalpha() or value.isdigit() else ""
                for found in re.finditer(edge + re.escape(value) + edge, text):
                    yield *found.span(), origin
        for token in re.finditer(shapes.TOKEN, text):
            is_random = token[1].startswith(("AKIA", "ASIA")) or shapes.looks_random(token[1])
            if is_random and not re.search("(?i)example|abcdefg|123456", token[1]):
                yield *token.span(), "a token of a well-known shape"
        for block in re.finditer(shapes.KEY_BLOCK, text):
            for row in shapes.key_rows(block[1]):
                start = text.index(row, block.start())
                yield start, start + len(row), shapes.PRIVATE_KEY

    def first_certain(self, text: str) -> str:
        """Where the first secret value in a text is from, if it holds one."""
        hits = {text[start:end]: origin for start, end, origin in self.certain(text)}
        return next((hits[value] for value in sorted(self.secret_among(hits))), "")

    def _pieces(self, text: str) -> Iterator[Hit]:
        """The longest stretches that are made of the values' pieces."""
        for word in re.finditer(rf"\S{{{PIECE},}}", text) if self.pieces else ():
            end = 0
            for start in range(word.start(), word.end() - PIECE + 1):
                if text[start : start + PIECE] in self.pieces and start + PIECE > end:
                    end = start + PIECE
                    while end < word.end() and text[end + 1 - PIECE : end + 1] in self.pieces:
                        end += 1
                    if not shapes.is_words(text[start:end]):
                        yield start, end, self.pieces[text[start : start + PIECE]]

    def secret_among(self, found: Iterable[str]) -> set[str]:
        """Those of the values that no ordinary file of the base holds."""
        found = set(found)
        if not (found and self._repo):
            return found
        from guard.evidence import base

        self._base = self._base or base.start_of_work(self._repo, base.find(self._repo)).policy
        name = state.note_of(self._repo.root, "tracked")
        is_tracked = state.recall(name).get(self._base, {})
        new = sorted(found - is_tracked.keys())[:MAX_SEARCHED]
        if new:
            listed = git.ask(self._repo, *SEARCH.split(), self._base, stdin="\n".join(new))
            secrets = policy.usable(self._repo).secrets
            rows = re.findall(r"\w+:([^\0]*)\0(.*)", listed)
            tracked = "\n".join(row for path, row in rows if not secrets.matches(path))
            is_tracked |= {value: value in tracked for value in new}
            state.note(name, {self._base: is_tracked})
        return {value for value in found if not is_tracked.get(value)}


def _named(text: str) -> Iterator[Hit]:
    """Random-looking values after a name that says that they are secret."""
    for found in re.finditer(shapes.NAMED, text, re.IGNORECASE):
        before = text[max(found.start() - 40, 0) : found.start(1)].rstrip("\\\"' \t=:>")
        name = re.split(r"[^\w-]", before)[-1]
        is_login = found[0].lower().startswith(("://", "bearer"))
        is_named = shapes.names_credential(name) and not shapes.is_public(name) and name not in NO_NAMES
        if (is_login or is_named) and shapes.looks_random(found[1]) and not shapes.is_placeholder(found[1]):
            yield *found.span(1), "a password in a URL" if is_login else f"the value of {name}"
