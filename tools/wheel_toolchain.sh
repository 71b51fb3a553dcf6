# Sourced from the root by `tools/wheel.sh --portable` and its test, after packages.sh.
#
# The compiler, glibc 2.28 and the Pythons come from conda-forge. The libraries are Debian's.
# All of it is kept in $portable; delete that folder to start again.

portable=$PWD/build-portable

# conda_environment NAME PACKAGE...: installs the packages into $portable/NAME, once.
conda_environment() {
  local folder=$portable/$1
  [[ ! -e $folder/complete ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Portable wheels need micromamba on the PATH, to install a compiler from conda-forge." >&2
    return 1
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
    "${@:2}" >&2
  touch "$folder/complete"
}

# The compiler, with glibc 2.28 in $sysroot, and in $old_runtime the libstdc++ of GCC 7, which has
# exactly the symbols that manylinux_2_28 allows.
install_toolchain() {
  conda_environment gcc gxx_impl_linux-64=12 sysroot_linux-64=2.28
  conda_environment gcc7 --no-deps libstdcxx-ng=7.5 libgcc-ng=7.5
  # shellcheck disable=SC2034
  sysroot=$portable/gcc/x86_64-conda-linux-gnu/sysroot
  old_runtime=$portable/gcc7/lib
}

# Unpacks Debian's source packages into the working directory. The system's own list of
# repositories is left as it is.
fetch_sources() {
  mkdir -p apt/lists/partial apt/none
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' |
    grep -E ' bookworm(-security)? main$' | sort -u >apt/sources.list
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Cache="$PWD/apt"
    -o Dir::Etc::SourceParts="$PWD/apt/none" -o Dir::State::Lists="$PWD/apt/lists")
  "${apt[@]}" update
  "${apt[@]}" source --only-source "$@"
}

# cmake_library SOURCE [OPTION...]: builds a static library into $prefix.
cmake_library() {
  cmake -S "$1" -B "$1/built" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF \
    -DBUILD_TESTING=OFF "${@:2}"
  cmake --build "$1/built" --target install
}

# Fills $prefix with all that the engine links, so that the build never sees /usr/include.
build_libraries() (
  local debian=/usr/lib/x86_64-linux-gnu
  rm -rf "$prefix" "$portable/sources"
  mkdir -p "$prefix"/{include,lib,share/cmake} "$portable/sources"
  cd "$portable/sources" || exit

  # The link takes from the system's libstdc++ what GCC 7 had, and copies in only what came later.
  # So a process has one C++ runtime, and exceptions pass between the engine and a plug-in.
  echo "INPUT(\"$old_runtime/libstdc++.so.6\" \"$("$CXX" -print-file-name=libstdc++.a)\")" \
    >"$prefix/lib/libstdc++.so"

  cp -r /usr/include/{CLI,libexif,nlohmann} "$prefix/include"
  cp -r /usr/share/cmake/{CLI11,nlohmann_json} "$prefix/share/cmake"

  # Debian's archives of C libraries name no symbol versions, so they link against any glibc that
  # has their functions. libexif is under the LGPL, and stays a library that users can replace.
  cp $debian/lib{sz,aec,z}.a "$prefix/lib"
  "$CC" -shared -o "$prefix/lib/libexif.so.12" -Wl,-soname,libexif.so.12,--no-undefined \
    -Wl,--whole-archive $debian/libexif.a -Wl,--no-whole-archive -lm
  ln -s libexif.so.12 "$prefix/lib/libexif.so"

  # For the C++ libraries, Debian has either no archive or one that a shared library cannot link.
  fetch_sources fmtlib google-glog highway protobuf
  cmake_library fmtlib-*/ -DFMT_DOC=OFF -DFMT_TEST=OFF
  cmake_library google-glog-*/ -DWITH_GFLAGS=OFF -DWITH_GTEST=OFF -DWITH_UNWIND=OFF
  cmake_library highway-*/ -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
  cp -r highway-*/hwy/contrib "$prefix/include/hwy" # The engine uses only headers from there.

  # The engine uses only protobuf's tokenizer, and the rest takes minutes to compile.
  cd protobuf-*/src || exit
  "$CXX" -c -O2 -DNDEBUG -fPIC -I. \
    google/protobuf/io/{tokenizer,strtod,zero_copy_stream,zero_copy_stream_impl_lite}.cc \
    google/protobuf/stubs/{common,int128,status,stringpiece,stringprintf,strutil}.cc
  ar rcs "$prefix/lib/libprotobuf.a" ./*.o
  cp -r google "$prefix/include"
  touch "$prefix/complete"
)

# Sets the environment so that CMake builds for manylinux_2_28.
use_toolchain() {
  if [[ $(uname -m) != x86_64 ]] || ! grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
    echo "Portable wheels can be built only on Debian 12 for x86-64." >&2
    return 1
  fi
  install_packages dpkg-dev
  install_toolchain
  prefix=$portable/prefix
  export CC=$portable/gcc/bin/x86_64-conda-linux-gnu-gcc
  export CXX=$portable/gcc/bin/x86_64-conda-linux-gnu-g++
  export CUDAHOSTCXX=$CXX CMAKE_PREFIX_PATH=$prefix:$sysroot/usr
  export LDFLAGS="-L$prefix/lib -Wl,--exclude-libs,ALL"
  [[ -e $prefix/complete ]] || build_libraries >&2
}
