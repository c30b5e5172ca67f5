# shellcheck shell=bash
# Sourced by Jink's scripts. It enters the checkout, and offers functions that install what a script needs and build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cd "$root"

# Downloads and results that outlive a checkout. Delete the folder at any time.
cache=${JINK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jink}

# With paths made relative, a clone in another folder finds this one's objects in ccache.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$CMAKE_BUILD_PARALLEL_LEVEL}

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "this needs root, and there is no sudo. As root, run: $*"
  fi
}

# need_packages NAME...: installs those of the Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so your system's equivalents of these must be installed: $*" >&2
    return
  fi
  local name missing=()
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  as_root "${apt[@]}" update || echo "Some package lists are out of date. Trying with those that are here." >&2
  as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_build_packages [NAME...]: what both libraries and both programs are built from, and the named packages.
need_build_packages() {
  need_packages g++ cmake ninja-build ccache libxsimd-dev libflatbuffers-dev flatbuffers-compiler libxxhash-dev \
    libfmt-dev libonnx-dev libprotozero-dev libfast-float-dev zlib1g-dev libminizip-dev libtbb-dev libcli11-dev \
    nlohmann-json3-dev "$@"
}

# Those, and what the tests and the example game need.
need_test_packages() {
  need_build_packages python3 doctest-dev libonnx-testdata libprotobuf-dev protobuf-compiler libsdl2-dev libstb-dev \
    libsndfile1-dev
}

# need_python NAME REQUIREMENT...: puts a virtual environment with these packages first on the PATH.
need_python() {
  local environment=$cache/python/$1
  shift
  if [[ $(cat "$environment/installed" 2>/dev/null) != "$*" || ! -x $environment/bin/python ]]; then
    need_packages python3-venv ca-certificates
    say "Installing $*"
    python3 -m venv "$environment"
    "$environment/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "$@"
    echo "$*" >"$environment/installed"
  fi
  export PATH=$environment/bin:$PATH
}

# shellcheck disable=SC2034
wheel_tools=(scikit-build-core nanobind auditwheel patchelf)

jink_version() { sed -n 's/^project(jink VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt"; }

# configure PRESET [OPTION...]
configure() { cmake --preset "$@" --log-level=WARNING >/dev/null; }

# A long script is a list of `stage COMMAND...` lines, then `finish`. A failed stage does not stop the later ones.
stage_report=() stages_passed=0 stages_failed=0 stages_skipped=0

skip() {
  echo "Skipped: $*" >&2
  exit 77
}

stage() {
  say "$*"
  local start=$SECONDS verdict
  # Under `if` or `||`, bash would ignore `set -e` inside the stage, and it could not fail.
  set +e
  (
    set -e
    "$@"
  )
  case $? in
    0) verdict=passed stages_passed=$((stages_passed + 1)) ;;
    77) verdict=skipped stages_skipped=$((stages_skipped + 1)) ;;
    *) verdict=FAILED stages_failed=$((stages_failed + 1)) ;;
  esac
  set -e
  stage_report+=("$(printf '%-8s %5d s  %s' "$verdict" $((SECONDS - start)) "$*")")
}

finish() {
  printf '%s\n' "" "${stage_report[@]}" "$stages_passed passed, $stages_failed failed, $stages_skipped skipped"
  ((stages_failed == 0))
}
