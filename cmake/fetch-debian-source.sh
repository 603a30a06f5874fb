#!/usr/bin/env bash
# fetch-debian-source.sh FOLDER PACKAGE [APT-OPTION...]: downloads a source package of this system's distribution into
# FOLDER. apt gets private lists, so this needs no root, and the machine's sources stay unchanged.
set -euo pipefail

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
  -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
mkdir -p "$state/lists/partial" "$1"
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # apt expands these
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
  grep -E " $release(-security|-updates)? main\$" | sort -u >"$state/sources.list"
"${apt[@]}" update
cd "$1"
"${apt[@]}" source --download-only "${@:3}" "$2"
