"""A motion network's run of format 1 was begun with other defaults, and is known by them."""

from typing import Any


def with_earlier_defaults(options: dict[str, Any]) -> dict[str, Any]:
    rate = 0.02 if options.get("size") == "small" else 0.01
    return {"patience": 5} | options | {"lr": options.get("lr") or rate}
