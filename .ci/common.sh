# Shared by the scripts here.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Python must find the build under test, never the checkout.
unset PYTHONPATH
export PYTHONSAFEPATH=1

if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
fi

kernel_tests=(tests/test_bindings.py tests/{clustering,diarization,features,linking,models})
kernel_tests+=(tests/evaluation/test_metrics.py tests/multichannel/test_beamform.py)

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# Installs those of these Debian packages that are missing.
need() {
  dpkg --status "$@" &>/dev/null && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# build_package NAME CMAKE_ARGUMENT...: compiles in build/NAME, and puts the package in $scratch.
build_package() {
  cmake -S . -B "build/$1" -G Ninja --fresh --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DPython_EXECUTABLE="$(command -v python)" -Dpybind11_DIR="$(python -m pybind11 --cmakedir)" \
    "${@:2}"
  cmake --build "build/$1" -- --quiet
  tar --create --exclude='*.so' pydiar | tar --extract --directory "$scratch"
  cmake --install "build/$1" --prefix "$scratch" >/dev/null
}

# The instruction sets that this Python's pydiar can run, narrowest first.
instruction_sets() {
  "$@" -c 'from pydiar._core import isa
names = ["baseline", "avx2", "avx512"]
print(*names[: names.index(isa) + 1])'
}

# main_job PYTHON...: links the examples from outside the checkout, and checks the result.
main_job() (
  cd "$(mktemp -d -p "$scratch")"
  "$@" -m pydiar link "$root/examples" -o all.rttm
  "$@" "$root/.ci/check_examples.py" all.rttm
)
