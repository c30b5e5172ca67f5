# shellcheck shell=bash disable=SC2154
# The Unity package, for tools/package.

# Takes the libraries out of the archives in dist/. Unity has no player for Linux on Arm.
unity_package() {
  local version work=$root/build-package/unity target archive
  version=$(jink_version)
  need_packages llvm-19
  rm -rf "$work"
  mkdir -p "$work"
  for target in linux-x64.tar.gz windows-x64.zip macos-arm64.tar.gz macos-x64.tar.gz; do
    archive=$root/dist/jink-$version-$target
    [[ -f $archive ]] || fail "the Unity package needs ${archive##*/}. Run: tools/package ${target%%.*}"
    cmake -E chdir "$work" cmake -E tar xf "$archive"
  done

  local package=$work/package unpacked=$work/jink-$version library
  lay_out_unity_package "$package"
  for library in Runtime/Plugins/libjink Editor/Plugins/libjink_cook; do
    local name=${library##*/}
    mkdir "$package/${library%/*}"
    cp "$unpacked-linux-x64/lib/$name.so" "$package/$library.so"
    cp "$unpacked-windows-x64/bin/$name.dll" "$package/$library.dll"
    llvm-lipo-19 -create "$unpacked"-macos-{arm64,x64}/lib/"$name.dylib" -output "$package/$library.dylib"
  done
  cp -r "$unpacked-linux-x64/share/doc/jink/licences" "$package/Licences~"
  write_unity_metas "$package"
  tar -czf "$root/dist/com.jink.inference-$version.tgz" -C "$work" --owner=0 --group=0 --sort=name package
}

# lay_out_unity_package FOLDER: all but the native libraries. Unity compiles the C# library from its sources.
lay_out_unity_package() {
  cp -r "$root/bindings/dotnet/unity" "$1"
  cp -r "$root/bindings/dotnet/src" "$1/Runtime/Core"
  cp "$root/LICENSE" "$1/LICENSE.md"
  mkdir "$1/Documentation~"
  cp "$root/docs/dotnet.md" "$1/Documentation~/index.md"
  sed -i "s/@VERSION@/$(jink_version)/" "$1/package.json"
}

# write_unity_metas FOLDER: projects refer to a file by its GUID, which here is a hash of its path in the package. So
# to move or rename JinkAsset.cs or JinkImporter.cs would cut every project's assets loose.
write_unity_metas() {
  local paths path
  mapfile -t paths < <(find "$1" -mindepth 1 -name '*~' -prune -o -printf '%P\n')
  for path in "${paths[@]}"; do
    {
      echo "fileFormatVersion: 2"
      echo "guid: $(printf 'com.jink.inference/%s' "$path" | md5sum | cut -c1-32)"
      [[ ! -d $1/$path ]] || echo "folderAsset: yes"
      case $path in
        *.dll) unity_plugin_settings "$path" Windows Win64 x86_64 ;;
        *.so) unity_plugin_settings "$path" Linux Linux64 x86_64 ;;
        *.dylib) unity_plugin_settings "$path" OSX OSXUniversal AnyCPU ;;
      esac
    } >"$1/$path.meta"
  done
}

# unity_plugin_settings PATH EDITOR PLAYER CPU: a library serves its system's editor, and under Runtime/ its player too.
unity_plugin_settings() {
  local in_player=0
  [[ $1 != Runtime/* ]] || in_player=1
  cat <<END
PluginImporter:
  serializedVersion: 2
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {}
  - first:
      Editor: Editor
    second:
      enabled: 1
      settings:
        CPU: $4
        DefaultValueInitialized: true
        OS: $2
  - first:
      Standalone: $3
    second:
      enabled: $in_player
      settings:
        CPU: $4
END
}
