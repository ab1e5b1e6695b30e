"""From luma and chroma to RGB, for the colour matrices of ITU-T H.273 that FFmpeg's scaler refuses."""

import av
import numpy as np

from abivirnet.video.hdr import is_hdr, light_levels

_CONSTANT_LUMINANCE = (10, 13)
_BT2020_CONSTANT = 10
_FROM_PRIMARIES = 12

_BT709 = 1  # primaries
_BT2020 = 9
_LUMA_WEIGHTS = {  # of red and blue, for each set of primaries
    _BT709: (0.2126, 0.0722),
    4: (0.299, 0.1146),
    5: (0.222, 0.0713),
    6: (0.2124, 0.0866),
    7: (0.2124, 0.0866),
    8: (0.2536, 0.0681),
    _BT2020: (0.2627, 0.0593),
    11: (0.2095, 0.0689),
    12: (0.229, 0.0793),
    22: (0.2318, 0.096),
}

# Each gives a frame's three planes from R'G'B', or from L'M'S' if it is also in _RGB_TO_LMS.
_TO_PLANES = {
    8: np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4,  # YCgCo
    11: np.array([[0, 2, 0], [0, -1, 0.986566], [1, -0.991902, 0]]) / 2,  # SMPTE ST 2085
    14: np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096,  # ICtCp
    15: np.array([[1638, 1638, 820], [18248, -19870, 1622], [3300, 1463, -4763]]) / 4096,  # IPT-C2
    16: np.array([[1, 2, 1], [-2, 4, -2], [4, 0, -4]]) / 16,  # YCgCo-R, with two more bits than its RGB
    17: np.array([[1, 2, 1], [-2, 4, -2], [4, 0, -4]]) / 8,  # and with one more
}
_RGB_TO_LMS = {
    14: np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096,
    15: np.array([[1747, 2169, 180], [673, 3029, 394], [50, 207, 3839]]) / 4096,
}
_ICTCP = 14
_HLG = 18
_HLG_TO_ICTCP = np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096

_SIGNALS = np.linspace(0, 1, 1 << 16)
_BT709_LIGHT = np.where(_SIGNALS < 0.081, _SIGNALS / 4.5, ((_SIGNALS + 0.099) / 1.099) ** (1 / 0.45))
_ROWS_AT_ONCE = 64


def has_rare_matrix(frame: av.VideoFrame) -> bool:
    is_rare = frame.colorspace in (*_TO_PLANES, *_CONSTANT_LUMINANCE, _FROM_PRIMARIES)
    return is_rare and not frame.format.is_rgb and len(frame.format.components) >= 3


def to_rgb(planes: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """From a frame's uint16 planes of limited range, `(height, width, 3)`, to uint16 RGB."""
    picture = np.empty(planes.shape, "uint16")
    for top in range(0, len(planes), _ROWS_AT_ONCE):
        values = (planes[top : top + _ROWS_AT_ONCE] / 256 - (16, 128, 128)) / (219, 224, 224)
        rgb = _by_luminance(values, frame) if frame.colorspace in _CONSTANT_LUMINANCE else _by_matrix(values, frame)
        picture[top : top + _ROWS_AT_ONCE] = 65535 * rgb.clip(0, 1) + 0.5
    return picture


def _by_matrix(values: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    signal = values @ np.linalg.inv(_matrix(frame)).T
    if frame.colorspace not in _RGB_TO_LMS:
        return signal
    return _signal(_light(signal, frame) @ np.linalg.inv(_RGB_TO_LMS[frame.colorspace]).T, frame)


def _matrix(frame: av.VideoFrame) -> np.ndarray:
    if frame.colorspace == _FROM_PRIMARIES:
        red, blue = _luma_weights(frame)
        luma = np.array([red, 1 - red - blue, blue])
        return np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    if frame.colorspace == _ICTCP and frame.color_trc == _HLG:
        return _HLG_TO_ICTCP
    return _TO_PLANES[frame.colorspace]


def _by_luminance(values: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """Here luma is made from light, so green can only be found in light."""
    luma = values[..., 0]

    def primary(chroma: np.ndarray, weight: float) -> np.ndarray:
        return luma + 2 * chroma * np.where(chroma < 0, _signal(1 - weight, frame), 1 - _signal(weight, frame))

    red_weight, blue_weight = _luma_weights(frame)
    red = primary(values[..., 2], red_weight)
    blue = primary(values[..., 1], blue_weight)
    rest = _light(luma, frame) - red_weight * _light(red, frame) - blue_weight * _light(blue, frame)
    return np.dstack([red, _signal(rest / (1 - red_weight - blue_weight), frame), blue])


def _luma_weights(frame: av.VideoFrame) -> tuple[float, float]:
    primaries = _BT2020 if frame.colorspace == _BT2020_CONSTANT else frame.color_primaries
    return _LUMA_WEIGHTS.get(primaries, _LUMA_WEIGHTS[_BT709])


def _light(signal: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    levels = _levels(frame)
    return levels[np.rint(65535 * signal.clip(0, 1)).astype(int)] / levels[-1]


def _signal(light: np.ndarray | float, frame: av.VideoFrame) -> np.ndarray:
    levels = _levels(frame)
    return np.interp(light * levels[-1], levels, _SIGNALS)


def _levels(frame: av.VideoFrame) -> np.ndarray:
    return light_levels(frame.color_trc) if is_hdr(frame) else _BT709_LIGHT
