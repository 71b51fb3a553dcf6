"""Each detector's decoding in NumPy, from its published description and not from the engine's code.

A result has a row for each box: its class, its score, two corners in the input's pixels, and any
landmarks.
"""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x.astype(np.float64)))


def corners(centres, sizes):
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def rows_of(scores, boxes, threshold, first_class=0):
    """`scores` is boxes x classes."""
    index, label = np.nonzero(scores >= threshold)
    return np.column_stack([label + first_class, scores[index, label], boxes[index]])


def suppressed(rows, limit):
    def overlap(a, b):
        shared = np.prod((np.minimum(a[4:6], b[4:6]) - np.maximum(a[2:4], b[2:4])).clip(0))
        return shared / (np.prod(a[4:6] - a[2:4]) + np.prod(b[4:6] - b[2:4]) - shared)

    kept = []
    for row in rows[np.argsort(-rows[:, 1], kind="stable")]:
        if all(other[0] != row[0] or overlap(row, other) <= limit for other in kept):
            kept.append(row)
    return np.array(kept).reshape(-1, rows.shape[1])


def cells(height, width):
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)


def yolo(maps, anchors, size, threshold, version=3, scale_x_y=1.0):
    """`maps` run from the finest to the coarsest, and `size` is the input's width and height."""
    found = []
    for each, own in zip(maps, np.reshape(anchors, (len(maps), -1, 1, 1, 2)), strict=True):
        height, width = each.shape[-2:]
        t = each.reshape(len(own), -1, height, width).transpose(0, 2, 3, 1)
        step = np.divide(size, (width, height))
        within = sigmoid(t[..., :2]) * scale_x_y - (scale_x_y - 1) / 2
        sizes = np.exp(t[..., 2:4]) * own * (step if version == 2 else 1)
        classes = sigmoid(t[..., 5:])
        if version == 2:
            classes = np.exp(t[..., 5:]) / np.exp(t[..., 5:]).sum(axis=-1, keepdims=True)
        scores = (sigmoid(t[..., 4:5]) * classes).reshape(-1, classes.shape[-1])
        boxes = corners((cells(height, width) + within) * step, sizes).reshape(-1, 4)
        found.append(rows_of(scores, boxes, threshold))
    return np.vstack(found)


def with_priors(offsets, scores, levels, size, threshold):
    """UltraFace's, in parts of the input's size."""
    priors = np.array(
        [
            [(x + 0.5) * stride, (y + 0.5) * stride, side, side]
            for stride, sides in levels.items()
            for y in range(-(-size[1] // stride))
            for x in range(-(-size[0] // stride))
            for side in sides
        ]
    )
    priors = (priors / np.tile(size, 2)).clip(0, 1)
    centres = priors[:, :2] + offsets[:, :2] * 0.1 * priors[:, 2:]
    boxes = corners(centres, priors[:, 2:] * np.exp(offsets[:, 2:] * 0.2)) * np.tile(size, 2)
    return rows_of(scores[:, 1:], boxes, threshold, first_class=1)


def retinaface(levels, threshold):
    """Each level is a stride, the anchors' sides, and maps of scores, offsets and landmarks.

    InsightFace counts in pixels' numbers: an anchor's centre is 7.5, which is 8 from the corner.
    """
    found = []
    for stride, sides, scores, offsets, points in levels:
        height, width = scores.shape[-2:]
        sides = np.reshape(sides, (-1, 1, 1, 1))
        centres = cells(height, width) * stride + 7.5 + 0.5
        d = offsets.reshape(-1, 4, height, width).transpose(0, 2, 3, 1)
        boxes = corners(centres + d[..., :2] * sides, sides * np.exp(d[..., 2:]))
        p = points.reshape(-1, 10, height, width).transpose(0, 2, 3, 1)
        both = np.concatenate([boxes, np.tile(centres, 5) + p * sides], axis=-1).reshape(-1, 14)
        faces = scores.reshape(2, -1, 1)[1]
        found.append(rows_of(faces, both, threshold, first_class=1))
    return np.vstack(found)


def faster_rcnn(regions, scores, offsets, factor, size, threshold):
    """In the pixels of the whole picture, whose `size` was resized by `factor`."""
    low, high = regions[:, 1:3] / factor, regions[:, 3:5] / factor
    sides = high - low + 1
    found = []
    for label in range(1, scores.shape[1]):
        d = offsets.reshape(len(regions), -1, 4)
        d = d[:, label if d.shape[1] == scores.shape[1] else 1]
        boxes = corners(low + sides / 2 + d[:, :2] * sides, sides * np.exp(d[:, 2:]))
        boxes = boxes.clip(0, np.tile(size, 2))
        found.append(rows_of(scores[:, label : label + 1], boxes, threshold, label))
    return np.vstack(found)


def listed(rows, size, threshold):
    """What a DetectionOutput layer gives."""
    rows = rows.reshape(-1, 7)[:, 1:] * [1, 1, *size, *size]
    return rows[rows[:, 1] >= threshold]


def assert_found(detections, rows, picture, scale=(1, 1), shift=(0, 0)):
    """A position in the picture is one in the input, less `shift`, times `scale`."""
    assert len(rows) > 0
    points = (rows[:, 2:].reshape(len(rows), -1, 2) - shift) * scale
    points[:, :2] = points[:, :2].clip(0, picture.shape[1::-1])
    expected = np.column_stack([rows[:, :2], points.reshape(len(rows), -1)])
    got = np.array([[d.index, d.score, *d.box, *np.ravel(d.landmarks)] for d in detections])
    assert got.shape == expected.shape
    assert np.all(np.diff(got[:, 1]) <= 0)
    distances = np.abs(got[:, None] - expected[None])
    alike = (distances[..., :2].max(axis=2) < 1e-5) & (distances[..., 2:].max(axis=2) < 1e-2)
    assert alike.any(axis=0).all()
    assert alike.any(axis=1).all()
