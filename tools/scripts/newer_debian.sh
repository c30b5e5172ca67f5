# shellcheck shell=bash
# Sourced after setup.sh by the scripts that need a program from a later Debian.

# unpack_from_suite SUITE FOLDER PACKAGE...: installing from there would replace this system's C library. So the packages
# and all that they depend on are unpacked into FOLDER/root, with apt settings of their own.
unpack_from_suite() (
  local suite=$1 folder=$2
  say "Fetching ${*:3}"
  rm -rf "$folder/root" "$folder/apt"
  mkdir -p "$folder"/apt/{lists,archives}/partial
  cd "$folder/apt" || return
  touch status
  apt-get indextargets "Label: Debian" \
    --format "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] \$(REPO_URI) $suite main" | sort -u >sources.list
  local package apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD" -o APT::Sandbox::User=root)
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends "${@:3}"
  for package in archives/*.deb; do dpkg -x "$package" ../root; done
  rm -r "$folder/apt"
)
