"""Debian's games, played by scripts/check-games. Each test is one recipe, named after its game."""

import os

import pytest
from rig.party import RelanParty, VethParty


@pytest.fixture
def party(machine, desks):
    return VethParty(machine, desks) if os.environ.get("CHECK_GAMES_ON") == "veth" else RelanParty(desks)


@pytest.fixture
def alice(party):
    """Hosts the game, at 10.0.0.1."""
    return party.alice


@pytest.fixture
def bob(party):
    """Joins the game, from 10.0.0.2."""
    return party.bob


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """Runs after a recipe that passed, so that no recipe can leave out the check for hints."""
    if party := item.funcargs.get("party"):
        party.finish()
