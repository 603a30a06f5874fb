"""Chooses the cases of a parametrized test that CI runs."""

import pytest


def by_hand_except(in_ci, cases):
    """Returns the parameters for `cases`, which are tuples. Those not in `in_ci` are marked by_hand."""
    assert all(case in cases for case in in_ci)
    return [pytest.param(*case, marks=[] if case in in_ci else [pytest.mark.by_hand]) for case in cases]
