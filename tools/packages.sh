# Sourced by the other scripts.

# install_packages NAME...: installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system. If the build fails, install what stands for: $*" >&2
    return
  fi
  local missing=() package
  for package in "$@"; do
    if [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root. Run as root: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache pkg-config libhwy-dev libprotobuf-dev \
    libgoogle-glog-dev libgflags-dev libfmt-dev libcli11-dev nlohmann-json3-dev libopencv-dev \
    libexif-dev libhdf5-dev libgtest-dev libgmock-dev libbenchmark-dev libboost-context-dev zlib1g-dev
}

install_sanitizer_packages() { install_packages clang-22 libclang-rt-22-dev llvm-22; }
