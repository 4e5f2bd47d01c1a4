"""`guard explain` says where its knowledge of a command ends."""


def test_an_unknown_program_is_named(project):
    project.write({"run.sh": "#!/bin/sh\nsome-tool\n"})

    shown = project.guard("explain", "ls; git add .; ./run.sh").stdout

    assert "Unknown to guard: some-tool. It may write, and is judged after the call." in shown


def test_known_programs_need_no_such_line(project):
    assert "Unknown" not in project.guard("explain", "cd src && touch a; python3.12 -c pass").stdout
