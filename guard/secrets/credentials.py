"""Where a person's credentials are kept in their home folder."""

import os
from fnmatch import fnmatch
from os.path import basename, exists, isfile

from guard import state
from guard.secrets import shapes
from guard.util import paths

MAX_BYTES = 1_000_000
# Files and folders that exist to hold a credential.
STORES = """
.ssh .gnupg .password-store .local/share/keyrings Library/Keychains .config/op .config/sops/age .vault-token
.aws/credentials .aws/sso/cache .aws/cli/cache .aws/login .azure .config/gcloud .kube/config .oci .s3cfg
.config/doctl .config/rclone/rclone.conf .terraform.d/credentials.tfrc.json .pulumi/credentials.json
.fly/config.yml .config/netlify .local/share/com.vercel.cli .config/.wrangler/config .config/stripe
.git-credentials .config/git/credentials .netrc .config/gh/hosts.yml .config/hub .config/glab-cli
.pypirc .config/pypoetry/auth.toml .local/share/uv/credentials .cargo/credentials .cargo/credentials.toml
.gem/credentials .local/share/gem/credentials .composer/auth.json .config/composer/auth.json
.m2/settings-security.xml .config/containers/auth.json .cache/huggingface/token .pgpass .databrickscfg
.claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .config/github-copilot
.config/cursor/auth.json .cache/huggingface/stored_tokens
"""
# Settings, which are a credential only while they hold one.
SETTINGS = """
.npmrc .yarnrc.yml .config/pnpm/rc .bunfig.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml
.m2/settings.xml .gradle/gradle.properties .bundle/config .docker/config.json .aws/config .my.cnf .terraformrc
.profile .bash_profile .bashrc .zshenv .zprofile .zshrc .config/fish/config.fish
"""
# The same goes for these names in a store's folder.
BESIDE_KEYS = "*.pub *.conf *.log config config_* *_config known_hosts* authorized_keys allowed_signers"
# Variables that move one of those, or a folder above it.
MOVED = """XDG_CONFIG_HOME=.config XDG_DATA_HOME=.local/share XDG_CACHE_HOME=.cache GNUPGHOME=.gnupg
PASSWORD_STORE_DIR=.password-store HF_HOME=.cache/huggingface SOPS_AGE_KEY_FILE=.config/sops/age
AWS_CONFIG_FILE=.aws/config AWS_SHARED_CREDENTIALS_FILE=.aws/credentials AZURE_CONFIG_DIR=.azure
CLOUDSDK_CONFIG=.config/gcloud KUBECONFIG=.kube/config DOCKER_CONFIG=.docker GH_CONFIG_DIR=.config/gh
CARGO_HOME=.cargo GRADLE_USER_HOME=.gradle NPM_CONFIG_USERCONFIG=.npmrc NETRC=.netrc PGPASSFILE=.pgpass
CLAUDE_CONFIG_DIR=.claude CODEX_HOME=.codex"""
MACOS = ("Library/Application Support", "Library/Preferences")  # where Linux has .config and .local/share


def places(names: str) -> list[str]:
    """Each path where one of these may be, whether it exists or not."""
    home = paths.home()
    moves = [(usual, f"{home}/{folder}") for usual in (".config", ".local/share") for folder in MACOS]
    for variable, usual in (each.split("=") for each in MOVED.split()):
        moves += [(usual, moved) for moved in os.environ.get(variable, "").split(":") if moved[:1] == "/"]
    found = [f"{home}/{name}" for name in names.split()]
    for usual, moved in moves:
        found += [moved + name[len(usual) :] for name in names.split() if paths.is_within(name, [usual])]
    return [path for path in found if path != os.devnull]


def is_credential(path: str) -> bool:
    stores = places(STORES)
    if path in stores or paths.is_within(path, [state.folder()]):
        return True
    is_stored = paths.is_within(path, stores)
    if is_stored and not any(fnmatch(basename(path), name) for name in BESIDE_KEYS.split()):
        return True
    return (is_stored or path in places(SETTINGS)) and _holds_one(path)


def existing() -> list[str]:
    """The credential files and folders that exist. In `.ssh`, the keys are listed one by one."""
    stores = [path for path in places(STORES) if exists(path) and not path.endswith("/.ssh")]
    keys = filter(is_credential, paths.files_under(f"{paths.home()}/.ssh"))
    return [*stores, *keys, *filter(_holds_one, places(SETTINGS))]


def _holds_one(path: str) -> bool:
    return any(shapes.in_file(text_of(path), only_named=True))


def is_public_key(path: str) -> bool:
    """Whether a file holds a public key or certificates, and no private key."""
    text = text_of(path) if path.endswith((".pub", ".pem", ".key")) else ""
    is_public = path.endswith(".pub") or "BEGIN CERTIFICATE" in text or "BEGIN PUBLIC KEY" in text
    return is_public and "PRIVATE KEY" not in text


def text_of(path: str) -> str:
    """The start of a text file. A pipe, a binary file and one that a sandbox hides are empty."""
    if not isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(MAX_BYTES)
    except OSError:
        return ""
    return "" if "\0" in text else text
