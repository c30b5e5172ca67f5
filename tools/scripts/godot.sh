# shellcheck shell=bash disable=SC2154
# Sourced after setup.sh by the scripts that need Godot 4.

# Only Debian's unstable suite has Godot 4, and installing from there would replace this system's C library. So the
# packages and all that they depend on are unpacked into the cache, with apt settings of their own.
unpack_godot() (
  say "Fetching Godot"
  rm -rf "$1"
  mkdir -p "$1"/apt/{lists,archives}/partial
  cd "$1/apt" || return
  touch status
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) unstable main' \
    "Label: Debian" | sort -u >sources.list
  local package apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD" -o APT::Sandbox::User=root)
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends godot godot-template-release
  for package in archives/*.deb; do dpkg -x "$package" ../root; done
)

# Sets `godot_editor` and `godot_template`, the program that an exported release game starts as.
need_godot() {
  local folder=$cache/godot program
  godot_editor=$folder/root/usr/bin/godot godot_template=$folder/root/usr/bin/godot-template-release
  [[ ! -f $folder/ready ]] || return 0
  need_packages patchelf
  unpack_godot "$folder"

  # Each program names the unpacked loader and libraries itself, because Godot looks for a game beside its own file.
  local libraries
  libraries=$folder/root/usr/lib/$(uname -m)-linux-gnu
  patchelf --remove-rpath "$libraries"/libpulse{,-simple}.so.0 # Theirs would override the programs'.
  for program in "$godot_editor" "$godot_template"; do
    patchelf --set-interpreter "$libraries/$(basename "$(patchelf --print-interpreter "$program")")" \
      --force-rpath --set-rpath "$libraries:$libraries/pulseaudio" "$program"
  done
  rm -r "$folder/apt"
  touch "$folder/ready"
}

# build_godot_addon: adds the add-on to the release build, as build/godot.
build_godot_addon() {
  need_godot
  need_test_packages
  configure release -DJINK_BUILD_GODOT=ON -DJINK_GODOT="$godot_editor"
  cmake --build --preset release --target jink_godot jink_cook_program jink_program
}

# Keeps Godot's settings and logs in the current folder, and so away from the user's own.
isolate_godot() {
  export XDG_CONFIG_HOME=$PWD/home XDG_DATA_HOME=$PWD/home XDG_CACHE_HOME=$PWD/home GODOT_SILENCE_ROOT_WARNING=1
}

# import_godot_project PROJECT. Without the list, Godot 4.6 aborts at the end of a first headless import.
import_godot_project() {
  mkdir -p "$1/.godot"
  echo res://addons/jink/jink.gdextension >"$1/.godot/extension_list.cfg"
  timeout 600 "$godot_editor" --headless --path "$1" --import
}

# export_godot_game PROJECT FOLDER: writes a release game for this machine, FOLDER/game.
export_godot_game() {
  cat >"$1/export_presets.cfg" <<END
[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
custom_template/release="$godot_template"
binary_format/architecture="$(uname -m | sed s/aarch64/arm64/)"
END
  mkdir -p "$2"
  timeout 600 "$godot_editor" --headless --path "$1" --export-release Linux "$(realpath "$2")/game"
}
