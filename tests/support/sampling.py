import pytest


def sampled(values, step):
    """Parameters of which `make check` takes one in every `step`, and with ALL=1 each."""
    marks = [[pytest.mark.again] if index % step else [] for index in range(len(values))]
    return [pytest.param(value, marks=mark) for value, mark in zip(values, marks, strict=True)]
