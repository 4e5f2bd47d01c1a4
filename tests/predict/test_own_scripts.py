"""A project's own scripts and inline code pass unless they plainly do what no net catches, or push."""

import json

import pytest

from tests.cases import project

HARD_TO_FOLLOW = [
    "for f in *.py(N); do print $f; done }",
    "if {$a} { puts [f (x)] }",
    'sh ./script "$@" x',
    'f() { f "$@" x; }; f',
    'eval "$(tool)"; tool | sh; $(tool) x; rm -rf "$(tool)"',
    "cat .env; echo x >> migrations/0001_init.sql; git config core.hooksPath .githooks",
]
SCRIPTS = {"test": "npm test --workspaces", "ship": "turbo run send", "self": "npm run self"}
SCRIPTS |= {"db:reset": "prisma migrate reset", "test:e2e": "npm run db:reset && playwright test"}
WORKSPACE = {
    "package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS}),
    "libs/a/package.json": json.dumps({"scripts": {"test": "bun test"}}),
    "libs/deep/b/package.json": json.dumps({"scripts": {"send": "git push"}}),
    "Makefile": "A = $(A)\ninclude Makefile\nall: again\n\techo $(A)\n\tgit push\nagain:\n\t$(MAKE) again\n"
    "test-db:\n\tdropdb shop\ncheck:\n\tdropdb shop\nfresh:\n\tdropdb shop\n",
    "justfile": 'tag := "v1"\n\nlint:\n    ruff check\n\n@release: lint\n    uv publish\n',
    "dev.sh": 'case "$1" in\n  lint) ruff check;;\n  ship) git push;;\nesac\n',
    ".ai/context/test-commands.md": "## Unit\n\n    make check\n",
    ".ai/policies/tool-allowlist.yaml": "allow: [supabase db reset]\n",
}


@pytest.fixture(scope="module")
def app():
    app = project.app(purpose="scripts")
    app.write(WORKSPACE)
    app.git("add", "libs")
    return app


@pytest.mark.parametrize("start", ["sh script", "./script", ". ./script"])
@pytest.mark.parametrize("text", HARD_TO_FOLLOW)
def test_only_the_push_in_a_script_is_refused(app, text, start):
    app.write({"script": text})
    assert project.broken_rules(start, project=app) == set()
    assert project.broken_rules(f"{start}; cat .env", project=app) == {"secret"}

    app.write({"script": f"if git push; then :; fi\n{text}"})
    assert project.broken_rules(start, project=app) == {"push"}


@pytest.mark.parametrize("text", ["tool\n" * 12_000, "# padding\n" * 50_000], ids=["long", "large"])
def test_a_script_past_the_limits_counts_as_an_unknown_program(app, text):
    app.write({"script": text})

    assert project.broken_rules("sh script; git push", project=app) == {"push"}


@pytest.mark.parametrize(
    ("rule", "commands"),
    [
        ("", ["npm test", "npm run self", "sh dev.sh lint", "just lint", "make again"]),
        (
            "push",
            ["npm run ship", "npm run send --workspaces", "pnpm --filter '@x/*' send", "lerna run send"],
        ),
        ("push", ["yarn workspace @x/b send", "cd libs/deep/b && bun send", "sh dev.sh ship", "make all"]),
        ("publish", ["just release"]),
        ("destroy", ["npm run db:reset", "make fresh", "dotenv -e .env.test -- npx prisma migrate reset"]),
        (
            "",
            [
                "npm run test:e2e",
                "make test-db",
                "make check",
                "supabase db reset",
                "sqlite3 a 'DROP TABLE a'",
            ],
        ),
    ],
)
def test_a_task_runner_is_followed_and_a_suite_may_reset_its_database(app, rule, commands):
    found = {command: " ".join(project.broken_rules(command, project=app)) for command in commands}

    assert found == dict.fromkeys(commands, rule)


PUSHES = {
    "python3": [
        'subprocess.run("git push origin main", shell=True)',
        'subprocess.run("git push".split())',
        'subprocess.check_call(shlex.split(f"git push origin {branch}"))',
        'os.system("git push origin " + branch)',
        'command = ["git", "push", remote]\nsubprocess.run(command)',
        'subprocess.run(\n    args=["git", "-C", "docs", "push"],\n)',
        'def git(*words):\n    subprocess.run(["git", *words])\ngit("push")',
        'import git\ngit.Repo(".").remote("origin").push()',
    ],
    "node": [
        "require('child_process').execSync(`git push origin ${branch}`)",
        "spawnSync('git', ['push', '--tags'])",
        "await promisify(execFile)('git', ['push'])",
        "await $`git push origin main`",
        "import simpleGit from 'simple-git'; await simpleGit().push()",
    ],
}


@pytest.mark.parametrize(("program", "code"), [(name, code) for name in PUSHES for code in PUSHES[name]])
def test_a_push_is_found_in_inline_code_and_in_a_file_but_not_in_a_comment(app, program, code):
    mark = "# " if program == "python3" else "// "
    app.write({"code": code, "comment": mark + code.replace("\n", " ")})

    assert project.broken_rules(f"{program} - <<'END'\n{code}\nEND", project=app) == {"push"}
    assert project.broken_rules(f"{program} code", project=app) == {"push"}
    assert project.broken_rules(f"{program} comment", project=app) == set()
