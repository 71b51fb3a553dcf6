#!/usr/bin/env python3
"""Classifies a folder of pictures, and those below it, into Parquet files.

It joins the cluster in RAY_ADDRESS, or else starts a local Ray. On a cluster, every node must reach
both folders, which may be s3:// addresses, and have `libinfer[ray]` installed.
"""

import argparse
import atexit
import os
import shutil
import site
import sys
import tempfile
from pathlib import Path

import ray
from ray.data import ActorPoolStrategy, SaveMode

import infer
from infer.ray import Model, Predictor

EXTENSIONS = ["jpg", "jpeg", "png", "bmp", "webp", "tif", "tiff"]


def start_local_ray() -> None:
    """Ray would ask the clouds' metadata addresses which one it runs on, and report its usage.

    It does not ask if it finds a cluster's settings in the home folder.
    """
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    home = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, home)
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    # Under another home, Python would not find what `pip install --user` has installed.
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    os.environ["HOME"] = home
    ray.init("local", include_dashboard=False)


def absolute(folder: str) -> str:
    """A cluster's workers do not share this program's working directory."""
    return folder if "://" in folder else os.path.abspath(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model", "weights", "pictures", "output":
        parser.add_argument(name)
    parser.add_argument("--top", type=int, default=5, help="classes for each picture")
    parser.add_argument("--cpus", type=int, default=1, help="for each actor")
    parser.add_argument("--gpus", type=float, default=0, help="for each actor")
    flags = parser.parse_args()
    try:
        model = Model(flags.model, flags.weights)
    except infer.Error as error:
        sys.exit(f"{parser.prog}: {error}")

    if address := os.environ.get("RAY_ADDRESS"):
        ray.init(address)
    else:
        start_local_ray()
    pictures = ray.data.read_binary_files(
        absolute(flags.pictures), include_paths=True, file_extensions=EXTENSIONS
    )
    rows = pictures.map_batches(
        Predictor,
        fn_constructor_args=[ray.put(model), flags.top],
        batch_size=64,
        num_cpus=flags.cpus,
        num_gpus=flags.gpus,
        compute=ActorPoolStrategy(min_size=1),
    )
    rows.write_parquet(absolute(flags.output), mode=SaveMode.ERROR)


if __name__ == "__main__":
    main()
