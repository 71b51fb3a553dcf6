"""Classifies pictures, or finds objects in them, with Ray Data. It needs `libinfer[ray]`.

model = ray.put(Model("deploy.prototxt", "weights.caffemodel"))
pictures = ray.data.read_binary_files(folder, include_paths=True)
rows = pictures.map_batches(Predictor, fn_constructor_args=[model], batch_size=64, num_cpus=1)
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import ray

import infer
from infer import _core
from infer._files import File
from infer._pictures import Fitted

__all__ = ["Model", "Predictor"]

_COLUMNS = {
    "index": pa.field("indices", pa.list_(pa.int32())),
    "label": pa.field("labels", pa.list_(pa.string())),
    "score": pa.field("scores", pa.list_(pa.float32())),
    "box": pa.field("boxes", pa.list_(pa.list_(pa.float32()))),
    "landmarks": pa.field("landmarks", pa.list_(pa.list_(pa.list_(pa.float32())))),
}
"""By the field of a Prediction or a Detection that each holds."""


class Model:
    """A model's files and settings, read and checked on the driver.

    It holds their contents, so the workers need no access to the files. The arguments are those of
    `infer.Classifier`, or with `detect` those of `infer.Detector`.
    """

    def __init__(
        self,
        model: File,
        weights: File,
        *,
        detect: bool = False,
        preset: File | None = None,
        sidecars: bool = True,
        **options: Any,
    ) -> None:
        if chosen_by_ray := {"device", "threads", "calibration"} & set(options):
            raise TypeError(f"a Model takes no {min(chosen_by_ray)}")
        self._kind: type[infer.Classifier | infer.Detector]
        self._kind = infer.Detector if detect else infer.Classifier
        runner = self._kind(
            model, weights, preset=preset, sidecars=sidecars, device="cpu", threads=1, **options
        )
        recipe = runner._recipe
        if recipe.has_mean_picture:
            raise infer.Error(f"{model} subtracts a mean picture; give a deploy prototxt")
        runner.net.prepare()  # Any fault in the weights shows here.

        self._prototxt, self._caffemodel = _core.read_file(model), _core.read_file(weights)
        self._settings = _core.Settings.text(model if sidecars else None, os.fspath(preset or ""))
        from_files = {"mean": recipe.mean, "resize": recipe.resize, "labels": runner.labels}
        self._options = options | from_files

    def _load(self, device: str, threads: int) -> infer.Classifier | infer.Detector:
        runner: infer.Classifier | infer.Detector = object.__new__(self._kind)
        options = self._options | {"device": device, "threads": threads}
        runner._open(
            self._prototxt, self._caffemodel, _core.Settings.parse(self._settings), options
        )
        return runner


class Predictor:
    """For `map_batches`, which makes one in each actor.

    It runs on the GPU if Ray gave the actor one, or else on as many threads as it was given CPUs.

    The column of encoded pictures is replaced by `indices`, `labels` and `scores`, best first, for
    a detector also by `boxes` and `landmarks`, and by `error`. For a picture that cannot be read,
    that says why and the others are null. `top` is the number of a classifier's classes to keep.
    """

    net: infer.Net

    def __init__(
        self, model: "Model | ray.ObjectRef[Model]", top: int = 5, column: str = "bytes"
    ) -> None:
        if top < 1:
            raise ValueError(f"top is {top}; give 1 or more")
        self._top = top
        self._column = column
        context: Any = ray.get_runtime_context() if ray.is_initialized() else None
        given = context.get_assigned_resources() if context and context.get_actor_id() else {}
        loaded: Model = model if isinstance(model, Model) else ray.get(model)
        self._runner = loaded._load(
            device="gpu:0" if given.get("GPU") else "cpu",  # Ray hides the other GPUs.
            threads=max(1, int(given.get("CPU", 1))),
        )
        self.net = self._runner.net
        result = infer.Detection if isinstance(self._runner, infer.Detector) else infer.Prediction
        self._fields = {name: field for name, field in _COLUMNS.items() if name in result._fields}

    def __call__(self, batch: Mapping[str, Any]) -> Any:
        rows: list[dict[str, Any]] = []
        fitted: dict[int, Fitted] = {}
        for number, contents in enumerate(batch[self._column]):
            try:
                fitted[number] = self._runner._fit(bytes(contents or b""))
                rows.append({})
            except infer.Error as error:
                rows.append({"error": str(error)})
        for number, row in zip(fitted, self._rows(list(fitted.values())), strict=True):
            rows[number] = row

        schema = pa.schema([*self._fields.values(), pa.field("error", pa.string())])
        results = pa.Table.from_pylist(rows, schema)
        others = {name: list(values) for name, values in batch.items() if name != self._column}
        return pa.table(others | dict(zip(results.column_names, results.columns, strict=True)))

    def _rows(self, fitted: Sequence[Fitted]) -> list[dict[str, Any]]:
        runner = self._runner
        results: Sequence[Sequence[object]]
        try:
            if isinstance(runner, infer.Detector):
                results = runner._run(fitted)
            else:
                results = runner._run(fitted, self._top)
        except _core.PictureSizeError as error:
            if len(fitted) == 1:
                return [{"error": str(error)}]
            return [self._rows([each])[0] for each in fitted]
        return [
            {
                field.name: [getattr(one, name) for one in found]
                for name, field in self._fields.items()
            }
            for found in results
        ]
