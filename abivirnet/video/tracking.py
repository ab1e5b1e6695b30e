"""What moved between two small grey frames: every pixel, and the background as a whole."""

from typing import NamedTuple

import cv2
import numpy as np

_SIDE = 256  # pixels on the longer side
_SHORTEST = 32  # pixels, which OpenCV's dense flow needs on each side
_BAR_RANGE = 12  # of 255
_BAR_EDGE = 2  # pixels beside a bar, which resizing and compression smear
_LEAST_ALIKE = 0.7  # the correlation of two frames of one shot, once the flow has aligned them
_LEAST_SHARED = 0.3  # of the first frame that is still in the second
_JITTER = 0.25  # pixels of flow that noise alone makes

_CORNERS = 250
_FEWEST_POINTS = 12
_APART = 10  # pixels between corners
_FAINTEST = 0.0002  # of the sharpest corner
_FAINT = 7e-5  # a corner's lesser eigenvalue
_ROUND_TRIP = 0.7  # pixels by which a point may miss its start, followed there and back
_PIXELS_OFF = 0.4
_SHARE_OFF = 0.06  # of the motion, since a lens does not move all of the picture alike
_GRID = 6  # cells on a side
_FEWEST_CELLS = 6  # of the 20 on the rim
_LEAD = 1.25  # how many times as many of them the background holds as anything else does


class Background(NamedTuple):
    """How it moved, in pixels. The last two are measured at the middle of the shorter edges."""

    right: float
    down: float
    outwards: float
    around: float


def small_grey(picture: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY)
    height, width = (max(1, round(side * _SIDE / max(grey.shape))) for side in grey.shape)
    method = cv2.INTER_AREA if max(grey.shape) > _SIDE else cv2.INTER_CUBIC
    return cv2.resize(grey, (width, height), interpolation=method)


def without_bars(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Less the edges that are of one colour in both frames. None if too little is left."""
    if first.shape != second.shape:  # a stream may turn midway
        return None
    both = np.stack([first, second])
    rows = _inside(np.ptp(both, axis=(0, 2)) > _BAR_RANGE)
    columns = _inside(np.ptp(both, axis=(0, 1)) > _BAR_RANGE)
    first, second = np.ascontiguousarray(both[:, rows, columns])
    return (first, second) if min(first.shape) >= _SHORTEST else None


def _inside(varies: np.ndarray) -> slice:
    lines = np.flatnonzero(varies)
    return slice(lines[0] + _BAR_EDGE, max(0, lines[-1] + 1 - _BAR_EDGE)) if len(lines) else slice(0)


def dense_flow(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, bool]:
    """`(height, width, 2)` pixels rightwards and downwards, and whether that aligns the frames. At a cut it cannot."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow = finder.calc(first, second, np.zeros((*first.shape, 2), "float32"))
    if _aligns(first, second, flow):
        return flow, True
    # A fast pan over fine texture is lost without a first guess.
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(first.astype("float32"), second.astype("float32"), window)
    flow = finder.calc(first, second, np.full(flow.shape, shift, "float32"))
    return flow, _aligns(first, second, flow)


def _aligns(first: np.ndarray, second: np.ndarray, flow: np.ndarray) -> bool:
    rows, columns = np.indices(first.shape, "float32")
    places = columns + flow[..., 0], rows + flow[..., 1]
    aligned = cv2.remap(second.astype("float32"), *places, cv2.INTER_LINEAR, borderValue=np.nan)
    is_in_both = np.isfinite(aligned)
    if is_in_both.mean() < _LEAST_SHARED:
        return False
    with np.errstate(invalid="ignore"):  # what they share may be plain
        return bool(np.corrcoef(first[is_in_both], aligned[is_in_both])[0, 1] >= _LEAST_ALIKE)


def mean_length(flow: np.ndarray) -> float:
    lengths = np.hypot(flow[..., 0], flow[..., 1])
    return float(np.where(lengths > _JITTER, lengths, 0).mean())


def background_motion(first: np.ndarray, second: np.ndarray, flow: np.ndarray) -> Background | None:
    """Of the two commonest motions, the one that clearly holds the picture's rim.

    A subject may have more points than its background, and so may subtitles, but neither surrounds the picture.
    """
    starts, ends = _tracks(first, second, flow)
    candidates = []
    for _ in range(2):
        if len(starts) < _FEWEST_POINTS:
            break
        tolerance = _PIXELS_OFF + _SHARE_OFF * float(np.median(np.linalg.norm(ends - starts, axis=1)))
        matrix, _ = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=tolerance, maxIters=300)
        if matrix is None:
            break
        errors = np.linalg.norm(starts @ matrix[:, :2].T + matrix[:, 2] - ends, axis=1)
        candidates.append((_rim_cells(starts[errors <= tolerance], first.shape), matrix))
        is_other = errors > 2 * tolerance  # near misses are no second motion
        starts, ends = starts[is_other], ends[is_other]
    if not candidates:
        return None
    (cells, matrix), *rivals = sorted(candidates, key=lambda candidate: -candidate[0])
    if cells < _FEWEST_CELLS or any(cells < _LEAD * other for other, _ in rivals):
        return None
    centre = np.array(first.shape[::-1]) / 2
    right, down = matrix @ (*centre, 1) - centre
    return Background(right, down, (matrix[0, 0] - 1) * centre.max(), matrix[1, 0] * centre.max())


def _tracks(first: np.ndarray, second: np.ndarray, flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where corners are in each frame, as `(points, x and y)`. Faint ones count too, so that they spread."""
    corners = cv2.goodFeaturesToTrack(first, _CORNERS, _FAINTEST, _APART)
    if corners is None:
        return np.empty((0, 2)), np.empty((0, 2))
    starts = corners.reshape(-1, 2)
    columns, rows = starts.astype(int).T
    ends, is_found = _followed(first, second, starts, flow[rows, columns])
    returns, is_found_again = _followed(second, first, ends, -flow[rows, columns])
    is_sure = is_found & is_found_again & (np.linalg.norm(returns - starts, axis=1) < _ROUND_TRIP)
    # Encoders freeze the grain of a plain wall, whatever the camera does.
    is_faint = cv2.cornerMinEigenVal(first, 5)[rows, columns] < _FAINT
    is_frozen = is_faint & (np.linalg.norm(ends - starts, axis=1) < _PIXELS_OFF)
    is_kept = is_sure & ~is_frozen
    return starts[is_kept], ends[is_kept]


def _followed(
    first: np.ndarray, second: np.ndarray, points: np.ndarray, guesses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Refines guesses at how the points moved. Returns where they went, and which were found."""
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, points + guesses, winSize=(11, 11), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return moved, status.ravel() > 0


def _rim_cells(points: np.ndarray, shape: tuple[int, ...]) -> int:
    """How many of a grid's outer cells hold a point."""
    cells = np.unique((points / shape[::-1] * _GRID).astype(int), axis=0)
    return int(np.isin(cells, (0, _GRID - 1)).any(axis=1).sum())
