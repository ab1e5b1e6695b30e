"""Each frame is made by the forward equations of ITU-T H.273, and must give back its RGB."""

import numpy as np
import pytest

from abivirnet.video import read_frames
from tests.support import shots_of, write_planes

BT709 = (0.2126, 0.0722)
BT2020 = (0.2627, 0.0593)


def signal(light):
    return np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099)


def plain(weights):
    def planes(light):
        red, green, blue = signal(light)
        luma = weights[0] * red + (1 - sum(weights)) * green + weights[1] * blue
        return luma, (blue - luma) / (2 - 2 * weights[1]), (red - luma) / (2 - 2 * weights[0])

    return planes


def constant_luminance(light):
    """With the divisors that BT.2020 prints."""
    luma = signal(light @ [0.2627, 0.678, 0.0593])
    red, _, blue = signal(light) - luma
    return luma, blue / (1.9404 if blue < 0 else 1.5816), red / (1.7184 if red < 0 else 0.9936)


def ycgco(light):
    red, green, blue = signal(light)
    return green / 2 + (red + blue) / 4, green / 2 - (red + blue) / 4, (red - blue) / 2


def st2085(light):
    red, green, blue = signal(light)
    return green, (0.986566 * blue - green) / 2, (red - 0.991902 * green) / 2


def ictcp(light):
    cones = signal(np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) @ light / 4096)
    return np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) @ cones / 4096


def ipt(light):
    cones = signal(np.array([[1747, 2169, 180], [673, 3029, 394], [50, 207, 3839]]) @ light / 4096)
    return np.array([[1638, 1638, 820], [18248, -19870, 1622], [3300, 1463, -4763]]) @ cones / 4096


@pytest.mark.parametrize(
    ("matrix", "primaries", "planes"),
    [
        (8, 1, ycgco),
        (10, 9, constant_luminance),
        (11, 9, st2085),
        (12, 1, plain(BT709)),
        (12, 9, plain(BT2020)),
        (13, 9, constant_luminance),
        (14, 9, ictcp),
        (15, 9, ipt),
        (3, 2, plain((0.299, 0.114))),  # reserved, so as good as untagged
    ],
)
def test_a_matrix_gives_the_colours_that_it_was_made_from(matrix, primaries, planes):
    for light in np.array([[0.6, 0.08, 0.05], [0.07, 0.5, 0.12], [0.1, 0.2, 0.8]]):
        if planes in (ictcp, ipt):  # whose chroma holds only paler colours, outside HDR
            light = 0.3 + light / 4
        luma, first, second = planes(light)
        values = 64 + 876 * luma, 512 + 896 * first, 512 + 896 * second
        path = write_planes("v.mkv", values, colorspace=matrix, color_primaries=primaries)
        np.testing.assert_allclose(read_frames(path, 1)[0, 8, 8], 255 * signal(light), atol=2)
    assert [shot.blank for shot in shots_of(path)] == [True]
