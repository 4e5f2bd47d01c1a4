"""Tells a secret value from an ordinary setting, by its name and its looks."""

import re
from collections.abc import Iterator

MIN_LENGTH = 7
PRIVATE_KEY = "a private key"

# The mod compiles these three in JavaScript too. The last group that matches is the value.
TOKEN = (
    r"\b((?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|sk_test_|whsec_|xox[abprs]-|xapp-|npm_|pypi-Ag|hf_"
    r"|AIza|GOCSPX-|ya29\.|SG\.|dop_v1_|shp[a-z][a-z]_|gsk_|xai-|sbp_|sb_secret_|lin_api_|AGE-SECRET-KEY-)"
    r"[\w-]{20,}(?:\.[\w-]{20,})?|A[KS]IA[A-Z2-7]{16}\b|eyJ[\w-]{8,200}\.eyJ[\w-]{8,}\.[\w-]{16,})"
)
KEY_BLOCK = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-(?!----)){60,20000})"
NAMED = (
    r"""(?:(?:key|token|secret|passw(?:or)?d|pass|pwd)(?:_base)?\\?["']?(?: ?[=:]>? ?|\t)\\?["']?|bearer """
    r"""|://[\w.%-]{0,60}:(?=[^\s@/]{12,200}@))((?=[\w+/.~%-]{0,40}\d)[\w+/.~%-]{12,}=*)"""
)

# A setting within a line: of JSON, XML, `.npmrc`, `.netrc`, a connection string or a URL's query.
INNER_SETTING = r"""(?<![\w-])([\w-]+)(?:["']?\s?[=:>]\s?["']?|(?<=password)\s)([^\s"'<>;,&{}]+)"""
SETTING = r"""[#\s-]*(?:export\s+|set -\w+ |//\S*:)?["']?(\w[\w.-]*)["']?\s*(?:=|:(?!//))\s*([^=\s].*)"""
QUOTED = r"""(["'`])((?:\\.|[^\\])*?)\1"""
PGPASS = r"[\w.*-]+:(?:\d+|\*):[\w*-]+:[\w.*@-]+:(.+)"
PUBLIC_PART = r"(?s)-----BEGIN .*?(-----END [A-Z0-9 ]+-----|\Z)|(ssh|ecdsa)-[\w-]+ AAAA\S+"
WORDS = r"[-_./: ]?((?:[A-Za-z][a-z]*\d{0,4}|[A-Z]{2,}|\d+)(?:[-_./: ]+|\Z))+"
# A reference to a value that is kept elsewhere, or the path of a file.
REFERENCE = r"\$[{(A-Z_].*|<.*>|[{\[`].*|op://.*|(~|\.{0,2})/[\w./-]*|[\w./-]+\.(json|pem|key|p8|p12|ya?ml)"

NAME_WORDS = {"KEY", "KEYS", "PASS", "PAT", "AUTH", "JWT", "DSN", "COOKIE", "CREDS", "WEBHOOK"}
NAME_ENDINGS = ("TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIALS")
# A name that ends in one of these describes something, even a credential, but does not hold one.
DESCRIBING = """ACCOUNT ADDRESS ALGORITHM ARN AUDIENCE BACKEND BUCKET CERT CERTIFICATE CHECKSUM COMMIT DIGEST
DIR DOMAIN EMAIL ENDPOINT FILE FINGERPRINT HASH HEADER HOST HOSTNAME ID IDS IMAGE ISSUER METHOD MODEL NAME ORG
PATH PREFIX PROJECT PROVIDER REGION RELEASE REVISION SCOPE SCOPES SHA SOCK TAG TENANT TYPE URI URL USER
USERNAME UUID VERSION"""
# And one with any of these is public, or finds something.
PUBLIC = """PUBLIC PUBLISHABLE PUB PRICE CACHE PARTITION SORT ROUTING SITE IDEMPOTENCY PAGE NEXT CONTINUATION
CURSOR PRIMARY FOREIGN OBJECT RESTORE GPG"""
# A value that is made of these words alone stands in for a secret.
PLACEHOLDERS = """a access admin api app auth change changeit changeme changethis client database db default
dev development disabled django dummy enabled example goes guest here in insecure is it jwt key local
localhost long me minio minioadmin my mypassword mysecret mysecretpassword mysql none not null optional pass
passwd password placeholder please postgres postgresql prod production rabbitmq random real redacted redis
replace required root rootpassword sample secret secretkey secure sk some string super supersecret
supersecretkey test testing testpassword the this todo token undefined unsafe user value very with your"""


def in_file(text: str, only_named: bool = False) -> Iterator[tuple[str, str]]:
    """Each secret value with its setting's name. `only_named` goes by names alone, and not by looks."""
    for block in re.findall(KEY_BLOCK, text):
        yield from ((PRIVATE_KEY, row) for row in key_rows(block))
    rows = [row.strip() for row in re.sub(PUBLIC_PART, "", text).splitlines() if row.strip()]
    for row in rows:
        name, value = setting(row)
        if rows == [value] and not re.search("[ _=]", value):  # the whole file, and no setting or command
            name = "the password"
        if not only_named or names_credential(name) or "://" in value:
            yield from ((name, found) for found in in_setting(name, value))
        for inner, value in re.findall(INNER_SETTING, row.replace("://", " ").replace("?", " ")):
            if inner != name and names_credential(inner) and not (row[0] == "#" and is_words(value)):
                yield from ((inner, found) for found in in_setting(inner, value))


def key_rows(block: str) -> list[str]:
    """The rows of a private key, except the one that all of OpenSSH's keys start with."""
    rows = re.findall(r"[A-Za-z0-9+/=]{40,}", re.sub(r"\\+[nr]", "\n", block))
    return [row for row in rows if not row.startswith("b3BlbnNzaC1rZXktdjE")]


def setting(row: str) -> tuple[str, str]:
    """A line's name and value. A line that is no setting is a value without a name."""
    if entry := re.fullmatch(PGPASS, row):
        return "password", entry[1]
    found = re.match(SETTING, row)
    if not found:
        return "", "" if row.startswith("#") else row.strip("\"',")
    quoted = re.match(QUOTED, found[2])
    return found[1], quoted[2] if quoted else re.split(r"(?:^|\s)#", found[2])[0].strip(" \t\"',")


def in_setting(name: str, value: str) -> list[str]:
    """The value, or the parts of its URLs, that are secret."""
    found = [part for url in re.findall(r"""://([^\s"'<>]+)""", value) for part in _in_url(name, url)]
    if "://" not in value and _is_secret(name, value):
        found = [value.removeprefix("base64:").removeprefix("Bearer ")]
    return [each for each in found if len(each) >= MIN_LENGTH and not is_placeholder(each)]


def _in_url(name: str, url: str) -> list[str]:
    """Its password, a token in the user's place, and a token in its path, as a webhook has."""
    authority, _, path = url.partition("/")
    user, _, password = authority.rpartition("@")[0].partition(":")
    parts = [] if is_public(name) else [user, *path.partition("?")[0].split("/")]
    tokens = [part for part in parts if len(part) >= 20 and looks_random(part) and "." not in part]
    return tokens if password in (user, path) else [password, *tokens]


def _is_secret(name: str, value: str) -> bool:
    """The clearer the name, the less the looks matter."""
    last = ["", *words_of(name)][-1]
    if is_public(name) or last in DESCRIBING.split():
        return name.upper().endswith("KEY_ID") and looks_random(value)
    if names_credential(last) or name.endswith("_PWD"):
        return True
    if names_credential(name) and re.search(r"\d", value) and not is_words(value):
        return True
    return looks_random(value) and not re.search(r"[\s;,]", value)


def words_of(name: str) -> list[str]:
    """Split a name, so that `clientSecret`, `client-secret` and `CLIENT_SECRET` are alike."""
    return re.findall("[A-Z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper())


def names_credential(name: str) -> bool:
    is_named = any(word in NAME_WORDS or word.endswith(NAME_ENDINGS) for word in words_of(name))
    return (is_named or name.endswith("_PWD")) and not name.startswith("GIT_CONFIG_KEY_")


def is_public(name: str) -> bool:
    words = words_of(name)
    return "PUBLIC" in words or not set(PUBLIC.split()).isdisjoint(words[-2:-1])


def is_credential(name: str, value: str) -> bool:
    """Whether a variable looks like a credential, by its name or by a password in its value."""
    return names_credential(name) or bool(re.search(r"(?i)://[^/\s:]*:[^/\s]+@|(password|key)=\w", value))


def is_words(value: str) -> bool:
    """Whether a value reads like something that a person made up, such as `shop_dev`."""
    return bool(re.fullmatch(WORDS, value))


def looks_random(value: str) -> bool:
    """Whether it has a long run that keeps changing between digits, small letters and capitals."""
    for run in re.findall("[A-Za-z0-9+]{12,}", value[:300]):
        pieces = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", run)
        if len(pieces) >= 5 and len(run) / len(pieces) < 4:
            return True
    return False


def is_placeholder(value: str) -> bool:
    if re.search("(?i)example|x{8}|abcdefgh|12345678", value) and not looks_random(value[-16:]):
        return True
    if len(set(value)) <= 2 or (re.fullmatch(REFERENCE, value) and not looks_random(value)):
        return True
    words = re.findall("[a-z]+", value.lower())
    is_made_up = words[:1] == ["your"] or set(words) <= set(PLACEHOLDERS.split())
    return bool(words) and is_made_up and len(re.findall(r"\d", value)) <= 4
