"""A vision-language model that writes captions for videos which have none. It needs the `label` extra."""

import math
import re
from pathlib import Path

import numpy as np
from PIL import Image

from abivirnet._hardware import cpu_has_bfloat16
from abivirnet._messages import AbivirnetError
from abivirnet.video.clip import Clip
from abivirnet.video.container import VIDEO_EXTENSIONS, open_video
from abivirnet.video.frames import map_frames

DEFAULT_TEACHER = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
DEFAULT_PROMPT = "Describe the action in this video in one short sentence."
MOST_FRAMES = 8

_MOST_TOKENS = 48
_LONGEST_SIDE = 1024
_LEAD_IN = re.compile(
    r"^(in (this|the) (video|clip|image),? |(this|the) (video|clip|image) "
    r"(shows|showcases|features|depicts|captures|begins with|opens with|is about|is of) )",
    re.IGNORECASE,
)


class Teacher:
    def __init__(self, model: str = DEFAULT_TEACHER, prompt: str = DEFAULT_PROMPT, precision: str = "auto") -> None:
        try:
            import num2words  # noqa: F401 (SmolVLM's processor needs it and torchvision)
            import torch
            import torchvision  # noqa: F401
            import transformers
        except ImportError:
            raise AbivirnetError('Labelling needs PyTorch. In the checkout, run: pip install -e ".[label]"') from None
        device = "cuda" if torch.cuda.is_available() else "cpu"
        if precision == "auto":
            precision = "bfloat16" if device == "cuda" or cpu_has_bfloat16() else "float32"
        transformers.logging.disable_progress_bar()
        try:
            self._processor = transformers.AutoProcessor.from_pretrained(model)
            network = transformers.AutoModelForImageTextToText.from_pretrained(model, dtype=precision)
            question = [{"role": "user", "content": [{"type": "video"}, {"type": "text", "text": prompt}]}]
            self._prompt = self._processor.apply_chat_template(question, add_generation_prompt=True)
            self._processor.video_processor  # noqa: B018 (one for pictures alone has none)
        except (OSError, ValueError, AttributeError) as error:
            raise AbivirnetError(
                f"Cannot load the teacher {model} ({type(error).__name__}). "
                "Name a video-language model on the Hugging Face Hub, or a folder that holds one."
            ) from None
        self._network = network.to(device)

    def caption(self, video: Path, most_frames: int = MOST_FRAMES) -> str:
        """From a frame a second, which is what SmolVLM was trained on."""
        seconds = _seconds(video)
        frames = map_frames(Clip(video), min(math.ceil(seconds), most_frames), _not_huge)
        count = len(frames)
        timing = {
            "total_num_frames": count,
            "fps": count / seconds,
            "duration": seconds,
            "frames_indices": range(count),
        }
        inputs = self._processor(
            text=[self._prompt],
            videos=[np.stack(frames)],
            video_metadata=[timing],
            do_sample_frames=False,
            return_tensors="pt",
        ).to(self._network.device, self._network.dtype)
        tokenizer = self._processor.tokenizer
        written = self._network.generate(
            **inputs, max_new_tokens=_MOST_TOKENS, do_sample=False, stop_strings=[". "], tokenizer=tokenizer
        )
        answer = written[0, inputs["input_ids"].shape[1] :]
        return first_sentence(tokenizer.decode(answer, skip_special_tokens=True), len(answer) == _MOST_TOKENS)


def first_sentence(answer: str, is_cut_off: bool = False) -> str:
    """Without "The video shows". One that was cut off ends at its last comma."""
    sentence, *rest = re.split(r"[.!?](?:\s|$)", _LEAD_IN.sub("", " ".join(answer.split())), maxsplit=1)
    return sentence.rsplit(",", 1)[0] if is_cut_off and not rest else sentence


def _seconds(video: Path) -> float:
    """A picture counts as one second, and whatever else has no known length as one for each frame."""
    if video.is_dir() or video.suffix.lower() not in VIDEO_EXTENSIONS:
        return MOST_FRAMES if video.is_dir() else 1
    with open_video(video) as stream:
        return (getattr(stream.container, "duration", None) or 0) / 1e6 or MOST_FRAMES


def _not_huge(frame: np.ndarray) -> np.ndarray:
    picture = Image.fromarray(frame)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(picture)
