# shellcheck shell=bash disable=SC2154
# The Godot add-on's zip, for tools/package.
# shellcheck source=../../tools/scripts/godot.sh
source tools/scripts/godot.sh

# The zip is the demo project, with the add-on in it. Each platform's build folder already holds Jink's objects.
godot_addon() {
  need_godot
  local name target work=$root/build-package/godot
  name=jink-$(jink_version)-godot
  rm -rf "$work"
  mkdir -p "$work/$name"
  for target in "${!platforms[@]}"; do
    use_platform "$target"
    cmake -S . -B "$build" -G Ninja --log-level=WARNING --no-warn-unused-cli "${options[@]}" \
      -DJINK_BUILD_PYTHON=OFF -USKBUILD -DJINK_BUILD_GODOT=ON -DJINK_GODOT="$godot_editor" >/dev/null
    rm -rf "$build/godot"
    cmake --build "$build" --target jink_godot
    cp -r "$build/godot/." "$work/$name"
  done

  local addon=$work/$name/addons/jink library
  while read -r library; do
    [[ -f $addon/$library ]] || fail "the Godot add-on lacks $library"
  done < <(grep -o 'bin/[^"]*' "$addon/jink.gdextension")
  cp LICENSE "$addon"
  copy_licences "$addon/licences"
  cmake -E chdir "$work" cmake -E tar cf "$root/dist/$name.zip" --format=zip "$name"
}
