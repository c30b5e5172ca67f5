# shellcheck shell=bash disable=SC2154
# The `web` stage of tools/release-check.

web() {
  build_release jink_cook_program jink_program same_bits_files
  bindings/web/build build/bin/cook
  check_web_package "$root/build"
}

# check_web_package BUILD: installs the package as a stranger would, and compares it with the programs in BUILD.
check_web_package() {
  local node policies=("$root"/../shared/models/policy/*/*.onnx)
  [[ -f ${policies[0]} ]] || { policies=() && echo "There is no ../shared, so the only policy is the shoal's." >&2; }
  node=$(from_conda nodejs)/bin/node # Debian's is too old for relaxed SIMD.
  need_packages chromium fonts-dejavu-core
  need_python onnx onnx

  enter_sandbox web
  cp "$root"/tests/bindings/web/{*.js,index.html} .
  cp -r "$root/build-web/shoal" .
  echo '{"type": "module"}' >package.json
  npm install --offline --no-audit --no-fund --no-update-notifier "$root"/build-web/jink-*.tgz
  tsc --noEmit --strict --target es2022 --moduleResolution node node_modules/jink/index.d.ts

  local module size
  for module in jink.wasm jink-portable.wasm; do
    size=$(cat "node_modules/jink/$module" node_modules/jink/*.js | gzip -9 | wc -c)
    echo "With the scripts, $module has $size bytes when gzipped."
    ((size < 150000)) || fail "that is over 150 KB"
  done

  python "$root/tests/bindings/web/make_cases.py" --bin "$1/bin" --output cases "$1"/same_bits/*.jink \
    "$root/examples/shoal/policy.onnx" "${policies[@]}"
  timeout 1200 "$node" main.js "$1/bin/jink"
}
