import json

import pytest

from guard.setup import json_files, wiring
from tests.setup.conftest import CLAUDE, CODEX, SHARED

OWN_HOOK = '{"hooks": [{"type": "command", "command": "say done"}]}'


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{}\n",
        '{"model":"\\u006fpus"}',
        '{ "hooks":{},\t"model" : "opus" }',
        '{\n  "hooks": {\n    "Stop": []\n  }\n}\n',
        f'{{\n\t"hooks": {{"Stop": [{OWN_HOOK}], "PreToolUse": [\n{OWN_HOOK}\n]}}\n}}',
        '\ufeff{\r\n    "url": "http://a/*b*/",\r\n    "empty": {}\r\n}\r\n',
        '// Mine {\n{\n  /* first */ "a": [1, {}], // one\n  "b": "}" // last, "c"\n}\n// end\n',
    ],
)
def test_settings_take_the_hooks_once_and_come_back_byte_for_byte(text):
    wired = json_files.put(text, "settings", {"hooks": wiring.hooks("claude")})
    renewed = json_files.put(wired, "settings", {"hooks": wiring.hooks("claude", "shared")})

    assert json_files.put(wired, "settings", {"hooks": wiring.hooks("claude")}) == wired
    assert (
        json_files.load(renewed, "settings")["hooks"]["Stop"][-1:] == wiring.hooks("claude", "shared")["Stop"]
    )
    assert renewed.count("hook claude") + renewed.count("__main__") == wired.count("hook claude")
    assert renewed.count("\r") in (0, renewed.count("\n"))
    assert json_files.remove(wired) == json_files.remove(renewed) == text


@pytest.mark.parametrize("indent", [None, 2])
def test_guard_comes_out_of_settings_that_a_client_has_rewritten(indent):
    wired = json.loads(json_files.put("{}", "settings", {"hooks": wiring.hooks("claude")}))

    rest = json_files.remove(json.dumps(wired | {"model": "opus"}, indent=indent))

    assert json.loads(rest) == {"model": "opus"}


def test_every_file_of_a_project_comes_back_byte_for_byte(shop):
    shop.write(
        {"Makefile": b"all:\r\n\t@echo caf\xe9", ".prettierignore": "\ufeffdist\r\n", "biome.json": "{}"}
    )
    shop.write({SHARED: '{ "hooks":{} }', ".cursor/hooks.json": '{"version":1}'})
    (shop.root / SHARED).chmod(0o600)
    shop.slip()
    shop.git("worktree", "add", "-q", "../other")
    before = shop.files(), shop.files("../other")
    shop.guard("init")
    shop.set_up("--shared", "--ci")
    shop.guard("init", cwd="../other")

    shop.decide("uninstall")

    assert shop.files() == before[0]
    assert not (shop.folder / "other" / CODEX).exists()


def test_every_file_of_a_user_comes_back_byte_for_byte(shop):
    shop.have("codex", "cursor", "copilot")
    shop.write({"../home/dotfiles/claude.json": "{}\n", "../home/.claude/CLAUDE.md": "Be brief.\n"})
    (shop.home / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    shop.write({"../home/.gemini/settings.json": '\ufeff{\r\n  // dark\r\n  "theme": "Dracula"\r\n}'})
    shop.env["XDG_STATE_HOME"] = str(shop.folder / "state")
    before = shop.files("../home")
    shop.guard("init", "--user")
    assert "hook claude" in shop.read("../home/dotfiles/claude.json")

    shop.decide("uninstall --user", cwd="..")

    assert shop.files("../home") == before


@pytest.mark.parametrize(("answer", "are_kept"), [("y", False), ("n", True)])
def test_the_snapshots_go_only_after_a_second_yes(shop, answer, are_kept):
    shop.have("claude")
    shop.guard("init", "--user")
    shop.write({"draft.txt": "Mine\n"})
    shop.fire("../home/.claude/settings.json", command="rm draft.txt")

    shop.guard("uninstall", "--user", typing=f"y\n{answer}\n")

    assert bool(list(shop.home.glob(".local/state/guard/*/*"))) == are_kept


def test_all_that_the_project_added_later_stays(shop):
    shop.set_up()
    own = {".ai/policies/routing.yaml": "version: 1\n", ".ai/tasks/cart/task.md": "Count.\n"}
    shop.write(own | {"Makefile": shop.read("Makefile") + "all:\n\t@echo built\n"})
    shop.write({CLAUDE: shop.read(CLAUDE).replace("{", '{"env": {"TOKEN": "x"},', 1)})

    shop.decide("uninstall")

    left = {str(path.relative_to(shop.root)): path.read_text() for path in shop.root.glob(".ai/**/*.*")}
    assert left == own
    assert shop.read("Makefile") == "all:\n\t@echo built\n"
    assert json.loads(shop.read(CLAUDE)) == {"env": {"TOKEN": "x"}}
    assert ".claude" not in shop.git("status", "--porcelain")


def test_only_a_teammates_second_run_removes_the_committed_setup(shop):
    shop.set_up("--shared", "--ci")
    teammate = shop.teammate()
    before = teammate.files()
    teammate.guard("init")

    assert "run `guard uninstall` again" in teammate.decide("uninstall").stdout
    assert teammate.files() == before
    teammate.decide("uninstall")
    assert not {"Makefile", SHARED, ".codex", ".ai", ".github/workflows/guard.yml"} & teammate.files().keys()


def test_it_takes_a_person_who_says_yes(shop):
    shop.guard("init")
    before = shop.files()

    shop.guard("uninstall", stdin="y\n", code=2)
    shop.decide("uninstall", env={"CODEX_THREAD_ID": "1"}, code=2)
    shop.guard("uninstall", typing="n\n", code=1)

    assert shop.files() == before
