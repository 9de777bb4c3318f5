"""The SDK's redactor passes the same cases as the server's."""

import json

import pytest
from running_server import ROOT

from sightline._redact import MARK, redact

CASES = json.loads((ROOT / "crates/capture/tests/redaction.json").read_text())


@pytest.mark.parametrize(("template", "prefix", "length"), CASES["secrets"])
def test_secrets_go_and_their_surroundings_stay(template, prefix, length):
    redacted = redact(template.replace("§", prefix + ("A1B2C3D4" * 8)[:length]))
    assert redacted == template.replace("§", MARK)
    assert redact(redacted) == redacted


@pytest.mark.parametrize("code", CASES["harmless"])
def test_code_about_secrets_is_left_alone(code):
    assert redact(code) == code
