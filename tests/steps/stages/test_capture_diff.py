import pytest

from tests.support.project import COUNTED, SECRET


def captured(project, name):
    return project.read(f".ai/tasks/cart/{name}")


def test_every_kind_of_change_is_captured_without_touching_the_index(project):
    project.approve(files=["src/", "tests/"])
    project.git("mv", "src/pricing.py", "src/price list.py")
    project.git("commit", "-qm", "Rename")
    project.write({"src/cart.py": COUNTED, "tests/한글.py": "x = 1\n"})
    project.git("add", "src/cart.py")
    staged = project.git("ls-files", "-s")

    project.steps("capture-diff")

    assert (
        captured(project, "changed-files.txt")
        == "src/cart.py\nsrc/price list.py\nsrc/pricing.py\ntests/한글.py\n"
    )
    assert "+x = 1" in captured(project, "diff.patch") and ".ai/" not in captured(project, "diff-stat.txt")
    assert project.git("ls-files", "-s") == staged


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_hidden_change_outside_the_plan_stops_before_any_reviewer(project, flag):
    hide = f"git update-index {flag} src/pricing.py"
    project.script("implementer", {"sh": f"{hide}; echo x >> src/pricing.py; echo x >> src/cart.py"})
    project.approve()
    project.steps("implement")

    assert "[scope] src/pricing.py" in project.steps("review", code=1).stdout
    assert project.calls("reviewer") == []


def test_only_real_binary_files_are_left_out_of_the_diff(project):
    project.approve(files=["tests/"])
    project.write(
        {"tests/.gitattributes": "*.py -diff\n", "tests/a.py": "shown = 1\n", "tests/a.png": b"\0hidden"}
    )

    project.steps("capture-diff")

    assert "+shown = 1" in captured(project, "diff.patch") and "hidden" not in captured(project, "diff.patch")
    assert "tests/a.png" in captured(project, "diff-stat.txt")


def test_a_secret_in_the_change_stops_it_without_being_copied(project):
    project.approve(files=["**"])
    project.write({"certs/server.pem": SECRET})

    assert "[secret]" in project.steps("capture-diff", code=1).stdout
    assert SECRET not in captured(project, "diff.patch")


def test_a_formatter_that_the_change_itself_brings_does_not_run(project):
    project.approve(files=["**"])
    project.write({".ai/context/test-commands.md": "## Format\n\n    touch ran.log\n"})

    for stage in ("capture-diff", "review"):
        assert "[protected]" in project.steps(stage, code=1).stdout
    assert not (project.root / "ran.log").exists()


def test_implement_only_names_earlier_changes_outside_the_plan(project):
    project.approve()
    project.write({"README.md": "Mine\n"})

    assert "README.md" in project.steps("implement").stdout
    assert project.read("README.md") == "Mine\n"


def approve_with_a_submodule(project):
    project.git("clone", "-qb", "main", ".", "../library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "vendor/a b")
    project.approve(files=["src/cart.py", "vendor/", ".gitmodules"])


def test_tests_that_change_a_submodule_prove_nothing(project):
    project.configure({".ai/context/test-commands.md": "## Unit\n\n    echo >> 'vendor/a b/README.md'\n"})
    approve_with_a_submodule(project)

    assert "vendor/a b changed while the tests ran" in project.steps("run", code=1).output


def test_a_submodule_can_be_set_to_ignore_what_a_build_leaves(project):
    approve_with_a_submodule(project)
    project.git("config", "submodule.vendor/a b.ignore", "untracked")
    project.write({"vendor/a b/built.o": ""})

    assert "waiting_human" in project.steps("run").output


@pytest.mark.parametrize("name", ["README.md", "new.py"])
def test_work_that_is_not_committed_in_a_submodule_stops_the_task(project, name):
    approve_with_a_submodule(project)
    project.script("implementer", {"write": {"src/cart.py": COUNTED, f"vendor/a b/{name}": "changed\n"}})

    assert "the submodule vendor/a b holds work" in project.steps("run", code=1).output
    project.run("sh", "-c", "git add -A && git commit -qm Changed", cwd="vendor/a b")
    project.steps("run")


def test_a_branch_that_is_stacked_on_another_tasks_is_judged_as_ci_will(project):
    project.finish()
    project.commit()
    project.git("switch", "-qc", "second")

    project.finish("tax", {"src/pricing.py": "TAX = 1\n"})
    project.commit()

    assert project.check() == set()
