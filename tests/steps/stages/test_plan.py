from tests.support.project import NEEDS_CHANGES


def test_a_plan_can_raise_the_risk_but_not_lower_it(project):
    project.steps("plan", "kept", "--goal", "Count items", "--risk", "high")
    project.script("planner", {"answer": {"risk": "high"}})
    project.steps("plan", "raised", "--goal", "Count items", "--risk", "low")

    assert project.record("plan.json", "kept")["risk"] == "high"
    assert project.status("raised")["state"] == "plan_approval"


def test_a_plan_goes_to_the_person_after_two_revisions(project):
    project.route({"plan_reviewer": {"provider": "two"}})
    project.script("plan_reviewer", NEEDS_CHANGES)

    project.steps("plan", "cart", "--goal", "Count items")

    assert [call["role"] for call in project.calls()] == ["planner", "plan_reviewer"] * 3
    assert "count(None) fails." in project.calls("planner")[1]["prompt"]
    assert "count(None) fails." in project.person("guard approve").stdout


def test_no_plan_stands_until_its_review_is_over(project):
    project.route({"plan_reviewer": {"provider": "two"}})
    project.script("plan_reviewer", {"exit": 1}, {})

    project.steps("plan", "cart", "--goal", "Count items", code=1)
    assert not (project.root / ".ai/tasks/cart/plan.json").exists()
    project.steps("plan")

    assert len(project.calls("planner")) == 1
    assert project.record("plan-review.json")["verdict"] == "pass"


def test_the_old_scope_holds_until_a_new_plan_is_approved(project):
    project.approve(files=["src/cart.py"])
    project.script("planner", {"answer": {"files_to_edit": ["src/**"], "uncertain": ["Is tax in scope?"]}})

    project.steps("plan", "--feedback", "Include the prices")

    assert "Include the prices" in project.calls("planner")[0]["prompt"]
    project.steps("implement", code=1)
    assert project.hook("Write", {"file_path": "src/pricing.py"}).returncode == 2
    assert "Is tax in scope?" in project.person("guard approve").stdout
    assert project.hook("Write", {"file_path": "src/pricing.py"}).returncode == 0


def test_a_plan_that_its_reviewer_blocks_needs_a_person_at_any_risk(project):
    project.route({"plan_reviewer": {"provider": "two"}})
    project.script("plan_reviewer", {"answer": {"verdict": "blocked"}})

    project.steps("run", "cart", "--goal", "Count items", "--risk", "low")

    assert project.status()["state"] == "plan_approval"
    assert project.status()["stages"]["approve"] == "missing"
    project.steps("implement", code=1)
    project.person("guard approve")
    project.steps("run")
    assert "Objection to the plan" in project.read(".ai/tasks/cart/final-report.md")


def test_an_agent_cannot_plan_itself_a_wider_scope(project):
    agent = {"AI_AGENT": "1"}
    project.steps("run", "cart", "--goal", "Count items", "--risk", "low", "--files", "src/cart.py")
    project.script("planner", {"answer": {"files_to_edit": ["**"]}})

    for _ in range(2):  # the second plan has the same scope as the first
        project.steps("run", "cart", env=agent)
        project.steps("plan", "cart", "--feedback", "all of it", env=agent)
        project.steps("implement", "cart", env=agent, code=1)

    assert project.status()["state"] == "plan_approval"
    assert project.hook("Write", {"file_path": "README.md"}).returncode == 2
    project.person("guard approve")
    assert project.hook("Write", {"file_path": "README.md"}).returncode == 0


def test_a_persons_new_plan_of_a_low_risk_task_needs_no_approval(project):
    project.steps("task", "cart", "--risk", "low", "--files", "src/cart.py")
    project.steps("plan", "cart", "--feedback", "with tests")

    assert project.status()["state"] == "implementing"


def test_a_plan_that_an_agent_asked_for_stays_the_agents_whoever_finishes_it(project):
    project.route({"planner": {"provider": "human"}})
    project.steps("task", "cart", "--risk", "low", "--files", "src/cart.py")
    project.steps("plan", "--feedback", "all of it", env={"AI_AGENT": "1"}, code=1)
    wide = '{"summary": "All.", "risk": "low", "files_to_edit": ["**"]}'
    project.write({".ai/tasks/cart/planner.answer.json": wide})

    project.steps("run")

    assert project.status()["state"] == "plan_approval"


def test_no_waiver_carries_a_contested_plan_past_its_approval(project):
    project.route({"plan_reviewer": {"provider": "three"}})
    project.script("plan_reviewer", {"answer": {"verdict": "blocked"}})
    project.steps("run", "cart", "--goal", "Count items", "--risk", "low")
    project.write({"src/cart.py": "count = len\n"})

    assert "objects" in project.person("guard waive review --reason fine", code=1).output


def test_the_model_is_recorded_although_a_secret_file_names_it(project):
    project.write({".env": "MODEL=acme-large-4\n"})
    project.route({"planner": {"provider": "one", "model": "acme-large-4"}})

    project.steps("plan", "cart", "--goal", "Count items")

    assert project.record("plan.json")["model"] == "acme-large-4"
