# shellcheck shell=bash disable=SC2154
# The `unity` stage of tools/release-check.
# shellcheck source=../../../tools/scripts/dotnet.sh
source tools/scripts/dotnet.sh
# shellcheck source=../../../bindings/dotnet/package.sh
source bindings/dotnet/package.sh

unity() {
  need_dotnet
  need_mono
  build_release jink_shared jink_cook_shared jink_cook_program jink_program
  check_csharp "$root/build"
}

# check_csharp BUILD: tests the C# library under .NET and Mono, with the libraries and programs in BUILD.
check_csharp() {
  local build=$1 host
  build_csharp Release
  enter_sandbox unity
  cp "$root"/build-dotnet/bin/Jink.Tests/release/* .
  make_csharp_cases "$build"

  say "The structs, enums and functions against the headers"
  dotnet Jink.Tests.dll layouts >layouts.cpp
  g++ -std=c++20 -fsyntax-only -Werror=switch -I "$root/engine/include" layouts.cpp
  check_no_reflection

  echo 'const char* jink_version(void) { return "0.1.0"; }' | gcc -x c -shared -fPIC -o old.so -
  for host in dotnet mono; do
    say "Under $host"
    cp "$build"/libjink{,_cook}.so .
    LC_ALL=C.UTF-8 MALLOC_PERTURB_=165 timeout 600 $host Jink.Tests.dll
    $host Jink.Tests.dll benchmark cases/shoal.jink
    rm libjink_cook.so
    $host Jink.Tests.dll without-cook
    cp old.so libjink.so
    $host Jink.Tests.dll old-runtime
    echo "This is no library." >libjink.so
    $host Jink.Tests.dll without-runtime
    rm libjink.so
    $host Jink.Tests.dll without-runtime
  done
  "$build/bin/jink" bench cases/shoal.jink --gap 0 --threads 1

  check_unity_package
}

# make_csharp_cases BUILD: fills ./cases with cooked models, and with what the C API gives for each.
make_csharp_cases() {
  local policies=("$root"/../shared/models/policy/*/*.onnx) model
  [[ -f ${policies[0]} ]] || { policies=() && echo "There is no ../shared, so the only policy is the shoal's." >&2; }
  need_python onnx onnx
  mkdir cases
  python "$root/tests/bindings/dotnet/make_cases.py" "$1/bin/cook" cases
  cp "$root"/tests/compatibility/files/*.jink cases
  for model in "$root/examples/shoal/policy.onnx" "${policies[@]}"; do
    "$1/bin/cook" --quiet "$model" -o "cases/$(basename "${model%/*}").jink"
  done

  gcc -I "$root/engine/include" "$root/tests/bindings/dotnet/record.c" -L "$1" -ljink -Wl,-rpath,"$1" -o record
  for model in cases/*.jink; do ./record "$model" >"${model%.jink}.record"; done
}

# IL2CPP strips what only reflection reaches, and cannot make code at run time.
check_no_reflection() {
  monodis --typeref Jink.dll >types.txt
  grep -q System.Runtime.InteropServices.SafeHandle types.txt || fail "monodis did not list the library's types"
  if grep -v 'Attribute$' types.txt | grep -E 'System\.(Reflection|Activator|Linq\.Expressions|Dynamic)'; then
    fail "the library uses reflection"
  fi
}

# With stand-ins for the native libraries, since the real ones need a build for every platform.
check_unity_package() {
  say "The Unity package"
  local folder
  lay_out_unity_package package
  for folder in Runtime/Plugins/libjink Editor/Plugins/libjink_cook; do
    mkdir "package/${folder%/*}"
    touch "package/$folder".{dll,so,dylib}
  done
  write_unity_metas package
  need_python yaml pyyaml
  python "$root/tests/bindings/dotnet/check_package.py" package "$(jink_version)"
}
