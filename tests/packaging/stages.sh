# shellcheck shell=bash disable=SC2154
# The stages of tools/release-check that use Jink as a stranger would, outside the checkout.

# Enters an empty folder. Its path is the same each time, so that ccache serves later runs.
enter_sandbox() {
  local folder="$cache/sandbox/$1"
  rm -rf "$folder"
  mkdir -p "$folder"
  cd "$folder" || return
  export CCACHE_BASEDIR=$folder CMAKE_GENERATOR=Ninja CMAKE_CXX_COMPILER_LAUNCHER=ccache
}

# Copies the host project into ./host, configures it with the given options, builds it and runs its programs.
check_host() {
  need_python onnx onnx
  cp -r "$root/tests/packaging/host" .
  cp -r "$root/examples" host
  mkdir "host/external data"
  python -c 'import onnx, sys; onnx.save(onnx.load(sys.argv[1]), sys.argv[2], save_as_external_data=True, location="weights")' \
    host/examples/shoal/policy.onnx "host/external data/policy.onnx"
  cmake -S host -B build --log-level=WARNING "$@"
  cmake --build build
  ctest --test-dir build --output-on-failure --no-tests=error

  local flags
  flags=$(grep -E '"command".*(editor\.cpp|main\.c)"' build/compile_commands.json)
  ! grep -E -e ' -(W|f|m|std=[a-z]+\+\+2)|xsimd|flatbuffers|/generated' <<<"$flags" || fail "Jink's flags reach the host"
  ! grep -E '"file".*/tests/' build/compile_commands.json || fail "the host builds Jink's tests"
}

# Without a change nothing is cooked, and a change to external data is noticed.
check_recooking() {
  local log
  log=$(cmake --build build)
  [[ $log != *Cooking* ]] || fail "jink_cook() cooks again for no reason"
  touch "host/external data/weights"
  [[ $(cmake --build build) == *Cooking* ]] || fail "jink_cook() misses a change to external data"
}

installed_targets=(jink_shared jink_cook_shared jink_cook_program jink_program)

# make_package GENERATOR: leaves the package in the current folder.
make_package() {
  need_packages dpkg-dev file
  cpack --config "$root/build/CPackConfig.cmake" -G "$1" -B "$PWD"
}

shared_library() {
  build_release jink_shared
  local stripped=build/libjink-stripped.so size needed
  strip -o "$stripped" build/libjink.so
  size=$(stat -c %s "$stripped")
  echo "The stripped shared runtime has $size bytes."
  ((size < 1000000)) || fail "that is over 1 MB"
  diff <(nm -D --defined-only -j "$stripped" | sort) \
    <(grep -h ^JINK_API --exclude=cook.h engine/include/jink/*.h | grep -oE 'jink_\w+\(' | tr -d '(' | sort) ||
    fail "the exports are not the C API"
  needed=$(readelf -d "$stripped" | grep NEEDED)
  ! grep -vE '\[(lib(c|m|stdc\+\+|gcc_s|pthread)\.|ld-linux)' <<<"$needed" ||
    fail "it needs more than the C and C++ runtimes"

  configure runtime -B build-avx2-alone -DJINK_ISA=avx2 -DJINK_PORTABLE=OFF
  cmake --build build-avx2-alone --target jink_shared
  strip -o "$stripped" build-avx2-alone/libjink.so
  size=$(stat -c %s "$stripped")
  echo "For AVX2 alone it has $size bytes."
  ((size < 550000)) || fail "that is over 550 KB"
}

tarball() {
  build_release "${installed_targets[@]}"
  need_packages pkgconf
  enter_sandbox tarball
  make_package TGZ
  mkdir unpacked
  tar -xf jink-*.tar.gz -C unpacked --strip-components=1
  check_host -DCMAKE_PREFIX_PATH="$PWD/unpacked"
  check_recooking

  # The C example alone, in a project that does not enable C++, and then with no CMake at all.
  cmake -S host/examples/minimal -B c-only --log-level=WARNING -DCMAKE_PREFIX_PATH="$PWD/unpacked"
  cmake --build c-only
  c-only/minimal >expected.txt
  local package flags
  for package in jink jink-static; do
    read -ra flags < <(PKG_CONFIG_PATH=$(find "$PWD/unpacked" -name pkgconfig) pkg-config --cflags --libs $package)
    cc host/examples/minimal/main.c c-only/minimal_models/policy.c -I c-only/minimal_models "${flags[@]}" -o $package
    LD_LIBRARY_PATH=$(dirname "$(find unpacked -name libjink.so)") ./$package | diff - expected.txt
  done
}

deb() {
  ! dpkg -s jink >/dev/null 2>&1 || skip "this would replace the jink package that is installed"
  build_release "${installed_targets[@]}"
  enter_sandbox deb
  make_package DEB
  trap 'as_root dpkg --purge jink' EXIT
  as_root dpkg --install jink_*.deb
  /usr/bin/cook "$root/examples/shoal/policy.onnx" -o policy.jink
  /usr/bin/jink run policy.jink
  check_host
}

# The host sets no build type, so this also shows that an unoptimized Jink cooks the same bytes.
fetch_content() {
  build_release jink_cook_program
  enter_sandbox fetch_content
  check_host -DJINK_URL="file://$root" -DJINK_COMMIT="$(git -C "$root" rev-parse HEAD)"
  check_recooking
  "$root/build/bin/cook" "host/external data/policy.onnx" -o release.jink
  cmp release.jink build/assets/policy.jink
}

# The runtime alone, by add_subdirectory, with the cooker's dependencies hidden.
subdirectory() {
  build_release jink_cook_program
  enter_sandbox subdirectory
  ln -s "$root" jink
  check_host -DJINK_FOLDER="$PWD/jink" -DJINK_BUILD_COOK=OFF -DJINK_COOK_PROGRAM="$root/build/bin/cook" \
    -DCMAKE_DISABLE_FIND_PACKAGE_{TBB,fmt,ZLIB}=ON --no-warn-unused-cli
  local symbols
  symbols=$(nm --demangle --defined-only --extern-only build/jink/engine/libjink_runtime.a)
  ! grep -E '\b(flatbuffers::|XXH)' <<<"$symbols" || fail "these could clash with the host's own copy of the library"
}

# pip_build ARGUMENT...: with the release preset's flags and relative paths, ccache has most of what pip compiles.
pip_build() {
  TMPDIR=$PWD CXX=${CXX:-c++} JINK_WERROR=ON python -m pip --quiet --disable-pip-version-check --no-cache-dir "$@"
}

enter_python_sandbox() {
  need_build_packages
  need_packages git python3-dev
  enter_sandbox python
}

python_package() {
  need_python package pytest onnx
  enter_python_sandbox
  git clone --quiet "$root" clone
  pip_build wheel --no-deps ./clone
  pip_build install --no-deps --force-reinstall ./jink-*.whl
  pytest -q -p no:cacheprovider "$root/tests/bindings/python/test_model.py"

  pip_build uninstall --yes jink
  pip_build install "git+file://$root"
  cook "$root/examples/shoal/policy.onnx" -o policy.jink
  jink run policy.jink
  python -c 'import jink; print(jink.Model("policy.jink").run(None, {"senses": [[1] * 12], "recurrent_in": [[0] * 32]}))'
}

python_frameworks() {
  need_frameworks
  enter_python_sandbox
  pip_build install --no-deps --force-reinstall "git+file://$root"
  pytest -q -p no:cacheprovider "$root/tests/bindings/python/test_exporters.py"
  [[ ! -d $root/../shared/models ]] || python "$root/tests/reference/carried_state.py" "$root/../shared/models"
}

# Both of the README's commands in a minimal Debian: as root with an empty cache, then as a user with sudo.
fresh_debian() {
  need_packages debootstrap git
  local system=$cache/sandbox/debian
  as_root rm -rf --one-file-system "$system" "$system-user"
  as_root debootstrap --variant=minbase bookworm "$system" ${JINK_DEBIAN_MIRROR:+"$JINK_DEBIAN_MIRROR"} >/dev/null
  apt-config dump | grep -i '^Acquire::.*proxy' | as_root tee "$system/etc/apt/apt.conf.d/proxy" >/dev/null || true
  as_root cp /etc/hosts "$system/etc"
  as_root mkdir "$system/jink"
  git archive HEAD | as_root tar -x -C "$system/jink"
  as_root cp -a "$system" "$system-user"

  inside "$system" 'cd /jink && time tools/quickstart && tools/test'

  # The second system starts without the packages too, and takes only the first one's compiled objects.
  as_root mkdir -p "$system-user/home/player"
  as_root cp -a "$system/root/.cache" "$system-user/home/player"
  inside "$system-user" 'apt-get -qq update && apt-get -qq install -y sudo >/dev/null && useradd player &&
    echo "player ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/player && chown -R player /jink /home/player &&
    su - player -s /bin/bash -c "cd /jink && tools/quickstart && tools/test"'
  as_root rm -rf --one-file-system "$system" "$system-user"
}

# inside ROOT COMMAND: the mounts are private to the command, and end with it.
inside() {
  as_root unshare --mount --mount-proc=/proc --root="$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin bash -c "$2"
}
