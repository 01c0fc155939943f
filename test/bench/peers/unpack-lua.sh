#!/usr/bin/env bash
# Unpacks Debian's nginx with its Lua module under build/, once. Installing them would start a
# system service.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."

source conf/build/steps.sh

target=build/nginx-lua
# luajit2 is OpenResty's branch, which the module is tuned for.
packages=(nginx libnginx-mod-http-lua libnginx-mod-http-ndk lua-resty-core lua-resty-lrucache
  lua-nginx-redis libluajit2-5.1-2 libluajit2-5.1-common)

[[ -d $target ]] && exit
has apt-get || fail "the Lua peer needs apt-get, to fetch these: ${packages[*]}"

download() {
  local pcre
  mapfile -t pcre < <(apt-cache depends libnginx-mod-http-lua | grep -o 'libpcre.*')
  apt-get download "${packages[@]}" "${pcre[@]}"
}
download_afresh() { download || { apt-get update && download; }; }

work=$(mktemp -d build/nginx-lua.XXXXXX)
trap 'rm -rf "$work"' EXIT

say "unpacking in $target: ${packages[*]}"
logged nginx-lua inside "$work" download_afresh
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
mv "$work/root" "$target"
