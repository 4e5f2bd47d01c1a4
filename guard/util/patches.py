"""The files that a patch in Codex's format names."""

ROLES = {"Add File": "write", "Update File": "edit", "Delete File": "delete", "Move to": "write"}


def files(patch: str) -> list[tuple[str, str]]:
    """Each path, with what is done to it."""
    rows = [row.strip() for row in patch.split("\n")]
    headers = [row.removeprefix("*** ").partition(":") for row in rows if row.startswith("*** ")]
    return [(path.strip(), ROLES[head]) for head, _, path in headers if head in ROLES and path]
