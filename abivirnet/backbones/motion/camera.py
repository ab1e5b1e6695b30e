"""Optical flow with the camera's own motion removed, after Wang and Schmid (2013)."""

import cv2
import numpy as np

_ORB_POINTS = 200
_CORNERS = 600
_FEWEST_INLIERS = 25
_PIXELS_OFF = 1.0
_STEADY = 0.2  # pixels: aligning frames that differ by less would only add noise
_RIM = 8  # pixels from the edge in which Farneback's method finds motion even in a still picture
_REGION = 40  # pixels on a side
_LEAST_COVERED = 0.3  # the inliers must reach this share of the frame's regions


def object_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`(height, width, 2)` pixels rightwards and downwards, between two grey frames once they are aligned."""
    if np.array_equal(first, second):
        return np.zeros((*first.shape, 2), "float32")
    homography = _camera_motion(first, second)
    if homography is not None and _greatest_shift(homography, first.shape) > _STEADY:
        # What has left the picture is filled from the first frame, and so counts as still.
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        second = cv2.warpPerspective(second, homography, first.shape[::-1], first.copy(), flags, cv2.BORDER_TRANSPARENT)
    inner = _dense_flow(first, second)[_RIM:-_RIM, _RIM:-_RIM]
    return cv2.copyMakeBorder(inner, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_REPLICATE)


def _greatest_shift(homography: np.ndarray, shape: tuple[int, ...]) -> float:
    corners = np.array([[(0, 0), (1, 0), (0, 1), (1, 1)]], "float32") * shape[::-1]
    return float(np.abs(cv2.perspectiveTransform(corners, homography) - corners).max())


def _dense_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    flow = np.empty((*first.shape, 2), "float32")
    return cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 2, 11, 2, 5, 1.1, 0)


def _camera_motion(first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    """None where the points that agree cover too little of the picture to be its background."""
    pairs = np.concatenate([_matched_points(first, second), _flowed_points(first, second)])
    if len(pairs) < _FEWEST_INLIERS:
        return None
    homography, is_inlier = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, _PIXELS_OFF, maxIters=200)
    if homography is None:
        return None
    regions = np.unique(pairs[is_inlier[:, 0] > 0, 0] // _REGION, axis=0)
    is_background = is_inlier.sum() >= _FEWEST_INLIERS and len(regions) * _REGION**2 >= _LEAST_COVERED * first.size
    return homography if is_background else None


def _matched_points(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`(points, 2 frames, x and y)`. ORB stands in for SURF, which OpenCV's packages lack."""
    finder = cv2.ORB.create(_ORB_POINTS, nlevels=1)
    (before, looks_before), (after, looks_after) = (finder.detectAndCompute(frame, None) for frame in (first, second))
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, True).match(looks_before, looks_after) if before and after else ()
    return np.array([(before[one.queryIdx].pt, after[one.trainIdx].pt) for one in matches], "float32").reshape(-1, 2, 2)


def _flowed_points(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The dense flow at well-spread corners, found at half size."""
    first, second = (cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for frame in (first, second))
    corners = cv2.goodFeaturesToTrack(first, _CORNERS, 0.001, 4)
    if corners is None:
        return np.empty((0, 2, 2), "float32")
    starts = corners.reshape(-1, 2)
    moves = _dense_flow(first, second)[starts[:, 1].astype(int), starts[:, 0].astype(int)]
    return 2 * np.stack([starts, starts + moves], axis=1) + 0.5
