"""The few of `VideoCaptioner`'s options that a model from the Hub takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from abivirnet.base.messages import AbivirnetError
from abivirnet.base.options import given
from abivirnet.base.runtime import check_precision
from abivirnet.inference.hub.source import HubModel
from abivirnet.inference.trained_models import search_with
from abivirnet.search import SearchOptions

DEFAULT_PROMPT = "Describe the action in this video in one short sentence."


class HubOptions(NamedTuple):
    prompt: str = DEFAULT_PROMPT
    precision: str = "auto"
    max_length: int = 1000  # tokens. A small model may go round in circles

    @classmethod
    def of(cls, model: HubModel, options: Mapping[str, Any]) -> "HubOptions":
        """Refuses the others by name."""
        options = {name: value for name, value in given(options).items() if value not in ((), [], {})}
        options.pop("all_frames", None)  # it always takes them
        model.refuse(name for name in options if name not in cls._fields)
        chosen = cls(**options)
        check_precision(chosen.precision)
        if chosen.precision == "int8":
            model.refuse(["precision int8"])
        if not chosen.prompt.strip():
            raise AbivirnetError("The prompt is empty. Give --prompt a question, or leave it out.")
        return chosen._replace(max_length=search_with(SearchOptions(), {"max_length": chosen.max_length}).max_length)
