"""Blocks pushes, even with `--no-verify`: git settings, given as variables, send them to a dead-end URL."""

import os
import re
from collections.abc import Mapping
from os.path import isdir, realpath

from guard import git
from guard.person import DEAD_END
from guard.util.text import unique

HOSTED = re.compile(r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+\.\w+)(?::\d+/|[:/])/?(.+?)(?:\.git)?/?")


def dead_end(root: str, environment: Mapping[str, str], must_fetch: bool = False) -> dict[str, str]:
    """The variables that make git rewrite a push to any of this repository's remotes, from any clone.

    They go on from the settings that the environment has. Claude Code's sandbox would overwrite
    GIT_CONFIG_PARAMETERS, the other way of giving them.
    """
    rows = git.ask(root, "config", "-z", "--get-regexp", r"^remote\..*\.(push)?url$").split("\0")
    urls = [row.partition("\n")[2] for row in rows if ".url\n" in row]
    push_urls = [row.partition("\n")[2] for row in rows if ".pushurl\n" in row]
    settings = [(f"{DEAD_END}.pushInsteadOf", url) for url in _spellings(root, urls)]
    # pushInsteadOf skips a `pushurl`. Where that is also the `url`, this stops a fetch too.
    settings += [(f"{DEAD_END}.insteadOf", url) for url in push_urls if not (must_fetch and url in urls)]
    count = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {name: value for name, value in environment.items() if name.startswith("GIT_CONFIG_")}
    for number, (key, value) in enumerate(settings, count):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = _without_token(value)
    return variables | {"GIT_CONFIG_COUNT": str(count + len(settings))}


def _spellings(root: str, urls: list[str]) -> list[str]:
    """Each URL, and the other ways in which a script would name the same repository."""
    found = list(urls)
    for url in urls:
        folder = os.path.join(root, url.removeprefix("file://"))
        if isdir(folder):
            found += [realpath(folder), f"file://{realpath(folder)}"]
        elif hosted := HOSTED.fullmatch(url):
            host, path = hosted.groups()
            found += [f"https://{host}/{path}", f"git@{host}:{path}", f"ssh://git@{host}/{path}"]
    return unique(found)


def _without_token(url: str) -> str:
    """Cut a URL off before most of its credential. Git compares only the start, so it still matches."""
    with_login = re.match(r"https?://[^/:@]{0,4}(?=[^/]*@)", url)
    return with_login[0] if with_login else url
