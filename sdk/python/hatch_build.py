"""Adds Sightline's binary to the wheel, where `cargo xtask dist` names one. Otherwise it holds the SDK alone."""

from __future__ import annotations

import os
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AddBinary(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if binary := os.environ.get("SIGHTLINE_WHEEL_BINARY"):
            build_data["shared_scripts"][binary] = "sightline"
            build_data["tag"] = f"py3-none-{os.environ['SIGHTLINE_WHEEL_PLATFORM']}"
            build_data["pure_python"] = False
