# shellcheck shell=bash disable=SC2154
# The Godot stages of tools/release-check.
# shellcheck source=../../../tools/scripts/godot.sh
source tools/scripts/godot.sh

godot() {
  build_godot_addon
  check_godot_addon "$root/build"
}

# The zip's own files, beside the Linux archive's programs.
godot_zip() {
  tools/package linux-x64 godot
  enter_sandbox godot_zip
  cmake -E tar xf "$root/dist/jink-$(jink_version)-godot.zip"
  mv jink-* godot
  ln -s "$root/build-package/linux-x64/bin" bin
  check_godot_addon "$PWD"
}

# check_godot_addon BUILD: uses BUILD/godot/addons/jink in real Godot, and compares it with the programs in BUILD/bin.
check_godot_addon() {
  [[ -f $root/../shared/models/policy/godot_flyby/model.onnx ]] || fail "this needs the policies in ../shared/models"
  need_godot
  need_packages xvfb xauth libgl1 libglx-mesa0 libgl1-mesa-dri
  need_python onnx onnx
  enter_sandbox godot
  isolate_godot

  check_godot_project "$1"
  check_godot_reference
  check_godot_without_library "$1"
  check_godot_demo "$1"
}

# logged NAME COMMAND...: keeps the output in NAME.log, and shows it only if the command fails.
logged() {
  "${@:2}" >"$1.log" 2>&1 || { cat "$1.log" && fail "$1 failed"; }
}

# The same, for a command that must report no error either. Godot's exit status does not tell.
logged_without_errors() {
  logged "$@"
  ! grep -A3 -E 'ERROR|WARNING' "$1.log" || fail "$1 reported errors"
}

# passes_suites NAME COMMAND...: the suites provoke errors, and check those themselves.
passes_suites() {
  logged "$1" timeout 600 "${@:2}"
  grep -qx '0 checks failed' "$1.log" || { cat "$1.log" && fail "$1 did not finish"; }
  ! grep -E 'leaked|still in use' "$1.log" || fail "$1 leaks"
  echo "$1: $(grep -c '^passed' "$1.log") tests passed"
}

check_godot_project() {
  cp -r "$root/tests/bindings/godot/project" .
  cp -r "$1/godot/addons" project
  python "$root/tests/bindings/godot/make_project_models.py" --bin "$1/bin" --project project \
    "$root/examples/shoal/policy.onnx" "$root"/../shared/models/policy/*/*.onnx
  mkdir project/addons/godot_rl_agents
  echo 'extends Node' >project/addons/godot_rl_agents/sync.gd # The exporter looks for this file.

  logged_without_errors import import_godot_project project
  passes_suites scripts "$godot_editor" --headless --path project

  logged_without_errors export export_godot_game project exported
  [[ $(cd exported && echo *) == "game game.pck jink-game-linux-"*.so ]] || fail "the game holds $(ls exported)"
  passes_suites release_game exported/game --headless

  passes_suites editor "$godot_editor" --headless --path project --editor -- --check-editor
}

# Godot writes the pages again from the classes, and keeps the texts. So they differ if a member is added or changed.
check_godot_reference() {
  mkdir pages
  cp -r "$root/bindings/godot/reference" pages/doc_classes
  logged reference "$godot_editor" --headless --path project --doctool "$PWD/pages" --gdextension-docs
  sed -i 's/ xmlns:xsi=[^>]*>/>/' pages/doc_classes/*.xml
  diff -r "$root/bindings/godot/reference" pages/doc_classes || fail "the class reference is out of date"
}

check_godot_without_library() {
  mkdir incomplete
  cp -r "$1"/godot/{addons,project.godot} incomplete
  rm -r incomplete/addons/jink/bin
  logged incomplete import_godot_project incomplete
  grep -q "ERROR: Jink's library did not load" incomplete.log || fail "a missing library gives no clear error"
}

# Leaves a picture of the last frame in demo.png.
check_godot_demo() {
  cp -r "$1/godot" demo
  printf '[debug]\ngdscript/warnings/untyped_declaration=2\n' >>demo/project.godot
  logged_without_errors demo_import import_godot_project demo
  cp "$root/tests/bindings/godot/watch_demo.gd" demo
  logged demo timeout 600 xvfb-run --auto-servernum --server-args='-screen 0 1280x720x24' \
    "$godot_editor" --path demo --audio-driver Dummy --fixed-fps 60 --script watch_demo.gd -- "$PWD/demo.png"
  ! grep -A3 ERROR demo.log || fail "the demo reported errors"
  echo "The demo's picture is $PWD/demo.png"
}
