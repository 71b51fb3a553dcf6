import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pyarrow.parquet
import pytest
import ray

import infer
from conftest import BUILD, FASHION, ROOT, conv, layer, source
from infer.ray import Model, Predictor
from manual import blocks_of

MODEL = FASHION / "deploy.prototxt", FASHION / "weights.caffemodel"


@pytest.fixture(scope="module", autouse=True)
def _loopback_only(tmp_path_factory):
    """Keeps Ray on this machine. Without this file, it would ask the clouds' metadata hosts."""
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False)
        patch.delenv("RAY_ADDRESS", raising=False)
        yield


@pytest.fixture(scope="module")
def cluster():
    context = ray.init(
        "local", num_cpus=4, num_gpus=1, include_dashboard=False, object_store_memory=2**28
    )
    yield context.address_info["gcs_address"]
    ray.shutdown()


@pytest.fixture
def pictures(tmp_path):
    folder = tmp_path / "pictures"
    shutil.copytree(FASHION / "pictures", folder)
    rng = np.random.default_rng(0)
    for index, kind in enumerate(["png", "bmp", "tif"] * 5):
        depth = np.uint16 if index == 0 else np.uint8
        pixels = rng.integers(0, np.iinfo(depth).max, (30 + 3 * index, 70 - index, 3), depth)
        cv2.imwrite(str(folder / f"noise{index}.{kind}"), pixels)
    (folder / "cut.png").write_bytes((folder / "bag.png").read_bytes()[:-20])
    (folder / "text.jpg").write_text("not a picture")
    (folder / "empty.jpg").touch()
    return folder


def assert_same_as_classify(rows, *arguments):
    done = subprocess.run([BUILD / "bin/classify", *arguments, "-json"], capture_output=True)
    expected = {entry["picture"]: entry for entry in json.loads(done.stdout)}
    assert sorted(row["path"] for row in rows) == sorted(expected)
    assert sum(row["error"] is not None for row in rows) == 3
    for row in rows:
        predictions = expected[row["path"]].get("predictions")
        if predictions is None:
            assert row["error"].split(":")[0] in expected[row["path"]]["error"]
            assert row["scores"] is None
            continue
        assert list(row["indices"]) == [each["index"] for each in predictions]
        assert list(row["labels"]) == [each["label"] for each in predictions]
        assert row["scores"] == pytest.approx([each["score"] for each in predictions], abs=2e-5)


def run_example(pictures, output, **environment):
    """With relative paths, which mean something else to a cluster's workers."""
    example = ROOT / "examples/ray/classify_folder.py"
    command = [sys.executable, example, *MODEL, pictures.name, output.name]
    subprocess.run(
        command, check=True, timeout=600, cwd=output.parent, env=os.environ | environment
    )
    return pyarrow.parquet.read_table(output).to_pylist()


def test_the_example_starts_a_local_ray(pictures, tmp_path):
    assert_same_as_classify(run_example(pictures, tmp_path / "out"), *MODEL, pictures)


def test_the_example_joins_a_cluster(cluster, pictures, tmp_path):
    jobs = len(ray._private.state.jobs())
    rows = run_example(pictures, tmp_path / "out", RAY_ADDRESS=cluster)
    assert_same_as_classify(rows, *MODEL, pictures)
    assert len(ray._private.state.jobs()) == jobs + 1


def test_the_manuals_program_joins_a_cluster(cluster, tmp_path):
    (block,) = (b for b in blocks_of(ROOT / "docs/python.md") if 'ray.init("auto")' in b.text)
    shutil.copytree(FASHION, tmp_path, dirs_exist_ok=True)
    (tmp_path / "pictures").rename(tmp_path / "photos")
    printed = subprocess.check_output(
        [sys.executable, "-c", block.text],
        cwd=tmp_path,
        env=os.environ | {"RAY_ADDRESS": cluster},
        text=True,
        timeout=600,
    )
    assert "'labels': [" in printed
    assert "'error': None" in printed


def test_no_row_is_lost_or_doubled_when_a_worker_dies(cluster, pictures, tmp_path):
    class Mortal(Predictor):
        calls = 0

        def __init__(self, model):
            super().__init__(model)
            with open(tmp_path / "loads", "a") as loads:
                print(self.net.threads, file=loads)

        def __call__(self, batch):
            self.calls += 1
            if self.calls == 4 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os.kill(os.getpid(), 9)
            return super().__call__(batch)

    rows = ray.data.read_binary_files(str(pictures), include_paths=True).map_batches(
        Mortal,
        fn_constructor_args=[ray.put(Model(*MODEL))],
        batch_size=2,
        num_cpus=2,
        compute=ray.data.ActorPoolStrategy(size=1),
    )
    rows.write_parquet(str(tmp_path / "out"))
    assert_same_as_classify(
        pyarrow.parquet.read_table(tmp_path / "out").to_pylist(), *MODEL, pictures
    )
    assert (tmp_path / "loads").read_text().split() == ["2", "2"]


def test_an_actor_with_a_gpu_uses_it(cluster):
    module = BUILD / "lib/libinfer_stand_in.so"
    if not module.exists():
        pytest.skip("the stand-in GPU is built with the C++ tests")

    @ray.remote(num_gpus=1, runtime_env={"env_vars": {"INFER_CUDA_MODULE": str(module)}})
    class Actor:
        def run(self, model, picture):
            predictor = Predictor(model)
            return predictor({"bytes": [picture]})["labels"][0][0].as_py(), str(
                predictor.net.report()
            )

    picture = (FASHION / "pictures/bag.png").read_bytes()
    label, report = ray.get(Actor.remote().run.remote(Model(*MODEL), picture), timeout=300)
    assert (label, " on GPU 0" in report) == ("Bag", True)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (["-resize", "24", "-rgb"], {"resize": [24], "rgb": True}),
        (["-resize", "21,33", "-mean", "90,120,150"], {"resize": [21, 33], "mean": [90, 120, 150]}),
        ([], {}),
    ],
)
def test_preprocesses_as_classify_does(files, pictures, tmp_path, flags, settings):
    scores = layer("InnerProduct", "a", "fc", "inner_product_param { num_output: 7 }")
    model = files(
        source("x", 1, 3, 20, 18) + conv("x", "a", 2) + scores + layer("Softmax", "fc", "y")
    )
    np.save(tmp_path / "mean.npy", np.arange(60, 150, dtype=np.float32).reshape(3, 5, 6))
    (tmp_path / "preprocess.prototxt").write_text("scale: [0.001, 0.002, 0.003]")
    paths = sorted(pictures.iterdir())
    batch = {"path": list(map(str, paths)), "bytes": [path.read_bytes() for path in paths]}
    rows = Predictor(Model(*model, **settings))(batch).to_pylist()
    assert_same_as_classify(rows, *model, pictures, *flags)


def test_a_model_is_checked_on_the_driver():
    for settings, words in [
        ({"mean": [1, 2, 3]}, "give 1 or 1 finite values"),
        ({"resize": [9]}, "does not cover"),
        ({"blob": "conv1"}, "not a score for each class"),
        ({"labels": __file__}, "labels for 10 classes"),
        ({"resize": 9}, "does not cover"),
        ({"blob": "absent"}, "name a blob"),
    ]:
        with pytest.raises(infer.Error, match=words):
            Model(*MODEL, **settings)
