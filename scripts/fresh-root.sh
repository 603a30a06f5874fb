# shellcheck shell=bash
# Creates a Debian 12 root in $fresh, which is deleted when the calling script exits. Needs root.

command -v debootstrap >/dev/null || install_packages debootstrap
fresh=$(mktemp -d)
trap 'rm -rf --one-file-system "$fresh"' EXIT
chmod 755 "$fresh"
debootstrap --variant=minbase --include=sudo,ca-certificates bookworm "$fresh" >/dev/null
# An installed Debian 12 also has this archive, which is the only one with clang-tidy-22.
echo 'deb http://deb.debian.org/debian-security bookworm-security main' >>"$fresh/etc/apt/sources.list"
cp /etc/hosts "$fresh/etc/hosts"
# npm may be behind a proxy whose CA is only in this machine's trust store.
cp /etc/ssl/certs/ca-certificates.crt "$fresh/outer-certificates.crt"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$fresh/usr/sbin/policy-rc.d"
echo 'player ALL=(ALL) NOPASSWD: ALL' >"$fresh/etc/sudoers.d/player"
chroot "$fresh" useradd --create-home player

# Runs standard input as a script in $fresh, with these arguments. Uses pivot_root: chroot forbids user namespaces.
in_fresh_root() {
  { echo 'set -euxo pipefail; umount -l /mnt' && cat; } >"$fresh/check"
  # shellcheck disable=SC2016
  unshare --mount --pid --fork bash -ec '
    mount --bind "$0" "$0" && cd "$0"
    mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
    pivot_root . mnt
    exec env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 NODE_EXTRA_CA_CERTS=/outer-certificates.crt \
      bash /check "$@"' "$fresh" "$@" </dev/null
}
