"""Guard as a user gets it: from a copy of this work tree, and installed outside it."""

import os
import re
import shutil
from pathlib import Path

from tests.support.project import BIN, SOURCE, Project

PACKAGED = ["guard", "steps", ".ai", "pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"]


def index_settings():
    """What pip needs of the outer environment to reach its index."""
    wanted = re.compile(r"PIP_.*|SSL_CERT_.*|.*_CA_BUNDLE|.*_PROXY", re.IGNORECASE)
    own = Path.home() / ".config/pip/pip.conf"
    found = {"PIP_CONFIG_FILE": str(own)} if own.exists() else {}
    return found | {name: value for name, value in os.environ.items() if wanted.fullmatch(name)}


def copy_source(folder):
    copy = Project(folder, "guard")
    for name in PACKAGED:
        if (SOURCE / name).is_dir():
            shutil.copytree(SOURCE / name, copy.root / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(SOURCE / name, copy.root)
    copy.git("init", "-q")
    copy.commit("Copy the work tree")
    return copy


def leave_the_checkout(project, *folders):
    """Take the development environment off the project's PATH."""
    rest = [folder for folder in project.env["PATH"].split(os.pathsep) if folder != str(BIN)]
    project.env["PATH"] = os.pathsep.join([*map(str, folders), *rest])
