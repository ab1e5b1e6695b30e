"""A video-language model in PyTorch: frames and a question in, text out."""

import os
from typing import Any, NamedTuple

import av
import numpy as np

from abivirnet.backbones.downloads import first_cause
from abivirnet.base.hardware import cpu_has_bfloat16
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.inference.hub.source import HubModel


class Answer(NamedTuple):
    text: str
    confidence: float  # the geometric mean of its tokens' probabilities
    is_cut_off: bool


class Network:
    def __init__(self, model: HubModel, prompt: str, precision: str) -> None:
        model.check_installed()
        revision = model.revision()
        log.info(f"Loading {model.name}.")
        os.environ["USE_HUB_KERNELS"] = "NO"  # which are code that transformers would download
        ffmpeg_log_level = av.logging.get_level()
        import torch
        import transformers

        device = "cuda" if torch.cuda.is_available() else "cpu"
        if precision == "auto":
            precision = "bfloat16" if device == "cuda" or cpu_has_bfloat16() else "float32"
        transformers.logging.disable_progress_bar()
        source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        question = [{"role": "user", "content": [{"type": "video"}, {"type": "text", "text": prompt}]}]
        try:
            if hasattr(transformers.AutoConfig.from_pretrained(model.name, **source), "quantization_config"):
                raise ValueError("it is quantized")  # and transformers may download code for that, whatever it is told
            self._processor = transformers.AutoProcessor.from_pretrained(model.name, **source)
            if not hasattr(self._processor, "video_processor"):
                raise ValueError("it does not take video")
            self._prompt = self._processor.apply_chat_template(question, add_generation_prompt=True)
            # The attention is named here, since a model's own configuration could name a kernel on the Hub.
            network = transformers.AutoModelForImageTextToText.from_pretrained(
                model.name, dtype=precision, use_safetensors=True, attn_implementation="sdpa", **source
            )
        except Exception as error:  # each kind of model, file and connection fails in its own way
            raise AbivirnetError(
                f"Cannot load {model.name} ({first_cause(error)}). Name a video-language model on the Hugging Face "
                "Hub, or a folder that holds one. It must have unquantized safetensors weights, and no code of its own."
            ) from None
        av.logging.set_level(ffmpeg_log_level)  # importing torchvision turns it on
        self._network = network.to(device)

    def answer(self, frames: np.ndarray, seconds: float, most_tokens: int, one_sentence: bool) -> Answer:
        """The likeliest token at each step. `frames` are evenly spaced over that many seconds."""
        log_probabilities = []

        def note_best(tokens: Any, scores: Any) -> Any:
            log_probabilities.append(scores.float().log_softmax(-1).max().item())
            return scores

        inputs = self._inputs(frames, seconds)
        tokenizer = self._processor.tokenizer
        written = self._network.generate(
            **inputs,
            max_new_tokens=most_tokens,
            do_sample=False,
            num_beams=1,
            logits_processor=[note_best],
            stop_strings=[". "] if one_sentence else None,
            tokenizer=tokenizer,
        )
        tokens = written[0, -len(log_probabilities) :].tolist()
        is_cut_off = len(tokens) == most_tokens and tokens[-1] not in tokenizer.all_special_ids
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        return Answer(text, float(np.exp(np.mean(log_probabilities))), is_cut_off)

    def _inputs(self, frames: np.ndarray, seconds: float) -> Any:
        timing = {
            "total_num_frames": len(frames),
            "fps": len(frames) / seconds,
            "duration": seconds,
            "frames_indices": list(range(len(frames))),
        }
        inputs = self._processor(
            text=[self._prompt],
            videos=[frames],
            video_metadata=[timing],
            do_sample_frames=False,
            input_data_format="channels_last",  # which is not guessed right for a frame 1 or 3 pixels high
            return_tensors="pt",
        )
        return inputs.to(self._network.device, self._network.dtype)
