"""A program's words become options and operands."""

import pytest

from guard.predict.options import bind

OPTIONS = "n|no-verify no-edit m|message= u? arg+ in<"


@pytest.mark.parametrize(
    ("line", "options", "operands"),
    [
        ("a -nm x b", [("n", ""), ("m", "x")], ["a", "b"]),
        ("-mn --message=y --mess z", [("m", "n"), ("m", "y"), ("m", "z")], []),
        ("-m -n", [("m", "-n")], []),
        ("-uno -u a", [("u", "no"), ("u", "")], ["a"]),
        ("--no-v --no- --other a", [("n", ""), ("no-", ""), ("other", "")], ["a"]),
        ("--arg name value -in file", [("arg", "value"), ("in", "file")], []),
        ("- -- -n", [], ["-", "-n"]),
        ("-m", [("m", "")], []),
    ],
)
def test_words_are_parsed_into_options_with_their_values(line, options, operands):
    args = bind(line.split(), OPTIONS)
    assert ([(option.name, option.value) for option in args.options], args.operands) == (options, operands)


def test_in_order_the_first_operand_ends_the_options():
    assert bind(["-n", "a", "-m", "x"], OPTIONS, in_order=True).operands == ["a", "-m", "x"]
