# shellcheck shell=bash disable=SC2154
# Sourced after setup.sh. Debian has no .NET, so the C# tools come from conda-forge.

# need_conda_program PROGRAM PACKAGE FOLDER: unless the system has it, puts the package's FOLDER last on the PATH.
need_conda_program() {
  ! command -v "$1" >/dev/null || return 0
  local prefix=$cache/conda/${2/=/-}
  if [[ ! -x $prefix/$3/$1 ]]; then
    command -v micromamba >/dev/null || fail "there is no $1, and no micromamba to install $2 from conda-forge"
    say "Installing $2"
    micromamba create --quiet --yes --prefix "$prefix" -c conda-forge "$2" >&2 || fail "cannot install $2"
  fi
  export PATH=$PATH:$prefix/$3
}

need_dotnet() {
  need_conda_program dotnet dotnet-sdk=8 lib/dotnet
  export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
    DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
}

need_mono() { need_conda_program mono mono bin; }

# build_csharp CONFIGURATION: builds the library, the Unity package's scripts and the tests into build-dotnet/.
build_csharp() {
  dotnet build "$root/tests/bindings/dotnet" --configuration "$1" --disable-build-servers -maxCpuCount:1 \
    --verbosity quiet -consoleLoggerParameters:NoSummary
}

# lint_csharp [--fix]: checks the format, and compiles with the analyzers' and the compiler's warnings as errors.
lint_csharp() {
  need_dotnet
  local format=(dotnet format whitespace "$root" --folder --include bindings/dotnet/ tests/bindings/dotnet/) status=0
  [[ ${1:-} == --fix ]] || format+=(--verify-no-changes)
  "${format[@]}" || status=1
  build_csharp Lint || status=1
  return $status
}
