"""Which values of a secret file are secrets."""

import json

import pytest

from guard.secrets import shapes, values

TOKEN = "9fK2mQ7xLp4Rt8Zw1Bn6Vc3H"
HEX = "3b7e151628aed2a6abf7158809cf4f3c"
ROWS = ["MIIEvQ" + TOKEN * 2, "k3Jd/" + HEX + "+Qz="]
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *ROWS, "-----END PRIVATE KEY-----\n"])
ORDINARY = f"""
# Keep this key: somewhere safe. See https://example.com/docs/configuration
DATABASE_URL=postgres://postgres:postgres@localhost/app
DATABASE_URL=mysql://shopuser:shopuser@db:3306/shop_development?pool=5
DATABASE_URL=postgres://app:${{DB_PASSWORD}}@db/app
REDIS_URL=redis://localhost:6379/0
API_URL=https://api.example.com/v1
MODEL=gpt-4o-mini
FALLBACK=claude-3-5-sonnet-20241022
EMBEDDINGS=sentence-transformers/all-MiniLM-L6-v2
TEMPLATES=src/app/ui/web/v2
REGION=us-east-1
RAILS_ENV=development
DJANGO_SETTINGS_MODULE=config.settings.local
AUTH_USER_MODEL=accounts.User
ALLOWED_HOSTS=localhost,127.0.0.1,app2.example.com
SECRET_KEY=django-insecure-change-me
NEXTAUTH_URL=http://localhost:3000
NEXTAUTH_SECRET=your-nextauth-secret-here
NEXT_PUBLIC_SUPABASE_ANON_KEY={TOKEN}
STRIPE_PUBLISHABLE_KEY=pk_test_{TOKEN}
STRIPE_SECRET_KEY=sk_test_xxxxxxxxxxxx
GOOGLE_CLIENT_ID=1234-{HEX}.apps.googleusercontent.com
GOOGLE_APPLICATION_CREDENTIALS=./config/service-account.json
SSH_AUTH_SOCK=/tmp/ssh-Xk3j9Lm2Qp7z/agent.412
TLS_KEY=certs/server.key
JWT_ALGORITHM=HS256
TOKEN_EXPIRY=86400000
AUTH_STRATEGY=database
CACHE_KEY=homepage
MAIL_FROM_ADDRESS="hello@example.com"
MAIL_PASSWORD=null
DB_PASSWORD=password123
MINIO_ROOT_PASSWORD=minioadmin
VITE_PUSHER_APP_KEY="${{PUSHER_APP_KEY}}"
API_KEY=
API_KEY= # from the dashboard
API_KEY=<paste it here>
DEPLOY=ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{TOKEN} me@laptop
"token_uri": "https://oauth2.googleapis.com/token",
"credentials": {{
}},
"""
SECRETS = {
    f"SECRET_KEY_BASE={HEX}": {HEX},
    f"export API_KEY='{TOKEN}' # live": {TOKEN},
    f"# OLD_KEY={TOKEN}": {TOKEN},
    f"MAPS={TOKEN}": {TOKEN},
    f"APP_KEY=base64:{TOKEN}=": {f"{TOKEN}="},
    f"AWS_SECRET_ACCESS_KEY=/{TOKEN}": {f"/{TOKEN}"},
    'SECRET_KEY="django-insecure-k#2$x&9(q!v, w"': {"django-insecure-k#2$x&9(q!v, w"},
    "DB_PASSWORD = correct horse battery": {"correct horse battery"},
    "DB_PASSWORD_PROD=Tr0ub4dor": {"Tr0ub4dor"},
    "DATABASE_URL=postgres://app:Tr0ub%40dor@db/app": {"Tr0ub%40dor"},
    f"SLACK_WEBHOOK_URL=https://hooks.example.com/services/T01/B02/{TOKEN}": {TOKEN},
    f"SENTRY_DSN=https://{HEX}@o1.example.com/2": {HEX},
    "FEED=https://example.com/feed?api_key=Tr0ub4dor&page=1": {"Tr0ub4dor"},
    "DB=Server=db;User Id=sa;Password=Tr0ub4dor;": {"Tr0ub4dor"},
    f"//registry.example.com/:_authToken={TOKEN}\nfund=false": {TOKEN},
    "machine example.com login me password Tr0ub4dor": {"Tr0ub4dor"},
    "<server>\n<password>Tr0ub4dor</password>": {"Tr0ub4dor"},
    json.dumps({"name": "shop", "clientSecret": TOKEN}): {TOKEN},
    json.dumps({"type": "service_account", "private_key": KEY}, indent=2): set(ROWS),
    f'PRIVATE_KEY="{KEY}"\nPORT=3000': set(ROWS),
    KEY.replace("\n", "\r\n"): set(ROWS),
    KEY.replace("PRIVATE KEY", "CERTIFICATE"): set(),
    HEX: {HEX},
    "Tr0ub4dor\n": {"Tr0ub4dor"},
    "db.example.com:5432:*:app:Tr0ub4dor": {"Tr0ub4dor"},
    "dotenv_if_exists\n": set(),
    "S3_SECRET=\n": set(),
}


def secrets_in(text):
    return {value for _, value in shapes.in_file(text)}


def test_an_ordinary_setting_is_no_secret():
    assert [row for row in ORDINARY.strip().splitlines() if secrets_in(f"PORT=3000\n{row}\n")] == []


@pytest.mark.parametrize(("text", "expected"), SECRETS.items())
def test_the_secret_part_is_found(text, expected):
    assert secrets_in(text) == expected


def test_a_variable_may_hold_a_private_key(monkeypatch):
    monkeypatch.setenv("SIGNING_KEY", KEY)

    assert set(ROWS) <= set(values.of_environment())
