# shellcheck shell=bash
# What the scripts share: the project's folder, and installing Debian packages.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '%s\n' "$*" >&2; }

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  else
    sudo "$@"
  fi
}

is_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

# Prints the packages that the given lists name. A line is "PACKAGE" or "PACKAGE COMMAND"; the second
# form is left out if that command is there, wherever it came from.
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

# need_packages LIST...: installs what is missing on Debian 12. Elsewhere it leaves that to explain_packages.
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

# build PRESET [TARGET...]: quiet unless it has work to do, and never on standard output.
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
    { grep --line-buffered -vx 'ninja: no work to do.' || true; } >&2
}

need_node_packages() {
  [[ $root/node_modules/.package-lock.json -nt $root/package-lock.json ]] ||
    (cd "$root" && npm ci --no-audit --no-fund >&2)
}
