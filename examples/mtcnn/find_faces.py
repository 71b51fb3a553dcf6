#!/usr/bin/env python3
"""Finds faces with MTCNN, a cascade of three networks. It needs `libinfer[pictures]`.

The first network proposes boxes at many scales. The other two see a crop of each box, and correct
or drop it. The last also gives the eyes, the nose and the mouth's corners.
"""

import argparse
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

import infer

Array: TypeAlias = NDArray[Any]

WINDOW, STRIDE = 12, 2  # Of the first network.
PYRAMID_STEP = 0.709
THRESHOLDS = 0.6, 0.7, 0.7


def run(net: infer.Net, pictures: Sequence[Array]) -> dict[str, Array]:
    """The networks were trained in MATLAB, and so take RGB with rows and columns swapped."""
    return net.forward((np.stack(pictures)[..., ::-1].transpose(0, 3, 2, 1) - 127.5) / 128)


def suppress(boxes: Array, scores: Array, limit: float, of_smaller: bool = False) -> list[int]:
    """The indices of the boxes that no better one overlaps by more than `limit`, best first."""
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    kept = []
    waiting = np.argsort(-scores, kind="stable")
    while len(waiting):
        best, others = waiting[0], waiting[1:]
        kept.append(int(best))
        ends = np.minimum(boxes[best, 2:], boxes[others, 2:])
        shared = (ends - np.maximum(boxes[best, :2], boxes[others, :2])).clip(0).prod(axis=1)
        union = areas[best] + areas[others] - shared
        whole = np.minimum(areas[best], areas[others]) if of_smaller else union
        waiting = others[shared <= limit * whole]
    return kept


def corrected(boxes: Array, offsets: Array) -> Array:
    """The offsets move each edge by a part of the box's width or height."""
    return np.asarray(boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2], 2))


def squared(boxes: Array) -> Array:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True).clip(2) / 2
    return np.round(np.hstack([centres - halves, centres + halves]))


def crops(picture: Array, boxes: Array, side: int) -> list[Array]:
    """What lies beyond the picture is black."""
    found = []
    for left, top, right, bottom in boxes.astype(int):
        shift = np.array([[1, 0, -left], [0, 1, -top]], np.float32)
        crop = cv2.warpAffine(picture, shift, (right - left, bottom - top))
        found.append(cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA))
    return found


def propose(net: infer.Net, picture: Array, smallest_face: int) -> Array:
    height, width = picture.shape[:2]
    found = [np.empty((0, 9))]  # A box, its score, and its offsets.
    scale = WINDOW / smallest_face
    while min(height, width) * scale >= WINDOW:
        size = math.ceil(width * scale), math.ceil(height * scale)
        outputs = run(net, [cv2.resize(picture, size, interpolation=cv2.INTER_AREA)])
        x, y = np.nonzero(outputs["prob1"][0, 1] >= THRESHOLDS[0])
        corners = STRIDE * np.column_stack([x, y])
        boxes, scores = np.hstack([corners, corners + WINDOW]) / scale, outputs["prob1"][0, 1, x, y]
        level = np.column_stack([boxes, scores, outputs["conv4-2"][0, :, x, y]])
        found.append(level[suppress(boxes, scores, 0.5)])
        scale *= PYRAMID_STEP
    rows = np.vstack(found)
    rows = rows[suppress(rows[:, :4], rows[:, 4], 0.7)]
    return squared(corrected(rows[:, :4], rows[:, 5:]))


def refine(net: infer.Net, picture: Array, boxes: Array) -> Array:
    outputs = run(net, crops(picture, boxes, 24))
    scores = outputs["prob1"][:, 1]
    kept = [i for i in suppress(boxes, scores, 0.7) if scores[i] >= THRESHOLDS[1]]
    return squared(corrected(boxes, outputs["conv5-2"])[kept])


def find_faces(
    nets: Sequence[infer.Net], picture: Array, smallest_face: int = 20
) -> list[infer.Detection]:
    boxes = propose(nets[0], picture, smallest_face)
    if not len(boxes) or not len(boxes := refine(nets[1], picture, boxes)):
        return []
    outputs = run(nets[2], crops(picture, boxes, 48))
    scores = outputs["prob1"][:, 1]
    parts = outputs["conv6-3"].reshape(-1, 2, 5).transpose(0, 2, 1)  # Five x, then five y.
    landmarks = boxes[:, None, :2] + parts * (boxes[:, None, 2:] - boxes[:, None, :2])
    boxes = corrected(boxes, outputs["conv6-2"])
    return [
        infer.Detection(
            1, float(scores[i]), "face", tuple(boxes[i]), tuple(map(tuple, landmarks[i]))
        )
        for i in suppress(boxes, scores, 0.7, of_smaller=True)
        if scores[i] >= THRESHOLDS[2]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=6, help="the prototxt and the weights of det1, det2, det3")
    parser.add_argument("picture")
    parser.add_argument("--draw", metavar="FILE", help="write the picture with the faces marked")
    flags = parser.parse_args()
    if (picture := cv2.imread(flags.picture)) is None:
        parser.exit(1, f"{flags.picture}: not a picture that OpenCV can read\n")
    try:
        nets = [infer.Net(*flags.files[i : i + 2]) for i in (0, 2, 4)]
    except infer.Error as error:
        parser.exit(1, f"{error}\n")

    for face in find_faces(nets, picture):
        left, top, right, bottom = map(round, face.box)
        print(f'{face.score:.4f} - "face" {left} {top} {right} {bottom}')
        cv2.rectangle(picture, (left, top), (right, bottom), (80, 230, 80), 2)
        for x, y in face.landmarks:
            cv2.circle(picture, (round(x), round(y)), 2, (80, 230, 80), cv2.FILLED)
    if flags.draw and not cv2.imwrite(flags.draw, picture):
        parser.exit(1, f"{flags.draw}: cannot write\n")


if __name__ == "__main__":
    main()
