"""A program written against a release keeps working."""

import pytest
from interface import interface
from running_server import ROOT


@pytest.mark.parametrize("listing", sorted(ROOT.glob("fixtures/stored/*.names")), ids=lambda it: it.stem)
def test_every_released_command_flag_route_and_field_is_still_there(server, listing):
    assert set(listing.read_text().splitlines()) - interface(server) == set()
