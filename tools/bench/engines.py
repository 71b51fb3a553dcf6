"""How each peer is loaded and called: in true fp32, and otherwise with its own defaults."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bench.job import Array, Job

if TYPE_CHECKING:
    from typing_extensions import Self

Forward = Callable[[], Sequence[Any]]
"""Returns each output as something that np.array takes, valid until the next call."""


class Peer(ABC):
    title: ClassVar[str]
    module: ClassVar[str]
    package: ClassVar[str]
    decides: ClassVar[bool] = True
    """Whether the targets are set against it."""
    clones_in_threads: ClassVar[bool] = False

    def __init__(self, library: Any, job: Job) -> None:
        self.library, self.job = library, job
        self.load()

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def bind(self, feed: dict[str, Array]) -> Forward:
        """Does beforehand whatever a caller in C++ would not have to do at each call."""

    def clone(self) -> Self:
        return copy.copy(self)


class OnnxRuntime(Peer):
    title, module, package = "ONNX Runtime", "onnxruntime", "onnxruntime"
    clones_in_threads = True

    def load(self) -> None:
        options = self.library.SessionOptions()
        options.intra_op_num_threads = self.job.threads
        self.session = self.library.InferenceSession(
            self.job.files[0], options, ["CPUExecutionProvider"]
        )

    def bind(self, feed: dict[str, Array]) -> Forward:
        return lambda: self.session.run(self.job.outputs, feed)


class OpenVino(Peer):
    title, module, package = "OpenVINO", "openvino", "openvino"
    clones_in_threads = True

    def load(self) -> None:
        clones = self.job.clones
        config = {
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": str(self.job.threads * clones),
            "PERFORMANCE_HINT": "THROUGHPUT" if clones > 1 else "LATENCY",
            "NUM_STREAMS": str(clones),
        }
        self.model = self.library.Core().compile_model(self.job.files[0], "CPU", config)
        self.request = self.model.create_infer_request()

    def bind(self, feed: dict[str, Array]) -> Forward:
        infer = self.request.infer
        ports = [self.model.output(name) for name in self.job.outputs]

        def forward() -> list[Any]:
            results = infer(feed, share_inputs=True, share_outputs=True)
            return [results[port] for port in ports]

        return forward

    def clone(self) -> Self:
        twin = super().clone()
        twin.request = self.model.create_infer_request()
        return twin


class OpenCv(Peer):
    title, module, package = "OpenCV", "cv2", "opencv-python-headless"

    def load(self) -> None:
        self.library.setNumThreads(self.job.threads)
        self.net = self.library.dnn.readNetFromCaffe(*self.job.files)

    def bind(self, feed: dict[str, Array]) -> Forward:
        def forward() -> Any:
            for name, array in feed.items():
                self.net.setInput(array, name)
            return self.net.forward(self.job.outputs)

        return forward


class Ncnn(Peer):
    title, module, package = "ncnn", "ncnn", "ncnn"
    decides = False

    def load(self) -> None:
        self.net = self.library.Net()
        options = self.net.opt
        options.num_threads = self.job.threads
        options.use_vulkan_compute = False
        for name in dir(options):
            if name.startswith(("use_fp16_", "use_bf16_")):
                setattr(options, name, False)
        if self.net.load_param(self.job.files[0]) or self.net.load_model(self.job.files[1]):
            raise SystemExit(1)  # ncnn has said why.

    def bind(self, feed: dict[str, Array]) -> Forward:
        # A clone has its channels aligned as ncnn's layers expect.
        pictures = [
            [(name, self.library.Mat(x).clone()) for name, x in zip(feed, arrays, strict=True)]
            for arrays in zip(*feed.values(), strict=True)
        ]

        def forward() -> Any:
            outputs: dict[str, list[Any]] = {name: [] for name in self.job.outputs}
            for picture in pictures:
                with self.net.create_extractor() as extractor:
                    for name, mat in picture:
                        extractor.input(name, mat)
                    for name, batch in outputs.items():
                        status, mat = extractor.extract(name)
                        if status:
                            raise RuntimeError(f"extracting {name} gave status {status}")
                        batch.append(mat.numpy())
            return list(outputs.values())

        return forward


class Mnn(Peer):
    title, module, package = "MNN", "MNN", "MNN"
    decides = False

    def load(self) -> None:
        self.net = self.library.Interpreter(self.job.files[0])
        config = {"backend": "CPU", "precision": "high", "numThread": self.job.threads}
        self.session = self.net.createSession(config)
        self.inputs = [self.net.getSessionInput(self.session, name) for name in self.job.inputs]
        self.outputs = [self.net.getSessionOutput(self.session, name) for name in self.job.outputs]

    def tensor(self, array: Array) -> Any:
        mnn = self.library
        return mnn.Tensor(array.shape, mnn.Halide_Type_Float, array, mnn.Tensor_DimensionType_Caffe)

    def bind(self, feed: dict[str, Array]) -> Forward:
        sources = [self.tensor(array) for array in feed.values()]
        resizes = len(self.job.calls) > 1
        targets: list[Any] = []
        views: list[Array] = []

        def forward() -> Any:
            if resizes:
                for tensor, array in zip(self.inputs, feed.values(), strict=True):
                    self.net.resizeTensor(tensor, array.shape)
                self.net.resizeSession(self.session)
            for tensor, source in zip(self.inputs, sources, strict=True):
                tensor.copyFrom(source)
            self.net.runSession(self.session)
            if not targets:
                targets.extend(self.tensor(np.zeros(t.getShape(), "f")) for t in self.outputs)
                views.extend(target.getNumpyData() for target in targets)
            for tensor, target in zip(self.outputs, targets, strict=True):
                tensor.copyToHostTensor(target)
            return views

        return forward


PEERS: dict[str, type[Peer]] = {
    "onnxruntime": OnnxRuntime,
    "openvino": OpenVino,
    "opencv": OpenCv,
    "ncnn": Ncnn,
    "mnn": Mnn,
}
TITLES = {"infer": "infer"} | {name: peer.title for name, peer in PEERS.items()}
