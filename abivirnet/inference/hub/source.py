"""Whether `model` names one of the Hub's, and which files that stands for."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from abivirnet.backbones.downloads import first_cause
from abivirnet.base.files import PathLike, as_list, digest
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.outputs import file_hash
from abivirnet.inference.trained_models import LATEST_FILE, Models, model_folder
from abivirnet.models.description import DESCRIPTION_FILE

DEFAULT_TEACHER = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
_PINNED = {DEFAULT_TEACHER: "9cda5c165b28c68a52e9bb542d2b89f0f6963709"}

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_CONFIG_FILE = "config.json"
_MODEL_SUFFIXES = (".safetensors", ".json", ".jinja", ".model", ".txt")
_PACKAGES = ("torch", "torchvision", "transformers", "num2words")  # SmolVLM's processor needs the last
_INSTALL = 'In the checkout, run: pip install -e ".[label]"'


class HubModel(NamedTuple):
    name: str  # on the Hub, or of a folder
    is_folder: bool

    def revision(self) -> str | None:
        """The commit to load: the pinned one, or else the newest. Offline, that is the newest in the cache."""
        if self.is_folder:
            return None
        if self.name in _PINNED:
            return _PINNED[self.name]
        self.check_installed()  # first, since the name may only be a mistyped path
        import huggingface_hub

        try:
            return Path(huggingface_hub.hf_hub_download(self.name, _CONFIG_FILE)).parent.name
        except Exception as error:  # the client raises its HTTP library's errors as well as its own
            raise AbivirnetError(
                f"{self.name} is not a folder, and the Hugging Face Hub did not give it ({first_cause(error)}). "
                "Check the name. A private or gated model also needs `hf auth login`."
            ) from None

    def fingerprint(self) -> str:
        if not self.is_folder:
            return f"{self.name}@{self.revision()}"
        files = sorted(path for path in Path(self.name).iterdir() if path.suffix in _MODEL_SUFFIXES)
        return digest([(path.name, file_hash(path)) for path in files])

    def check_installed(self) -> None:
        if all(map(find_spec, _PACKAGES)):
            return
        if self.is_folder or self.name in _PINNED:
            raise AbivirnetError(f"{self.name} needs PyTorch. {_INSTALL}")
        raise AbivirnetError(
            f"{self.name} is not a folder. Name a trained model's folder, such as runs/demo/model. "
            f"If it is a model on the Hugging Face Hub, it needs PyTorch. {_INSTALL}"
        )

    def refuse(self, options: Iterable[str]) -> None:
        """Any of these that were given, by their flags."""
        if flags := [f"--{name.replace('_', '-')}" for name in options]:
            raise AbivirnetError(
                f"Leave out {', '.join(flags)}, which only abivirnet's own models take. "
                f"{self.name} is not the folder of one."
            )


def find_hub_model(models: Models) -> HubModel | None:
    """None for ours, and for a path that holds nothing. It does not ask the Hub."""
    named = as_list(models)
    found = next(filter(None, map(_as_hub_model, named)), None)
    if found and len(named) > 1:
        raise AbivirnetError(
            f"An ensemble takes only abivirnet's own models, and {found.name} is not the folder of one. "
            "Give --model once."
        )
    return found


def _as_hub_model(model: PathLike) -> HubModel | None:
    if Path(model).is_dir():
        is_ours = (model_folder(model) / DESCRIPTION_FILE).exists()
        return HubModel(str(model), is_folder=True) if Path(model, _CONFIG_FILE).is_file() and not is_ours else None
    if not (isinstance(model, str) and _NAME.fullmatch(model)):
        return None
    first = Path(model).parent
    is_path = first.is_dir() or first == LATEST_FILE.parent
    return None if is_path else HubModel(model, is_folder=False)
