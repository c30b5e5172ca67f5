# shellcheck shell=bash disable=SC2154
# The stages of tools/release-check that try what tools/package builds.

# unpack_package TARGET: builds the archive, and unpacks it as ./unpacked in a sandbox.
unpack_package() {
  tools/package "$1"
  enter_sandbox "$1"
  cmake -E tar xf "$root/dist/jink-$(jink_version)-$1".*
  mv jink-* unpacked
}

# same_as_native COMMAND [OPTION...]: COMMAND starts a packaged program, with {} for its name.
same_as_native() {
  (cd "$root" && build_release jink_cook_program jink_program)
  need_python numpy numpy
  local models=()
  [[ ! -d $root/../shared/models ]] || models=("$root/../shared/models")
  python "$root/tests/packaging/same_as_native.py" "'$root/build/bin/{}'" "$1" "${models[@]}" "${@:2}"
}

# Makes ./old, a root that holds nothing but the C library of CentOS 7, glibc 2.17, /dev/urandom and the sample policy.
make_old_root() {
  local prefix
  prefix=$(from_conda sysroot_linux-64=2.17)
  mkdir -p old/dev
  as_root mknod -m 444 old/dev/urandom c 1 9
  cp -a "$prefix/x86_64-conda-linux-gnu/sysroot/lib64" old
  cp "$root/examples/shoal/policy.onnx" old
}

in_old_root() { as_root chroot --userspec="$(id -u):$(id -g)" old "$@"; }

linux_archive() {
  unpack_package linux-x64
  same_as_native "unpacked/bin/{}" --node-tests /usr/share/libonnx-testdata/data/node
  check_host -DCMAKE_PREFIX_PATH="$PWD/unpacked" -DJINK_COMPONENTS=

  make_old_root
  cp -a unpacked old/jink
  in_old_root /jink/bin/cook policy.onnx
  in_old_root /jink/bin/jink run policy.jink --threads 2
}

manylinux_wheel() {
  tools/package wheel
  enter_sandbox wheel
  need_python wheel "${wheel_tools[@]}"
  local version wheel prefix
  version=$(python -c 'import sysconfig; print(sysconfig.get_python_version())')
  wheel=$(echo "$root/dist/jink-$(jink_version)-cp${version/./}"-*manylinux_2_17*.whl)
  auditwheel show "$wheel" | tr '\n' ' ' | grep -E 'platform tag: +"manylinux_2_17_x86_64"'

  # The root has no compiler, and no network.
  make_old_root
  prefix=$(from_conda "python=$version" pip numpy)
  mkdir -p "old$prefix" old/tmp
  cp -a "$prefix/." "old$prefix"
  cp "$wheel" old
  in_old_root "$prefix/bin/python" -m pip install --quiet --no-index --no-cache-dir "/${wheel##*/}"
  in_old_root "$prefix/bin/cook" policy.onnx
  in_old_root "$prefix/bin/python" -c 'import jink
assert jink.cook("policy.onnx") == open("policy.jink", "rb").read()
print(jink.Model("policy.jink").run(None, {"senses": [[1] * 12], "recurrent_in": [[0] * 32]}))'
}

windows_archive() {
  need_packages wine wine64
  unpack_package windows-x64
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  wineserver --persistent # Otherwise each program waits for Wine's services to start and to end.
  trap 'wineserver --kill' EXIT
  wineboot --init >wineboot.log 2>&1
  same_as_native "wine unpacked/bin/{}.exe"
}

arm_archive() {
  need_packages qemu-user libc6-arm64-cross
  unpack_package linux-arm64
  same_as_native "qemu-aarch64 -L /usr/aarch64-linux-gnu unpacked/bin/{}"
}

# Nothing here can run these.
macos_archives() {
  need_packages file llvm-19
  local target processor binary
  for target in macos-arm64:arm64 macos-x64:x86_64; do
    processor=${target#*:}
    (
      unpack_package "${target%:*}"
      for binary in bin/{cook,jink} lib/libjink{,_cook}.dylib; do
        file --dereference "unpacked/$binary" | grep "Mach-O 64-bit $processor"
        llvm-objdump-19 --macho --dylibs-used "unpacked/$binary" | tail -n +2 >libraries.txt
        ! grep -vE '^\s(@rpath/libjink|/usr/lib/libSystem)' libraries.txt || fail "$binary names a path that a Mac lacks"
      done
    )
  done
}
