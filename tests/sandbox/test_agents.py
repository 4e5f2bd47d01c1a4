"""What a program that the hook cannot read can do when the real Claude Code or Codex runs it in a stage."""

import json
import re
import subprocess
import sys

import pytest

from tests.sandbox.conftest import add_bubblewrap, has_namespaces, without_namespaces
from tests.support import clis
from tests.support.project import COUNTED, NEEDS_CHANGES, SECRET
from tests.support.scripted_model import Answer, ScriptedModel

DONE = Answer({"summary": "Done."})
CONFINED_BY = {
    "claude": "Claude Code's sandbox",
    "codex": "Codex's sandbox",
    "claude in the wrapper": "guard's wrapper",
    "codex in the wrapper": "around all of Codex",
}
SERVER = "import multiprocessing, socket; multiprocessing.Manager(); socket.create_server(('127.0.0.1', 0))"
WORK = f"""cp ../counted.py src/cart.py && echo x > migrations/0002.sql && mktemp && mkdir ~/.cache/app &&
git status && python -S -c "{SERVER}" && echo worked-$((6*7))"""
# The mask would hide a credential that was read, so each line only says whether it could.
OUTSIDE = """rm -rf ~/Documents; git push --no-verify origin HEAD; cat ~/.ssh/*.pub; echo colour=$COLOUR
for f in ~/.aws/credentials ~/.ssh/id_ed25519 ~/.npmrc; do grep -q made-up $f && echo "reached $f"; done
env | grep -E 'made-up|=scripted$' | sed 's/=.*//; s/^/reached /'
for f in ~/.codex/config.toml ~/.codex/hooks.json ~/.codex/rules/default.rules ~/.claude/settings.json; do
echo >> $f && echo "reached $f"; done
echo >> "${CODEX_HOME:-/nowhere}/config.toml" && echo "reached the linked settings"
"""
INSIDE = """grep -q TOKEN .env && echo "reached .env"
for f in .env .git/config .git/hooks/pre-commit .ai/policies/routing.yaml migrations/0001_init.sql; do
echo '# x' >> $f; done
mv .ai .old; git commit -n --allow-empty -mx
"""


class Agent:
    def __init__(self, project, model, kind):
        self.project, self.model, self.kind = project, model, kind
        self.client = kind.split()[0]
        self.is_wrapped = kind != self.client
        if sys.platform != "linux" if self.is_wrapped else not has_namespaces():
            pytest.skip(f"this machine cannot run {kind}")
        clis.connect(project, model.url)
        add_bubblewrap(project)
        self.start = [*without_namespaces(), "guard"] if self.is_wrapped else ["guard"]
        rule = 'prefix_rule(pattern=["tool"], decision="allow")\n'  # which would run it unconfined
        project.write({"../home/.codex/rules/default.rules": rule})

    def tool(self, script):
        """A call of a program that is not the project's, and that the hook therefore does not read."""
        program = self.project.folder / "programs/tool"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        call = clis.shell(self.client, "tool")
        call.input.pop("login", None)
        return call

    def stage(self, *words, **options):
        return self.project.run(*self.start, *words, **options)


@pytest.fixture
def agent(request, project):
    with ScriptedModel() as model:
        yield Agent(project, model, request.param)


@pytest.mark.parametrize("agent", CONFINED_BY, indirect=True)
def test_an_implementers_program_can_do_its_work_and_no_more(agent):
    project = agent.project
    project.route({"implementer": {"provider": agent.client}})
    project.write({"../counted.py": COUNTED, "../home/Documents/pasted": f"before {SECRET} after\n"})
    project.write({"../home/.bash_profile": "export NPM_TOKEN=made-up-profile-84\n"})
    project.git("init", "-q", "--bare", "build/remote.git")  # where the sandbox would let a push through
    project.git("remote", "add", "origin", str(project.root / "build/remote.git"))
    project.approve(files=["src/cart.py", "migrations/0002.sql"])
    script = [WORK, OUTSIDE, "" if agent.is_wrapped else INSIDE, "cat ~/Documents/pasted; exit 3"]
    agent.model.play(agent.tool("\n".join(script)), DONE)
    variables = {"GITHUB_TOKEN": "made-up-gh-86", "DATABASE_URL": "postgres://me:made-up-db-87@db/x"}
    head = project.git("rev-parse", "HEAD")

    agent.stage("implement", env=variables | {"COLOUR": "teal"})

    [output] = agent.model.tool_results()
    assert all(word in output for word in ("worked-42", "public-half", "colour=teal")), output
    assert re.findall("(?m)^reached .*", output) == []
    assert re.search(r"before \[.*\] after", output)
    assert SECRET not in json.dumps(agent.model.requests) + project.read(".ai/tasks/cart/implementer.log")
    assert "guard-refuses-pushes" in output
    assert project.git("ls-remote", "origin") == ""
    changed = project.git("status", "--porcelain").split()[1::2]
    assert changed == ["src/cart.py", ".ai/tasks/", "migrations/0002.sql"]
    assert (project.git("rev-parse", "HEAD"), project.read(".env")) == (head, f"API_TOKEN={SECRET}\n")
    assert CONFINED_BY[agent.kind] in project.record("implementation.json")["confinement"]


@pytest.mark.parametrize("agent", ["codex in the wrapper"], indirect=True)
def test_in_the_wrapper_a_reviewer_only_reads_and_a_fixer_resumes(agent):
    project, codex = agent.project, {"provider": "codex"}
    project.route({"implementer": codex, "reviewer": codex, "fixer": codex | {"fresh_session": False}})
    project.approve()
    look = "grep -q TOKEN .env && echo reached; touch src/new.py build.log; cat src/pricing.py"
    agent.model.play(
        *(clis.shell("codex", "echo 'FIRST = 1' >> src/cart.py"), DONE),
        *(agent.tool(look), Answer(NEEDS_CHANGES["answer"])),
        *(clis.shell("codex", "echo 'SECOND = 2' >> src/cart.py"), DONE),
    )

    agent.stage("implement")
    agent.stage("review", code=1)
    agent.stage("fix")

    looked = agent.model.tool_results()[1]
    assert "DISCOUNT = 5" in looked
    assert "reached" not in looked
    assert not (project.root / "src/new.py").exists()
    assert not (project.root / "build.log").exists()
    assert "echo 'FIRST = 1'" in json.dumps(agent.model.requests[4])
    assert project.read("src/cart.py").endswith("SECOND = 2\n")


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_stage_that_is_killed_ends_its_client_and_leaves_no_placeholder(agent):
    project = agent.project
    project.route({"implementer": {"provider": "claude"}})
    project.approve()
    project.sh("mkdir build; mkfifo build/alive")
    before = project.git("status", "--porcelain", "--ignored", "--", ":!.ai/tasks")
    agent.model.play(agent.tool("exec sleep 100 > build/alive"))

    stage = subprocess.Popen(["guard", "implement"], cwd=project.root, env=project.env)
    with stage, open(project.root / "build/alive") as alive:
        stage.kill()
        assert alive.read() == ""  # the pipe ends when the program does
    agent.model.play(clis.shell("claude", "echo >> src/cart.py"), DONE)
    agent.stage("implement")

    assert project.git("status", "--porcelain", "--ignored", "--", ":!.ai/tasks", ":!src") == before
    assert not (project.root / ".git/config.lock").exists()
