#!/usr/bin/env bash
# Installs the package in the two ways that users do, from a wheel and from the last commit, each
# into a new environment, and runs it from outside the checkout.
#
#   tools/test_wheel.sh [PACKAGE...]               the wheel for this system
#   tools/test_wheel.sh --portable [PACKAGE...]    the wheels of a release: on each Python, on glibc
#                                                  2.28, and with NVIDIA's libraries (a large download)
#
# A PACKAGE is a further one that the wheel must work beside: torch.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
source tools/packages.sh
source tools/venv.sh

release=false
if [[ ${1:-} == --portable ]]; then
  release=true
  shift
  source tools/wheel_toolchain.sh
fi
others=("$@")

# The checks compare with this build's programs, and link a plug-in to its libinfer.so.
if [[ ! ${INFER_BUILD:-} ]]; then
  tools/build.sh infer_tool classify detect
  export INFER_BUILD=$root/build
fi
# With that build's flags and its copy of nanobind, ccache has the objects already.
as_built=$(sed -nE 's/^(INFER_WERROR|nanobind_DIR):/-D&/p' "$INFER_BUILD/CMakeCache.txt")
if $release; then
  tools/wheel.sh --portable
else
  CMAKE_ARGS=$as_built tools/wheel.sh
fi
version=$(echo dist/*.whl | cut -d- -f2)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export PYTHONDONTWRITEBYTECODE=1

c++ -std=c++20 -shared -fPIC -I"$root/include" -I"$INFER_BUILD/include" -o plugin.so \
  "$root/examples/plugin/crop_center.cc" -L"$INFER_BUILD/lib" -linfer

# install ENVIRONMENT PACKAGE...
install() { "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:2}"; }

# wheel_for ENVIRONMENT: the one of dist/ that its Python takes.
wheel_for() {
  "$1/bin/pip" download --quiet --disable-pip-version-check --no-index --no-deps \
    --find-links "$root/dist" --dest "$1/wheel" "libinfer==$version"
  realpath "$1"/wheel/*.whl
}

check_installed() {
  "$1/bin/python" -m infer --demo | grep -F '1.0000 - "Sneaker"'
  install "$1" h5py pytest
  PLUGIN=$scratch/plugin.so "$1/bin/pytest" -q "$root/tests/python/installed.py"
}

# check_wheel PYTHON ENVIRONMENT
check_wheel() {
  echo "== The wheel, on $("$1" --version)"
  "$1" -m venv "$2"
  local wheel
  wheel=$(wheel_for "$2")
  if "$1" -m zipfile --list "$wheel" | grep -E 'libinfer.libs/lib(curl|ssl|crypto|gnutls|krb|gssapi)'; then
    echo "The wheel bundles a network library." >&2 && exit 1
  fi
  install "$2" "$wheel"
  check_installed "$2"
}

# check_beside_others ENVIRONMENT
check_beside_others() {
  install "$1" "$(wheel_for "$1")[caffe,pictures]" "${others[@]}"
  "$1/bin/python" "$root/tests/python/beside_others.py" "${others[@]}"
}

# check_lower_bounds ENVIRONMENT EXTRAS PYTEST_FLAG...: with the oldest versions that pyproject.toml
# allows, and that have wheels for that environment's Python.
check_lower_bounds() {
  echo "== The oldest dependencies of [$2]"
  local uv=("$venv/bin/uv" --quiet)
  "${uv[@]}" venv --python "$1/bin/python" oldest
  "${uv[@]}" pip install --python oldest --only-binary :all: --resolution lowest-direct \
    --requirements "$root/pyproject.toml" --extra "$2" "$(grep '^pytest==' "$root/tools/requirements.txt")"
  "${uv[@]}" pip install --python oldest --no-deps "$(wheel_for "$1")"
  oldest/bin/pytest -q "${@:3}"
}

# check_git PYTHON ENVIRONMENT
check_git() {
  echo "== An install from git, on $("$1" --version)"
  "$1" -m venv "$2"
  # pip clones into a folder of its own, and ccache has to see through that.
  mkdir -p clones
  CMAKE_ARGS=$as_built TMPDIR=$scratch/clones CCACHE_BASEDIR=$scratch install "$2" "git+file://$root"
  check_installed "$2"
}

# on_old_system PROGRAM...: runs it on glibc 2.28 and GCC 7's libstdc++, and on no library of this
# system. Python's own folder gives zlib, which manylinux also takes for granted.
on_old_system() {
  "$sysroot/lib64/ld-linux-x86-64.so.2" --inhibit-cache \
    --library-path "$sysroot/lib64:$old_runtime:$portable/python3.10/lib" "$@"
}

check_old_system() {
  echo "== On glibc 2.28"
  for wheel in "$root"/dist/*.whl; do
    [[ $wheel == *-manylinux_2_28_x86_64.whl ]] || { echo "$wheel has the wrong tag" >&2 && exit 1; }
  done
  on_old_system "$1/bin/python" -m infer --demo | grep -F '1.0000 - "Sneaker"'
  on_old_system "$1/bin/python" "$1/bin/infer" time -iterations 1 -model "$root/models/fashion/deploy.prototxt"
  # A child process would get this system's loader, so the HDF5 reader is started by hand.
  "$1/bin/python" -c 'import h5py; h5py.File("old.h5", "w")["data/some_layer/0"] = [1.0]'
  on_old_system "$1"/lib/*/site-packages/infer/infer_hdf5_reader 1000 10 <old.h5 | grep -ac some_layer
}

# The old system has no NVIDIA libraries, even if this one does.
check_cuda() {
  echo "== NVIDIA's libraries"
  local python=$scratch/$1/bin/python
  on_old_system "$python" "$1/bin/infer" device_query | grep -F "pip install 'libinfer[cuda]'"
  install "$1" "$(wheel_for "$1")[cuda]"
  on_old_system "$python" "$1/bin/infer" device_query | grep -E '^Build: +CUDA 13.*cuDNN 9'
  env -u LD_LIBRARY_PATH "$python" "$root/tests/python/installed_cuda.py"
}

tests=$root/tests/python
if ! $release; then
  check_wheel python3 from_wheel
  check_beside_others from_wheel
  check_lower_bounds from_wheel caffe,pictures "$tests"/test_{caffe,pictures}.py
  check_git python3 from_git
  exit
fi

install_toolchain
for python in 3.10 3.11 3.12 3.13 3.14; do
  conda_environment "python$python" "python=$python" pip
  check_wheel "$portable/python$python/bin/python" "wheel$python"
done
check_old_system wheel3.10
check_cuda wheel3.10
check_beside_others wheel3.13
# Left out are the tests that need tools/requirements.txt, and those that run OpenCV's own engine.
check_lower_bounds wheel3.10 caffe,cuda,pictures,ray "$tests" --ignore "$tests/test_onnx.py" \
  --ignore-glob '*/test_manual*' -k 'not ([opencv or opencvs_model_classes)'
env -u LD_LIBRARY_PATH oldest/bin/python "$tests/installed_cuda.py"
for python in 3.10 3.13; do
  check_git "$portable/python$python/bin/python" "git$python"
done
