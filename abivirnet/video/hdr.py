"""HLG and PQ video on an ordinary screen, by the curves of ITU-R BT.2100. PyAV has no tone mapping."""

from functools import cache

import av
import numpy as np

_PQ = 16  # transfers and primaries, as ITU-T H.273 numbers them
_HLG = 18
_BT709 = 1

_WHITE = 203  # cd/m2, by BT.2408
_HLG_PEAK = 1000
_KNEE = 0.75  # of white. Brighter colours are squeezed into what is left
_GAMMA = 2.2
_ROWS_AT_ONCE = 64

_LUMINANCE = np.array([0.2627, 0.678, 0.0593], "float32")
_BT2020_TO_BT709 = np.array(  # BT.2407
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "float32"
)


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (_PQ, _HLG)


def tone_mapped(signal: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """From a frame's uint16 RGB to uint8."""
    picture = np.empty(signal.shape, "uint8")
    for top in range(0, len(signal), _ROWS_AT_ONCE):
        light = light_levels(frame.color_trc)[signal[top : top + _ROWS_AT_ONCE]]
        if frame.color_trc == _HLG:  # which records the scene's light, and not the screen's
            light *= (_HLG_PEAK / _WHITE * (light @ _LUMINANCE) ** 0.2)[..., None]
        if frame.color_primaries != _BT709:
            light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
        brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(min=_KNEE)
        excess = (brightest - _KNEE) / (1 - _KNEE)
        light *= ((_KNEE + (1 - _KNEE) * excess / (1 + excess)) / brightest)[..., None]
        picture[top : top + _ROWS_AT_ONCE] = 255 * light ** (1 / _GAMMA) + 0.5
    return picture


@cache
def light_levels(transfer: int) -> np.ndarray:
    """For each 16-bit value."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == _HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        root = signal ** (1 / 78.84375)
        light = (
            10_000 / _WHITE * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        )
    return light.astype("float32")
