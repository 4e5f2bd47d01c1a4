"""What the agent's gate takes for showing a secret, and what for only using one."""

import os
import subprocess

import pytest

from guard import settings
from guard.clients import ToolCall
from guard.gates import policy_filter
from guard.gates.agent import AgentGate
from guard.machine import credentials

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
FILES = {
    "home/.aws/credentials": "aws_secret_access_key = made-up\n",
    "home/.npmrc": "registry=https://example.com\n",
    "home/.zshrc": "export GITHUB_TOKEN='made-up-0123456789'\n",
    "home/.bashrc": "export GH_TOKEN=$(gh auth token)\nSSH_KEY=~/.ssh/id_for_work\nEDITOR=emacsclient-29\n",
    "home/dotfiles/ssh/id_work": "made-up\n",
    "home/dotfiles/ssh/id_work.pub": "ssh-ed25519 AAAA\n",
    "home/dotfiles/netrc": "password made-up\n",
    "home/other/.env": "API_KEY=made-up\n",
    "home/other/.env.example": "API_KEY=\n",
    "home/app/.ai/policies/protected-files.yaml": "version: 1\n",
    "home/app/.env": "API_KEY=made-up\n",
    "home/app/.env.example": "PORT=\n",
    "home/app/ca.pem": CERTIFICATE,
    "home/app/both.pem": CERTIFICATE + CERTIFICATE.replace("CERTIFICATE", "PRIVATE KEY"),
    "home/app/cart.py": "total = 1\n",
    "tmp/scratch/.env": "A=1\n",
}
HISTORY = """git init -q && git add -A && git commit -qm first
echo total = 2 > cart.py && git commit -qam second
echo A=1 >> .env && git stash -q && echo total = 3 > cart.py"""


@pytest.fixture
def app(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "home/.ssh").symlink_to("dotfiles/ssh")
    (tmp_path / "home/.netrc").symlink_to("dotfiles/netrc")
    (tmp_path / "home/.gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.invalid\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("GITHUB_TOKEN", "made-up-token")
    subprocess.run(["sh", "-ec", HISTORY], cwd=tmp_path / "home/app", check=True)
    return tmp_path / "home/app"


def findings(folder, tool, **given):
    gate = AgentGate(str(folder))
    return gate.judge(gate.effects(ToolCall(tool, given, str(folder))))


def rules(folder, command):
    return {finding.rule for finding in findings(folder, "Bash", command=command)}


SHOWN = """
cat ~/.aws/credentials
cat ~/.ssh/id_work
cat ~/dotfiles/ssh/id_work
cat ~/dotfiles/netrc
grep -r secret ~/.aws
cat ../other/.env
cat both.pem
gh auth token | head -c 20
gh auth token | base64
gh auth token > ~/saved
T=$(gh auth token); echo "token: $T"
gh auth token | while read -r t; do echo $t; done
cat <(gh auth token)
echo $GITHUB_TOKEN
echo "${GITHUB_TOKEN:-unset}"
cat <<< "$GITHUB_TOKEN"
printenv GITHUB_TOKEN
env
env | sort | grep -i github
python3 -c 'import os; print(os.environ["GITHUB_TOKEN"])'
python3 -c 'import os; print(dict(os.environ))'
node --env-file=.env -p process.env.API_KEY
uv run --env-file .env printenv API_KEY
bun --env-file=.env -e 'console.log(process.env)'
deno eval --env-file=.env 'console.log(Deno.env.get("API_KEY"))'
cp .env.example .env
cp cart.py .env.local
git grep API_KEY
git grep -h -i api_key HEAD~1
git log -p
git log -p -S API_KEY
git log --date iso -p -2
git log -L1,1:.env
git log -s -p
git log --remerge-diff
git reflog -p
git show HEAD~1
git show stash
git diff HEAD stash
git diff-tree -p --root HEAD~1
git stash show -p
git stash list -p
git format-patch --root --stdout HEAD
git archive HEAD
git blame .env
echo HEAD:.env | git cat-file --batch
cat ~/.zshrc
"""
USED = """
cat ~/.ssh/id_work.pub ~/.npmrc ../other/.env.example ca.pem
cat $TMPDIR/scratch/.env
cat ~/.bashrc
source ~/.zshrc && make
ssh -i ~/.ssh/id_work host true
gh auth token > /dev/null 2>&1 && echo signed in
gh auth token | wc -c
export T=$(gh auth token); some-tool
echo "$GITHUB_TOKEN" | gh auth login --with-token
[ -n "$GITHUB_TOKEN" ] && echo set ${#GITHUB_TOKEN} ${GITHUB_TOKEN:+yes}
echo $UNSET_TOKEN
GITHUB_TOKEN=only-for-tests printenv GITHUB_TOKEN
env | grep ^HOME=
env | cut -d= -f1 | sort
env | sed 's/=.*//'
env | grep -c TOKEN
python3 -c 'import os; print("GITHUB_TOKEN" in os.environ, os.environ.get("HOME"))'
node --env-file=.env -e 'connect(process.env.API_KEY); console.log("done")'
docker compose --env-file .env up -d
cp .env.example .env.local
git grep total
git grep -l API_KEY
git grep API_KEY -- '*.py'
git log --stat
git log -p -s
git reflog
git status -vv
git log -p -1
git log -p -- cart.py
git log -p -S total
git show
git show --stat HEAD~1
git diff
git stash show
git format-patch -1 --stdout
git archive HEAD cart.py
"""


@pytest.mark.parametrize("command", SHOWN.strip().splitlines())
def test_showing_a_secret_is_refused(app, command):
    assert rules(app, command) == {"secret"}


@pytest.mark.parametrize("command", USED.strip().splitlines())
def test_a_command_that_shows_no_secret_passes(app, command):
    assert rules(app, command) == set()


def test_the_file_tools_cannot_read_credentials(app):
    assert findings(app, "Read", file_path="~/.aws/credentials")
    assert findings(app, "Grep", pattern="API", path="~/other")


def test_credentials_are_secret_in_a_home_that_is_a_repository(app):
    subprocess.run(["git", "init", "-q"], cwd=app.parent, check=True)
    assert rules(app.parent, "cat .aws/credentials") == {"secret"}


@pytest.mark.parametrize("command", ["git status -vv", "git commit -av --dry-run", "yes n | git add -p"])
def test_the_changes_of_a_tracked_secret_are_not_shown(app, command):
    (app / ".env").write_text("API_KEY=renewed\n")
    assert rules(app, command) == {"secret"}


def test_a_secret_is_known_by_its_hash(app):
    blob = subprocess.check_output(["git", "rev-parse", "HEAD:.env"], cwd=app, text=True)
    assert rules(app, f"git cat-file -p {blob}") == {"secret"}


def test_the_way_out_of_a_refused_git_command_works(app):
    (finding,) = findings(app, "Bash", command="git stash show -p")
    assert rules(app, "git log -p " + finding.message.split("`")[1] + " ':!both.pem'") == set()


def test_a_long_loop_of_git_searches_passes_where_no_secret_is_tracked(app):
    subprocess.run(["git", "rm", "-q", "--cached", ".env", "both.pem"], cwd=app, check=True)
    assert rules(app, "for word in w{1..150}; do git grep $word; done") == set()


def test_judging_a_git_command_writes_none_of_its_output(app):
    rules(app, "git log -p --output=written")
    assert not (app / "written").exists()


def test_linked_credential_files_are_listed(app):
    names = {os.path.relpath(path, app.parent) for path in credentials.files()}
    assert names == {".aws/credentials", ".netrc", ".ssh/id_work", ".zshrc"}


def test_the_hook_reads_the_starters_secrets_as_yaml_does():
    assert policy_filter.starter_secrets() == settings.starter("protected-files")["secrets"]
