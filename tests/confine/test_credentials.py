"""Which variables count as credentials."""

import pytest

from guard.machine import credentials


@pytest.mark.parametrize(
    "value",
    [
        "https://public.invalid/simple https://me:made-up@private.invalid/simple",
        "jdbc:postgresql://db/shop?user=me&password=made-up",
        "Server=db;User Id=me;Password=made-up;",
        "AccountName=shop;AccountKey=made-up==",
        "-Xmx1g -Ddb.password=made-up",
    ],
)
def test_a_password_anywhere_in_a_value_makes_a_credential(value):
    assert credentials.variables({"SETTING": value}) == ["SETTING"]


@pytest.mark.parametrize("value", ["postgres://me@db:5432/shop?ssl=on", "Server=db;Password=;", "a token"])
def test_a_value_without_a_password_is_no_credential(value):
    assert credentials.variables({"SETTING": value}) == []
