"""The files that the manual's examples assume.

deploy.prototxt and weights.caffemodel are models/fashion. The other models are tiny stand-ins with
seeded weights, which have the kind of output that their namesakes have.
"""

import shutil
from pathlib import Path

import cv2
import numpy as np

import infer
from conftest import BUILD, FASHION, ROOT, conv, layer, noise, photo, source


def head(top: str, outputs: int, stride: int) -> str:
    fields = f"num_output: {outputs} kernel_size: 1 stride: {stride}"
    return layer("Convolution", "data", top, f"convolution_param {{ {fields} }}")


def classifier() -> str:
    text = source("data", 1, 3, 224, 224) + head("maps", 2, 32)
    text += layer("InnerProduct", "maps", "fc7", "inner_product_param { num_output: 10 }")
    return text + layer("Softmax", "fc7", "prob")


def ultraface() -> str:
    text = source("data", 1, 3, 64, 64)
    priors = {8: 3, 16: 2, 32: 2, 64: 3}
    for name, width in ("boxes", 4), ("logits", 2):
        for stride, count in priors.items():
            top = f"{name}{stride}"
            text += head(top, width * count, stride)
            text += layer("Permute", top, f"{top}p", "permute_param { order: [0, 2, 3, 1] }")
            shape = f"reshape_param {{ shape {{ dim: [0, -1, {width}] }} }}"
            text += layer("Reshape", f"{top}p", f"{top}r", shape)
        text += layer("Concat", " ".join(f"{name}{stride}r" for stride in priors), name)
    return text + layer("Softmax", "logits", "scores", "softmax_param { axis: 2 }")


def retinaface() -> str:
    text = source("data", 1, 3, 64, 64)
    for s in 8, 16, 32:
        text += head(f"logits{s}", 4, s) + layer("Sigmoid", f"logits{s}", f"scores{s}")
        text += head(f"boxes{s}", 8, s) + head(f"landmarks{s}", 20, s)
    return text


def picture_to_picture(inputs: int, outputs: int, top: str = "result") -> str:
    return source("data", 1, inputs, 32, 32) + conv("data", top, outputs)


STAND_INS = {
    "googlenet": classifier(),
    "vgg16": classifier(),
    "ultraface": ultraface(),
    "retinaface": retinaface(),
    "lanes": picture_to_picture(3, 2),
    "waifu2x": picture_to_picture(3, 3),
    "vdsr": picture_to_picture(1, 1),
    "hed": picture_to_picture(3, 1, "sigmoid-fuse"),
}


def write_models(folder: Path) -> None:
    shutil.copytree(FASHION, folder, dirs_exist_ok=True)
    shutil.copytree(FASHION, folder / "models/fashion")
    shutil.copy(FASHION / "labels.txt", folder / "synset_words.txt")
    for name, text in STAND_INS.items():
        model = folder / name / "deploy.prototxt"
        model.parent.mkdir()
        model.write_text(text)
        net = infer.Net(model)
        for seed, weight in enumerate(w for each in net.layers for w in each.weights):
            weight.data[...] = noise(*weight.shape, seed=seed) / 100
        net.save(model.with_name("net.caffemodel"))


def write_inputs(folder: Path) -> None:
    for name in "cat.jpg", "group.jpg", "road.jpg", "small.png":
        assert cv2.imwrite(str(folder / name), photo(48, 64))
    shutil.copytree(FASHION / "pictures", folder / "photos")
    video = cv2.VideoWriter(str(folder / "party.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 5, (64, 48))
    for seed in range(2):
        video.write(photo(48, 64, seed))
    video.release()
    np.save(folder / "x.npy", noise(1, 1, 28, 28))


def write_build(folder: Path) -> None:
    """The programs, and a pkg-config file that finds the library without installing it."""
    build = BUILD.resolve()
    folder.mkdir()
    (folder / "bin").symlink_to(build / "bin")
    (folder / "infer.pc").write_text(
        "Name: infer\nDescription: The build folder\nVersion: 0\n"
        f"Cflags: -I{ROOT}/include -I{build}/include\n"
        f"Libs: -L{build}/lib -Wl,-rpath,{build}/lib -linfer\n"
    )


def write_folder(folder: Path) -> None:
    write_models(folder)
    write_inputs(folder)
    write_build(folder / "build")
    (folder / "yolo").mkdir()
