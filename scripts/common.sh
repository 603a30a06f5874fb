# shellcheck shell=bash
# Shared by the scripts: installing Debian packages, building, and running tests in parallel.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# The reference results of the original Babo Violent server, which are not part of the project.
# shellcheck disable=SC2034
babo_data=$(realpath -m "${RELAN_REFERENCE_DATA:-$root/../shared/data}")/babo

say() { printf '%s\n' "$*" >&2; }

# relan refuses a RELAN_ variable that it does not know. Call this before a script runs relan outside a test rig.
unset_test_variables() { unset RELAN_{FUZZ_TARGET,INSTALLED,REFERENCE_DATA,RELEASE,SANITIZED,SCHEDULES,SCREENSHOTS}; }

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  else
    sudo "$@"
  fi
}

is_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

# Prints the packages that the given lists name. A line is "PACKAGE" or "PACKAGE COMMAND"; the second
# form is skipped if COMMAND is already on the PATH.
listed_packages() {
  local package command
  sed 's/#.*//' "$@" | while read -r package command; do
    [[ -z $package ]] || { [[ -n $command ]] && command -v "$command" >/dev/null; } || echo "$package"
  done
}

install_packages() {
  local architecture
  for architecture in arm64 i386; do
    [[ $* != *:$architecture* ]] || as_root dpkg --add-architecture "$architecture"
  done
  as_root apt-get update -qq || say "Could not update every package list; trying with what there is."
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 "$@"
}

# need_packages LIST...: installs what is missing on Debian 12. On other systems, see explain_packages.
need_packages() {
  package_lists=("$@")
  is_debian_12 || return 0
  local package missing=() installed
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n${db:Status-Status} ${Package}:${Architecture}\n')
  for package in $(listed_packages "$@"); do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  say "Installing: ${missing[*]}"
  if ! install_packages "${missing[@]}" >&2 </dev/null; then
    say "Could not install them. As root, run: apt-get install ${missing[*]}"
    return 1
  fi
}

explain_packages() {
  is_debian_12 && return
  say "Packages are installed for you on Debian 12 only. Here, install what matches these Debian ones:"
  say "  $(listed_packages "${package_lists[@]}" | tr '\n' ' ')"
}

# build PRESET [TARGET...]: configures and builds. Prints only when there is work to do, and only on standard error.
build() {
  local preset=$1 log
  shift
  if ! log=$(cd "$root" && cmake --preset "$preset" 2>&1 </dev/null); then
    say "$log"
    explain_packages
    return 1
  fi
  # Compilers take up to 1 GB each, so there is one for each core and no more.
  (cd "$root" && cmake --build --preset "$preset" --parallel "$(nproc)" ${1:+--target "$@"} </dev/null) |
    { grep --line-buffered -vE '^ninja: no work to do|Re-checking globbed directories' || true; } >&2
}

need_node_packages() {
  [[ $root/node_modules/.package-lock.json -nt $root/package-lock.json ]] ||
    (cd "$root" && npm ci --no-audit --no-fund >&2)
}

# in_parallel FUNCTION FILE...: calls the function once for each test file. Prints the last line of its output if it
# succeeds, and all of its output otherwise. These tests mostly wait, so each core runs two files at a time.
in_parallel() {
  export -f "${1?}"
  # shellcheck disable=SC2016
  printf '%s\n' "${@:2}" | xargs -d '\n' -n 1 -P "$((2 * $(nproc)))" bash -c '
    log=$("$0" "$1" 2>&1 </dev/null) || { echo "$1 FAILED: $log" && exit 1; }
    echo "$1 ($SECONDS s): $(tail -n 1 <<<"$log")"' "$1"
}

run_node_file() {
  local log
  log=$(node --test "$1") || { echo "$log" && return 1; }
  grep -E '^(#|ℹ) pass ' <<<"$log"
}

# Exit code 5 means that the markers select no test of this file.
run_pytest_file() { /usr/bin/python3 -m pytest -q -p no:cacheprovider -m "$MARKERS" "$1" || [[ $? -eq 5 ]]; }

run_node_tests() { in_parallel run_node_file "$@"; }

# run_system_tests MARKERS. The order is reversed so that the Wine tests, which take longest, start first.
run_system_tests() {
  local files
  # This fails if the markers select no test at all.
  /usr/bin/python3 -m pytest -q -p no:cacheprovider --collect-only -m "$1" tests/system | tail -n 1
  mapfile -t files < <(printf '%s\n' tests/system/test_*.py | sort -r)
  MARKERS=$1 in_parallel run_pytest_file "${files[@]}"
}
