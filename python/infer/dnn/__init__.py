"""OpenCV 4's Caffe importer, which OpenCV 5 lacks, with OpenCV's names and conventions.

`blobFromImage` and the rest of `cv2.dnn` stay OpenCV's. `import infer.compat` puts what is here
back into OpenCV 5.
"""

from infer.dnn._custom import registerLayer, unregisterLayer
from infer.dnn._model import ClassificationModel, DetectionModel, Model, SegmentationModel
from infer.dnn._net import Layer, Net
from infer.dnn._reading import readNet, readNetFromCaffe

__all__ = [
    "ClassificationModel",
    "DetectionModel",
    "Layer",
    "Model",
    "Net",
    "SegmentationModel",
    "readNet",
    "readNetFromCaffe",
    "registerLayer",
    "unregisterLayer",
]
