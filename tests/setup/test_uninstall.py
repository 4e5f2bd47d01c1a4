import json

CLAUDE = ".claude/settings.json"


def lived_in(shop):
    shop.configure_pre_commit()
    shop.write({"Makefile": b"all:\r\n\t@echo caf\xe9", CLAUDE: '{ "hooks":{},\t"model" : "\\u006fpus" }'})
    shop.write({".codex/hooks.json": "", ".cursor/hooks.json": '{"version":1}'})
    (shop.root / CLAUDE).chmod(0o600)
    shop.commit()


def test_every_file_comes_back_byte_for_byte(shop):
    lived_in(shop)
    before = shop.files()
    shop.guard("init")
    shop.init("--shared", "--ci")
    shop.person("guard uninstall")
    assert shop.files() == before
    assert "not set up" in shop.person("guard uninstall").stdout


def test_all_that_the_project_added_later_stays(shop):
    shop.set_up("--shared")
    own = {".ai/policies/tool-allowlist.yaml": "deny: [npm publish]\n", ".ai/tasks/cart/task.md": "Count.\n"}
    shop.write(own | {"Makefile": shop.read("Makefile") + "all:\n\t@echo built\n"})
    shop.write({CLAUDE: json.dumps(json.loads(shop.read(CLAUDE)) | {"model": "opus"})})
    shop.write({".git/hooks/pre-commit": shop.read(".git/hooks/pre-commit") + "echo own >> ../ran\n"})
    shop.guard("init")
    assert "tool-allowlist.yaml" in shop.person("guard uninstall").stdout.partition("Kept")[2]

    assert {
        name: shop.read(name) for name in shop.files() if name.startswith(".ai/") and "." in name[1:]
    } == own
    assert json.loads(shop.read(CLAUDE)) == {"model": "opus"}
    assert shop.run("make").stdout == "built\n"
    shop.commit()
    assert shop.ran() == ["own"]


def test_only_a_teammates_second_run_removes_the_committed_setup(shop):
    shop.set_up("--shared", "--ci")
    teammate = shop.teammate()
    before = teammate.files()
    teammate.guard("init")
    assert "run `guard uninstall` again" in teammate.person("guard uninstall").stdout
    assert teammate.files() == before
    teammate.person("guard uninstall")
    gone = {"Makefile", CLAUDE, ".codex", ".ai/.gitattributes", ".github/workflows/guard.yml"}
    assert not gone & teammate.files().keys()


def test_it_takes_a_person_who_says_yes(shop):
    shop.guard("init")
    before = shop.files()
    shop.guard("uninstall", stdin="y\n", code=2)
    shop.person("guard uninstall", env={"CODEX_THREAD_ID": "1"}, code=2)
    shop.person("guard uninstall", typing="n\n", code=1)
    assert shop.files() == before


def test_settings_that_were_added_to_a_private_file_stay_out_of_git(shop):
    shop.set_up()
    name = ".claude/settings.local.json"
    shop.write({name: shop.read(name).replace("{", '{"env": {"TOKEN": "x"},', 1)})
    shop.person("guard uninstall")
    assert "TOKEN" in shop.read(name) and ".claude" not in shop.git("status", "--porcelain")
