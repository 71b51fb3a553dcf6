"""Classifies pictures with Ray Data. It needs `libinfer[ray]`.

model = ray.put(Model("deploy.prototxt", "weights.caffemodel"))
pictures = ray.data.read_binary_files(folder, include_paths=True)
rows = pictures.map_batches(Predictor, fn_constructor_args=[model], num_cpus=1)
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import ray

import infer
from infer import _core, _pictures
from infer._files import File

__all__ = ["Model", "Predictor"]

_RESULTS = pa.schema(
    {
        "indices": pa.list_(pa.int32()),
        "labels": pa.list_(pa.string()),
        "scores": pa.list_(pa.float32()),
        "error": pa.string(),
    }
)


class Model:
    """A classifier's files and settings, read and checked on the driver.

    It holds their contents, so the workers need no access to the files. The arguments are the flags
    of the `classify` program, and the files beside the prototxt are picked up as that does.
    """

    def __init__(
        self,
        model: File,
        weights: File,
        *,
        labels: File | None = None,
        encoding: str | None = None,
        mean: File | float | Sequence[float] | None = None,
        scale: float | Sequence[float] | None = None,
        rgb: bool | None = None,
        resize: int | Sequence[int] | None = None,
        blob: str | None = None,
        sidecars: bool = True,
    ) -> None:
        def listed(values: Any) -> Any:
            is_numbers = values is not None and not isinstance(values, str | os.PathLike)
            return np.ravel(values).tolist() if is_numbers else values

        net = infer.Net(model, weights, device="cpu", threads=1)
        self._prototxt, self._caffemodel = _core.read_file(model), _core.read_file(weights)
        shape = _picture_shape(net, model)
        self._recipe, labels_beside = _core.make_recipe(
            net._engine,
            model if sidecars else None,
            listed(mean),
            listed(scale),
            None if rgb is None else bool(rgb),
            listed(resize),
        )
        names = [blob] if blob else net.outputs
        if len(names) != 1 or names[0] not in net.blobs:
            raise infer.Error(f"{model} has the outputs {list(net.outputs)}; name a blob to read")
        self._blob = names[0]
        net.forward(np.zeros((1, *shape)))  # Any fault in the weights shows here.

        classes = net.blobs[self._blob].data.size
        if classes not in (1, *(shape := net.blobs[self._blob].shape)):
            raise infer.Error(f'"{self._blob}" has the shape {shape}, not a score for each class')
        labels = labels or labels_beside
        numbers = list(map(str, range(classes)))
        self._labels = infer.read_labels(labels, encoding) if labels else numbers
        if len(self._labels) != classes:
            raise infer.Error(f"{labels} has {len(self._labels)} labels for {classes} classes")


def _picture_shape(net: infer.Net, model: File) -> tuple[int, ...]:
    if len(net.inputs) != 1 or not any(layer.type == "Input" for layer in net.layers):
        raise infer.Error(f"{model} is not a deploy prototxt with one input")
    shape = net.blobs[net.inputs[0]].shape
    if len(shape) != 4 or shape[1] not in (1, 3):
        raise infer.Error(f"{model} takes {shape}, not pictures of 1 or 3 channels")
    return shape[1:]


class Predictor:
    """For `map_batches`, which makes one in each actor.

    It runs on the GPU if Ray gave the actor one, or else on as many threads as it was given CPUs.
    Pictures run one at a time, so a result does not depend on how Ray cut the batches.

    The column of encoded pictures is replaced by `indices`, `labels` and `scores`, best first, and
    `error`. For a picture that cannot be read, the first three are null and the last says why.
    """

    net: infer.Net

    def __init__(
        self, model: "Model | ray.ObjectRef[Model]", top: int = 5, column: str = "bytes"
    ) -> None:
        if top < 1:
            raise ValueError(f"top is {top}; give 1 or more")
        self._model: Model = model if isinstance(model, Model) else ray.get(model)
        self._top = top
        self._column = column
        context: Any = ray.get_runtime_context() if ray.is_initialized() else None
        given = context.get_assigned_resources() if context and context.get_actor_id() else {}
        self.net = infer.Net(
            self._model._prototxt,
            self._model._caffemodel,
            device="gpu:0" if given.get("GPU") else "cpu",  # Ray hides the other GPUs.
            threads=max(1, int(given.get("CPU", 1))),
        )

    def __call__(self, batch: Mapping[str, Any]) -> Any:
        rows = [self._classify(contents) for contents in batch[self._column]]
        results = pa.Table.from_pylist(rows, _RESULTS)
        others = {name: list(values) for name, values in batch.items() if name != self._column}
        return pa.table(others | dict(zip(results.column_names, results.columns, strict=True)))

    def _classify(self, contents: bytes | None) -> dict[str, Any]:
        model = self._model
        try:
            pixels = _pictures.fit(_pictures.decode(bytes(contents or b"")), model._recipe)
        except infer.Error as error:
            return {"error": str(error)}
        with self.net._host:
            model._recipe.write(pixels, self.net._engine)
        self.net.forward(copy=False)
        scores = self.net.blobs[model._blob].data.ravel()
        best = np.argsort(-scores, kind="stable")[: self._top]
        return {"indices": best, "labels": [model._labels[i] for i in best], "scores": scores[best]}
