"""The dead end for pushes: git settings, given as variables, that no program's `--no-verify` gets past."""

from collections.abc import Mapping

from guard import git

DEAD_END = "url.guard-refuses-pushes://"


def dead_end(root: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that make git rewrite a push to any of this repository's remotes, from any clone.

    They go on from the settings that the environment has. Claude Code's sandbox would overwrite
    GIT_CONFIG_PARAMETERS, the other way of giving them.
    """
    urls, push_urls = git.remote_urls(root)
    settings = [(f"{DEAD_END}.pushInsteadOf", url) for url in urls]
    # pushInsteadOf skips a `pushurl`. Where that is also the `url`, this stops a fetch too.
    settings += [(f"{DEAD_END}.insteadOf", url) for url in push_urls]
    count = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {name: value for name, value in environment.items() if name.startswith("GIT_CONFIG_")}
    for number, (key, value) in enumerate(settings, count):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return variables | {"GIT_CONFIG_COUNT": str(count + len(settings))}
