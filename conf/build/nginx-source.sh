# shellcheck shell=bash
# Gets nginx's source: NGINX_SRC, else Debian's patched source package, else nginx.org.

declare -A NGINX_ORG_SHA256=(
  [1.22.1]=9ebb333a9e82b952acd3e2b4aeb1d4ff6406f72491bab6cd9fe69f0dea737f31
  [1.26.3]=69ee2b237744036e61d24b836668aad3040dda461fe6f570f1787eab570c75aa
)
declare -A DEBIAN_SUITE=([1.22.1]=bookworm [1.26.3]=trixie)

nginx_version_of() { sed -n 's/^#define NGINX_VERSION *"\(.*\)"/\1/p' "$1/src/core/nginx.h"; }

# copy_nginx_source VERSION FOLDER: makes FOLDER a tree of its own that configure may write to.
copy_nginx_source() {
  local version=$1 tree=$2
  mkdir -p "$tree"
  if [[ -z ${NGINX_SRC:-} ]]; then
    locked "source-$version" download_nginx_source "$version"
    cp -R "build/source/nginx-$version/." "$tree"
  elif [[ -d $NGINX_SRC ]]; then
    [[ -f $NGINX_SRC/src/core/nginx.h ]] || fail "NGINX_SRC ($NGINX_SRC) holds no nginx source"
    tar -c -C "$NGINX_SRC" --exclude=./objs --exclude=./.git . | tar -x -C "$tree"
  else
    tar -xf "$NGINX_SRC" -C "$tree" --strip-components=1 ||
      fail "NGINX_SRC ($NGINX_SRC) is neither a folder nor a tarball"
    [[ -f $tree/src/core/nginx.h ]] || fail "NGINX_SRC ($NGINX_SRC) holds no nginx source"
  fi
  chmod -R u+w "$tree"
  # A checkout of nginx's repository keeps the script under auto/.
  [[ -f $tree/configure ]] || cp "$tree/auto/configure" "$tree/configure"
}

download_nginx_source() {
  local version=$1 work=$PWD/build/source/download-$1 log=build/logs/source-$1.log
  [[ ! -d build/source/nginx-$version ]] || return 0
  rm -rf "$work"
  mkdir -p "$work" build/logs
  say "fetching the source of nginx $version"
  if ! from_debian "$version" "$work" >"$log" 2>&1; then
    say "apt has no source for nginx $version; trying nginx.org"
    from_nginx_org "$version" "$work" >>"$log" 2>&1 ||
      fail "could not get nginx $version: $(tail -n 1 "$log")
  The whole output is in $log. Set NGINX_SRC to a source folder or tarball and run again."
  fi
  mv "$work/nginx-$version" build/source/
  rm -rf "$work"
}

# Prints deb-src lines for the mirror this system uses: its own suites, or on Debian the suite
# that carries the version.
source_list() {
  local version=$1 system codename mirror suite
  local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  # shellcheck source=/dev/null
  read -r system codename < <(source /etc/os-release && echo "$ID ${VERSION_CODENAME:-}")
  apt-get update --print-uris | sed -n "s|^'\(.*\)/dists/\([^/]*\)/InRelease'.*|\1 \2|p" |
    while read -r mirror suite; do
      if [[ $system == debian && $suite == "$codename" ]]; then
        echo "deb-src [signed-by=$keyring] $mirror ${DEBIAN_SUITE[$version]:-$suite} main"
      elif [[ $system != debian && $suite =~ ^$codename(-updates)?$ ]]; then
        echo "deb-src $mirror $suite main"
      fi
    done | sort -u
}

# Lists and caches are private, so this needs no root and leaves the system's apt as it was.
from_debian() {
  local version=$1 work=$2 release
  local options=(
    -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
    -o Acquire::Languages=none -o Acquire::Retries=2
  )
  has apt-get && has dpkg-source || return
  mkdir -p "$work/parts" "$work/lists/partial" "$work/cache/archives/partial"
  source_list "$version" >"$work/sources.list"
  apt-get "${options[@]}" update || true
  release=$(apt-cache "${options[@]}" showsrc --only-source nginx |
    sed -n "s/^Version: \($version-.*\)/\1/p" | sort -V | tail -n 1)
  [[ $release ]] || return
  inside "$work" apt-get "${options[@]}" source --only-source "nginx=$release"
}

from_nginx_org() {
  local version=$1 work=$2 url=https://nginx.org/download/nginx-$1.tar.gz
  local pinned=${NGINX_ORG_SHA256[$1]:-} tarball=$2/nginx.tar.gz
  if [[ -z $pinned ]]; then
    echo "no checksum is pinned for that version"
    return 1
  fi
  if has curl; then
    curl --fail --silent --show-error --location --connect-timeout 20 -o "$tarball" "$url" || return
  else
    wget --no-verbose --timeout=20 --tries=2 -O "$tarball" "$url" || return
  fi
  if [[ $(sha256sum <"$tarball") != "$pinned "* ]]; then
    echo "$url does not match its pinned checksum"
    return 1
  fi
  rm -rf "$work/nginx-$version"
  tar -xzf "$tarball" -C "$work"
}
