"""Tells the secret values in a file or a variable from ordinary settings, by their names and shapes."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from guard.machine import credentials

MIN_LENGTH = 7
MIN_URL_TOKEN = 20
SETTING = re.compile(r"""[#\s-]*(?:export\s+)?["']?(\w[\w.-]*)["']?\s*(?:=|:(?!//))\s*([^=\s].*)""")
QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`""")
# A setting within a line: of JSON, XML, `.npmrc`, `.netrc`, a connection string or a URL's query.
INNER_SETTING = re.compile(
    r"""(?<![\w-])([\w-]+)(?:["']?\s?[=:>]\s?["']?|(?<=password)\s)([^\s"'<>;,&{}]+)"""
)
PGPASS = re.compile(r"[\w.*-]+:(?:\d+|\*):[\w*-]+:[\w.*@-]+:(.+)")
URL = re.compile(r"""://[^\s"'<>]+""")
PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----((?:[^-]|-(?!----))*)(?:-----END [A-Z0-9 ]+-----)?")
OPENSSH_HEADER = "b3BlbnNzaC1rZXktdjE"  # starts a line that all keys of one kind share
PUBLIC_KEY = re.compile(r"(ssh-(rsa|dss|ed25519)|ecdsa-sha2-\w+) AAAA\S+")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
WORDS = re.compile(r"[A-Za-z_][a-z]*([-_. ][a-z]+)*\d{0,4}")
REFERENCE = re.compile(r"\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z_0-9]*|<.*>|\{\{.*\}\}|op://.*")
PATH = re.compile(r"(~|\.{1,2}|\$\w+|\$\{\w+\})?/.*|[\w./-]+\.(json|pem|key|crt|p8|p12|pfx|jks|txt|ya?ml)")
BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")
# A value that is made of these words alone stands in for a secret.
PLACEHOLDER_WORDS = """
a access admin api app auth change changeit changeme changethis client database db default dev development
disabled django dummy enabled example goes guest here in insecure is it jwt key local localhost long me minio
minioadmin my mypassword mysecret mysecretpassword mysql none not null optional pass passwd password
placeholder please postgres postgresql prod production rabbitmq random real redacted redis replace required
root rootpassword sample secret secretkey secure sk some string super supersecret supersecretkey test testing
testpassword the this todo token undefined unsafe user value very with your
"""
# A name that ends in one of these describes something, even a credential, but does not hold one.
DESCRIBING = """
ACCOUNT ADDRESS ALGORITHM ARN AUDIENCE BACKEND BUCKET CERT CERTIFICATE CHECKSUM COMMIT DIGEST DIR DOMAIN EMAIL
ENDPOINT FILE FINGERPRINT HEADER HOST HOSTNAME ID IDS IMAGE ISSUER METHOD MODEL NAME ORG PATH PREFIX PROJECT
PROVIDER REGION RELEASE REVISION SCOPE SCOPES SHA SOCK TAG TENANT TYPE URI URL USER USERNAME UUID VERSION
"""
PUBLIC = {"PUBLIC", "PUBLISHABLE", "PRICE"}
LOOKUP_KEYS = ("CACHE_KEY", "PARTITION_KEY", "SORT_KEY", "ROUTING_KEY", "PROJECT_KEY", "SITE_KEY")


def in_file(text: str, only_named: bool = False) -> Iterator[tuple[str, str]]:
    """Each secret value with its setting's name, if it has one. `only_named` goes by names, not by looks."""
    yield from (("", row) for row in _private_key_rows(text))
    rows = [row.strip() for row in PUBLIC_KEY.sub("", PEM_BLOCK.sub("", text)).splitlines() if row.strip()]
    for row in rows:
        name, value = _setting(row)
        if not only_named or len(rows) == 1 or _names_credential(name) or "://" in value:
            yield from ((name, found) for found in in_setting(name, value))
        if len(rows) == 1 and value == row and _is_password(row):
            yield from (("", found) for found in in_setting("PASSWORD", row))
        yield from _inner_settings(row)


def in_variable(name: str, value: str) -> Iterator[str]:
    """Find the secrets in an environment variable, which may hold a whole key or JSON file."""
    if "\n" in value.strip() or "-----BEGIN" in value or value.startswith("{"):
        yield from (found for _, found in in_file(value))
    else:
        yield from in_setting(name, value.strip())
        yield from (found for _, found in _inner_settings(value))


def in_setting(name: str, value: str) -> Iterator[str]:
    """The value, or the parts of its URL, that are secret."""
    if urls := URL.findall(value):
        candidates = [part for url in urls for part in _url_secrets(name, url)]
    elif _is_secret(name, value):
        candidates = [value, value.removeprefix("base64:").removeprefix("Bearer ")]
    else:
        candidates = []
    return (each for each in candidates if len(each) >= MIN_LENGTH and not _is_placeholder(each))


def ordinary_values(text: str) -> set[str]:
    """The values of the settings that name no credential, such as a user's or a database's name."""
    settings = filter(None, map(SETTING.match, text.splitlines()))
    return {_unquote(each[2]) for each in settings if not _names_credential(each[1])}


def is_words(value: str) -> bool:
    """Whether a value reads like a name that a person made up, such as `shop_dev`."""
    return bool(WORDS.fullmatch(value))


def _private_key_rows(text: str) -> Iterator[str]:
    for kind, body in PEM_BLOCK.findall(text):
        if "PRIVATE" in kind:
            rows = re.findall(r"[A-Za-z0-9+/=]{16,}", re.sub(r"\\+[nr]", "\n", body))
            yield from (row for row in rows if not row.startswith(OPENSSH_HEADER))


def _setting(row: str) -> tuple[str, str]:
    """A line's name and value. A line that is no setting is a value without a name."""
    if entry := PGPASS.fullmatch(row):
        return "password", entry[1]
    if setting := SETTING.match(row):
        return setting[1], _unquote(setting[2])
    return "", "" if row.startswith(("#", "{")) else row.strip("\"',")


def _is_password(row: str) -> bool:
    """Whether a file's only line is a password, and no command or empty setting."""
    return _is_mixed(row) and " " not in row and not row.endswith("=")


def _unquote(value: str) -> str:
    if quoted := QUOTED.match(value):
        return quoted[1] or quoted[2] or quoted[3] or ""
    return re.split(r"(?:^|\s)#", value)[0].strip(" \t\"',")


def _inner_settings(row: str) -> Iterator[tuple[str, str]]:
    for name, value in INNER_SETTING.findall(row.replace("://", " ").replace("?", " ")):
        is_prose = row.startswith("#") and is_words(value)
        is_whole_setting = row.startswith(name) and not row.startswith(f"{name} {value}")
        if _names_credential(name) and not is_prose and not is_whole_setting:
            yield from ((name, found) for found in in_setting(name, value))


def _url_secrets(name: str, url: str) -> Iterator[str]:
    """Its password, a token in the user's place, and a token in its path, as a webhook has."""
    authority, _, path = url.removeprefix("://").partition("/")
    user = authority.rpartition("@")[0].partition(":")[0]
    password = credentials.url_password(url)
    if password not in (user, path):
        yield from (password, unquote(password))
    if PUBLIC.isdisjoint(_words(name)):
        for part in (user, *path.partition("?")[0].split("/")):
            is_id = "." in part or (UUID.fullmatch(part) and not _names_credential(name))
            if len(part) >= MIN_URL_TOKEN and _looks_random(part) and not is_id:
                yield part


def _is_secret(name: str, value: str) -> bool:
    """Judge a value by its name and looks. The clearer the name, the less the looks matter."""
    words = _words(name) or [""]
    if not PUBLIC.isdisjoint(words) or "_".join(words).endswith(LOOKUP_KEYS) or _is_path(value):
        return False
    if words[-1] in DESCRIBING.split():
        return words[-2:] == ["KEY", "ID"] and _looks_random(value)
    if _names_credential(words[-1]) or words[1:][-1:] == ["PWD"]:
        return not value.startswith(("{", "["))
    if _names_credential(name):
        return _looks_random(value) or (_is_mixed(value) and not is_words(value))
    return _looks_random(value) and not re.search(r"[\s;,]", value)


def _words(name: str) -> list[str]:
    """Split a name into words, so that `clientSecret`, `client-secret` and `CLIENT_SECRET` are alike."""
    return re.findall("[A-Z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper())


def _names_credential(name: str) -> bool:
    return credentials.is_variable("_".join(_words(name)), "")


def _is_path(value: str) -> bool:
    return bool(PATH.fullmatch(value)) and not (BASE64.fullmatch(value) and _looks_random(value))


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _looks_random(value: str) -> bool:
    """Whether it has a long run that keeps changing between digits, small letters and capitals."""
    for run in re.findall("[A-Za-z0-9+]{12,}", value):
        pieces = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", run)
        if len(pieces) >= 5 and len(run) / len(pieces) < 4:
            return True
    return False


def _is_placeholder(value: str) -> bool:
    if REFERENCE.fullmatch(value) or len(set(value)) <= 2 or value in "01234567890":
        return True
    words = re.findall("[a-z]+", value.lower())
    if not words or len(re.findall(r"\d", value)) > 4:
        return False
    if words[0] == "your" and is_words(value.lower()):
        return True
    return set(words) <= set(PLACEHOLDER_WORDS.split()) or words[-1].endswith("x" * 8)
