"""What the step with the token hands to the step that runs the tests."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Plan:
    base: str
    policy_from: str
    is_queued: bool
    # What the title declares, if anything.
    kind: str | None
    # The commit that a release has to name.
    head: str
    released_by: str | None
    why_not_released: list[str]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> Plan:
        return Plan(**json.loads(text))
