"""Where a person's credentials are kept: in files of the home folder, and in variables."""

import os
import re
from collections.abc import Mapping
from functools import cached_property

from guard.util import paths
from guard.util.patterns import wildmatch

# Files and folders in the home folder that exist to hold a credential.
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
# What is no secret in `.ssh`.
PUBLIC = ("*.pub", "known_hosts*", "config", "authorized_keys", "allowed_signers")
KEY_FILES = (".pub", ".pem", ".key", ".crt", ".cer")
PUBLIC_BLOCKS = ("CERTIFICATE", "CERTIFICATE REQUEST", "PUBLIC KEY", "PUBLIC KEY BLOCK", "CRL", "PARAMETERS")
# Settings that tools need, and that are a credential only while they hold one.
SETTINGS = """
.npmrc .yarnrc.yml .config/pnpm/rc .bunfig.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml
.m2/settings.xml .gradle/gradle.properties .bundle/config .docker/config.json .aws/config .my.cnf .terraformrc
"""
# A shell's start-up files. They, and the files that they load, count only while they spell out a credential.
PROFILES = """
.profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zshrc .zlogin .config/fish/config.fish
"""
# Variables that move one of those, or a folder above it.
MOVED = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_CACHE_HOME": ".cache",
    "GNUPGHOME": ".gnupg",
    "PASSWORD_STORE_DIR": ".password-store",
    "HF_HOME": ".cache/huggingface",
    "HF_TOKEN_PATH": ".cache/huggingface/token",
    "SOPS_AGE_KEY_FILE": ".config/sops/age",
    "AWS_CONFIG_FILE": ".aws/config",
    "RCLONE_CONFIG": ".config/rclone/rclone.conf",
    "COMPOSER_HOME": ".composer",
    "PIP_CONFIG_FILE": ".pip/pip.conf",
    "REGISTRY_AUTH_FILE": ".config/containers/auth.json",
    "AWS_SHARED_CREDENTIALS_FILE": ".aws/credentials",
    "AZURE_CONFIG_DIR": ".azure",
    "CLOUDSDK_CONFIG": ".config/gcloud",
    "KUBECONFIG": ".kube/config",
    "DOCKER_CONFIG": ".docker",
    "GH_CONFIG_DIR": ".config/gh",
    "CARGO_HOME": ".cargo",
    "GRADLE_USER_HOME": ".gradle",
    "NPM_CONFIG_USERCONFIG": ".npmrc",
    "NETRC": ".netrc",
    "PGPASSFILE": ".pgpass",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
}
HOLDS_CREDENTIAL = (
    r"""(?im)^[^#;\n]*(?:(?:token|passw(?:or)?d|secret\w*|auth|ident|key)["']?[ \t]*[=:>][ \t]*["']?[\w+/-]"""
    r"|://[^/\s:@]+:[^/\s@$]+@)"
)

# A variable is a credential if one word of its name is among these, or ends in one of the endings.
WORDS = {"KEY", "KEYS", "PASS", "PAT", "AUTH", "JWT", "DSN", "COOKIE", "CREDS", "WEBHOOK"}
ENDINGS: tuple[str, ...] = ("TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE")
ENDINGS += ("APIKEY", "_PWD", "CREDENTIAL", "CREDENTIALS")
PASSWORD_FIELDS = (*ENDINGS, "ACCOUNTKEY", "ACCESSKEY", "API_KEY")
FIELD_SEPARATORS = str.maketrans(";&?", "   ")
# Variables that let a program push or publish.
PUBLISHING = """
SSH_AUTH_SOCK SSH_ASKPASS GIT_ASKPASS VSCODE_GIT_* GH_*TOKEN GITHUB_*TOKEN GITHUB_PAT GITLAB_*TOKEN GL_TOKEN
GLAB_TOKEN GITEA_TOKEN BITBUCKET_*TOKEN BITBUCKET_*PASSWORD CI_JOB_TOKEN ACTIONS_ID_TOKEN_* NPM_*TOKEN
NODE_AUTH_TOKEN YARN_NPM_AUTH_* NPM_CONFIG_*_AUTH* TWINE_PASSWORD PYPI_*TOKEN PYPI_PASSWORD UV_PUBLISH_*
POETRY_PYPI_TOKEN_* FLIT_PASSWORD HATCH_INDEX_AUTH PDM_PUBLISH_* MATURIN_PYPI_TOKEN CARGO_REGISTR*_TOKEN
GEM_HOST_API_KEY NUGET_API_KEY HEX_API_KEY COCOAPODS_TRUNK_TOKEN SONATYPE_PASSWORD OSSRH_PASSWORD VSCE_PAT
OVSX_PAT DOCKER*_PASSWORD DOCKER*_TOKEN DOCKER_AUTH_CONFIG CI_REGISTRY_PASSWORD VERCEL_TOKEN
NETLIFY_AUTH_TOKEN CLOUDFLARE_API_TOKEN FIREBASE_TOKEN FLY_API_TOKEN HEROKU_API_KEY
"""


def home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


class Stores:
    """The well-known credential files, under their names in the home folder and where links keep them."""

    def __init__(self) -> None:
        self._names = _places()
        for path, name in list(self._names.items()):
            if os.path.exists(path):
                self._names.setdefault(os.path.realpath(path), name)
        self._prefixes = tuple(f"{path}/" for path in self._names)
        self._parents = set(map(os.path.dirname, self._names))
        self._home = home()
        roots = (each for each in paths.with_parents(os.getcwd()) if os.path.exists(f"{each}/.git"))
        self._project = next(roots, self._home)

    @cached_property
    def _profiles(self) -> set[str]:
        return _loaded_by_profiles()

    def _profiles_near(self, folder: str) -> set[str]:
        """What the shell's profiles load. That takes time to find, so not for the project's folders."""
        if not paths.is_within(folder, [self._home]):
            return set()
        if paths.is_within(folder, [self._project]) and not paths.is_within(self._home, [self._project]):
            return set()
        return self._profiles

    def reach(self, folder: str) -> bool:
        """Whether a file directly in this folder could be one of them."""
        is_known = folder in self._parents or f"{folder}/".startswith(self._prefixes)
        return is_known or folder in map(os.path.dirname, self._profiles_near(folder))

    def include(self, path: str) -> bool:
        if not f"{path}/".startswith(self._prefixes):
            return path in self._profiles_near(os.path.dirname(path)) and _sets_credential(path)
        place = max((place for place in self._names if paths.relative(path, place) is not None), key=len)
        name = self._names[place] + path.removeprefix(place)
        if name in SETTINGS.split():
            return _holds_credential(path)
        if name in PROFILES.split():
            return _sets_credential(path)
        return not _is_public(name)


def is_public_key(path: str) -> bool:
    """Whether a file holds a public key or certificates, and no private key."""
    if not path.endswith(KEY_FILES) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    content = paths.text(path)
    if "PRIVATE KEY" in content:
        return False
    labels = [block.partition("-----")[0] for block in content.split("-----BEGIN ")[1:]]
    return path.endswith(".pub") or (bool(labels) and all(label.endswith(PUBLIC_BLOCKS) for label in labels))


def files() -> list[str]:
    """The credential files and folders that exist."""
    stores = [path for path, name in _places().items() if not name.startswith(".ssh")]
    stores += paths.files_under(f"{home()}/.ssh")
    found = list(filter(Stores().include, filter(os.path.exists, stores)))
    return found + sorted(filter(_sets_credential, _loaded_by_profiles()))


def _places() -> dict[str, str]:
    """Each path where a credential may be kept, with its usual name in the home folder."""
    folder = home()
    names = STORES.split() + SETTINGS.split() + PROFILES.split() + _ssh_links(folder)
    places = {os.path.join(folder, name): name for name in names}
    for variable, usual in MOVED.items():
        for moved in os.environ.get(variable, "").split(os.pathsep):
            if os.path.isabs(moved) and moved != os.devnull:
                within = [name for name in names if f"{name}/".startswith(f"{usual}/")]
                places |= {os.path.normpath(moved + name.removeprefix(usual)): name for name in within}
    return places


def _ssh_links(folder: str) -> list[str]:
    """The keys that are links, as a manager of dotfiles makes them."""
    return [
        os.path.relpath(path, folder) for path in paths.files_under(f"{folder}/.ssh") if os.path.islink(path)
    ]


def _is_public(name: str) -> bool:
    base_name = os.path.basename(name)
    return name.startswith(".ssh/") and any(wildmatch(pattern, base_name) for pattern in PUBLIC)


def _holds_credential(path: str) -> bool:
    text = _visible_text(path)
    return text is None or re.search(HOLDS_CREDENTIAL, text) is not None


def _loaded_by_profiles() -> set[str]:
    from guard.machine import profiles  # the hook seldom gets here

    return profiles.loaded(home(), PROFILES)


def _sets_credential(profile: str) -> bool:
    from guard.machine import profiles

    text = _visible_text(profile)
    return text is None or any(is_variable(*setting) for setting in profiles.literal_settings(text))


def _visible_text(path: str) -> str | None:
    """A file's text, or None if a sandbox denies it or has mounted an empty file over it."""
    try:
        text = paths.text(path)
    except OSError:
        return None
    return None if not text and path != os.devnull and os.path.ismount(path) else text


def is_variable(name: str, value: str) -> bool:
    """Whether a variable looks like a credential, by its name or by a password in its value."""
    if name.startswith("GIT_CONFIG_KEY_"):  # the name of one of git's settings
        return False
    words = name.upper().split("_")
    is_named = any(word in WORDS or word.endswith(ENDINGS) for word in words) or name.endswith(ENDINGS)
    return is_named or publishes(name) or _holds_password(value)


def _holds_password(value: str) -> bool:
    """In any of its URLs, or as a field of a connection string or a URL's query."""
    if any(url_password(f"://{rest}") for rest in value.split("://")[1:]):
        return True
    fields = value.upper().translate(FIELD_SEPARATORS).split()
    settings = [field.partition("=") for field in fields]
    return any(name.endswith(PASSWORD_FIELDS) and content for name, _, content in settings)


def publishes(name: str) -> bool:
    return any(wildmatch(pattern, name.upper()) for pattern in PUBLISHING.split())


def variables(environment: Mapping[str, str]) -> list[str]:
    """The names of the variables that look like credentials."""
    return sorted(name for name, value in environment.items() if is_variable(name, value))


def url_password(text: str) -> str:
    """The password of a URL such as `postgres://user:PASSWORD@host/db`, if the text holds one."""
    authority = text.partition("://")[2].partition("/")[0]
    return authority.rpartition("@")[0].partition(":")[2]
