"""Paths and a model's text stay text in every format."""

import json
import os
import re
from urllib.parse import unquote, unquote_to_bytes

import pytest
from markdown_it import MarkdownIt

from guard.gates.output import FORMATS, Outcome
from guard.rules import Finding
from guard.util.text import markdown
from tests.support.evidence import NO_TASK

HOSTILE = [
    "a\n::error file=x::forged\r::stop-commands::x",
    "a,title=x::b%0A%25 ##[error]forged",
    "\x1b[2J\x1b]8;;x\x07\x9b31m\u202egnp.exe\u2028",
    "| [link](x) ![i](x) <img src=x> `c` **b** <!-- &amp; \\",
    "https://example.invalid www.example.invalid @someone",
    "c:{0} [1] #x?y %41 장바구니",
    os.fsdecode(b"caf\xe9"),
]


@pytest.fixture(params=HOSTILE, ids=range(len(HOSTILE)))
def text(request):
    return request.param


@pytest.fixture
def shown(text, capsys):
    def show(form):
        findings = [Finding("scope", text, text), Finding("evidence", "", text)]
        FORMATS[form](Outcome(findings, [Finding("waiver", text, text)], f"Task checked: {text}."))
        return capsys.readouterr().out

    return show


def test_text_has_one_printable_line_for_each_item(shown):
    lines = shown("text").splitlines()
    assert [row.split()[0] for row in lines] == ["[scope]", "[evidence]", "[waiver]", "guard:"]
    assert all(row.isprintable() for row in lines)


def test_json_gives_everything_back_exactly(shown, text):
    report = json.loads(shown("json"))
    assert report["findings"][0] == {"rule": "scope", "path": text, "message": text}
    assert report["notices"] == [{"rule": "waiver", "path": text, "message": text}]


def test_github_gets_exactly_one_command_for_each_item(shown, text):
    *commands, last = shown("github").splitlines()
    parsed = [re.fullmatch(r"::(\w+) (?:file=([^:,]*),)?title=guard (\w+)::.+", row) for row in commands]
    assert [(m[1], m[3]) for m in parsed] == [("error", "scope"), ("error", "evidence"), ("notice", "waiver")]
    if re.sub("[\r\n]", "", text).isprintable():
        assert unquote(parsed[0][2]) == text
    assert last.startswith("guard:") and "##[" not in last
    assert all(row.isprintable() for row in [*commands, last])


def test_markdown_renders_as_tables_of_plain_text(shown):
    source = shown("markdown")
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    kinds = [token.type for token in tokens]
    assert [kinds.count(f"{kind}_open") for kind in ("heading", "table", "td", "paragraph")] == [1, 2, 9, 0]
    assert {child.type for token in tokens for child in token.children or []} == {"text"}
    assert not re.search(r"https://|www\.|@someone", source)


def test_sarif_follows_the_schemas_rules(shown, text):
    log = json.loads(shown("sarif"))
    assert log.keys() == {"$schema", "version", "runs"} and log["version"] == "2.1.0"
    (run,) = log["runs"]
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert run["tool"]["driver"]["name"] == "guard" and len(set(rules)) == len(rules)
    assert [result["ruleId"] for result in run["results"]] == ["scope", "evidence"]
    for rule in run["tool"]["driver"]["rules"]:
        assert all(
            0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help")
        )
    uris = []
    for result in run["results"]:
        assert result["ruleId"] in rules and result["level"] == "error"
        place = result["locations"][0]["physicalLocation"]
        assert all(place["region"][key] >= 1 for key in ("startLine", "startColumn", "endLine", "endColumn"))
        uris.append(place["artifactLocation"]["uri"])
    assert all(re.fullmatch(r"([A-Za-z0-9_.~/-]|%[0-9A-F]{2})+", uri) for uri in uris)
    assert unquote_to_bytes(uris[0]) == os.fsencode(text)
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is True
    for each in run["results"] + invocation["toolExecutionNotifications"]:
        unescaped = re.sub(r"\\.|\{\{|\}\}", "", each["message"]["text"])
        assert unescaped and not set(unescaped) & set("[]{}")


def test_each_format_names_the_task_that_was_checked(finished):
    for form in FORMATS:
        assert "Task checked: cart." in finished.guard("check", *NO_TASK, "--format", form).stdout


def test_markdown_links_no_issue():
    assert markdown("fixes #12, GH-3 and @ada") == r"fixes \#&#8203;12, GH-&#8203;3 and @&#8203;ada"


def test_a_name_that_is_not_utf8_is_reported_whatever_the_locale(guarded):
    blob = guarded.git("hash-object", "-w", "README.md")
    for name in (os.fsdecode(b"caf\xe9.pem"), "비밀.pem"):
        guarded.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    done = guarded.run("guard", "check", "--staged", "--format", "json", code=1, env={"LC_ALL": "C"})
    paths = [os.fsencode(finding["path"]) for finding in json.loads(done.stdout)["findings"]]
    assert paths == [b"caf\xe9.pem", "비밀.pem".encode()]
