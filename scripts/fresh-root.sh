# shellcheck shell=bash
# Makes a new Debian 12 root in $fresh, which goes when the script ends. It needs root.

command -v debootstrap >/dev/null || install_packages debootstrap
fresh=$(mktemp -d)
trap 'rm -rf --one-file-system "$fresh"' EXIT
chmod 755 "$fresh"
debootstrap --variant=minbase --include=sudo,ca-certificates bookworm "$fresh" >/dev/null
cp /etc/hosts "$fresh/etc/hosts"
# npm may be behind a proxy that only this machine's certificates vouch for.
cp /etc/ssl/certs/ca-certificates.crt "$fresh/outer-certificates.crt"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$fresh/usr/sbin/policy-rc.d"
echo 'player ALL=(ALL) NOPASSWD: ALL' >"$fresh/etc/sudoers.d/player"
chroot "$fresh" useradd --create-home player

# Runs the script on standard input there, with these arguments. The kernel refuses user namespaces under chroot, so this pivots.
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
