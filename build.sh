#!/usr/bin/env bash
# Builds Skein: nginx with the module, the Node addon and the TypeScript. See docs/running/deploying.md.
set -euo pipefail

usage() {
  cat <<'TEXT'
Usage: ./build.sh [OPTION]...

  (no option)      build nginx as build/nginx/default/nginx, the addon and dist/
  --variant NAME   build build/nginx/NAME/nginx instead: asan (ASan and UBSan) or 1.22
  --dynamic        build a module for the installed nginx instead, in build/nginx/dynamic/
  --only PART      build one part: nginx, addon or typescript
  --no-servers     do not ask for MariaDB and memcached, which only `skein up` and the tests run

NGINX_SRC names an nginx source folder or tarball to use in place of a download.
TEXT
}

if [[ -n ${NGINX_SRC:-} ]]; then NGINX_SRC=$(realpath -m -- "$NGINX_SRC"); fi
cd "$(dirname "${BASH_SOURCE[0]}")"

source conf/build/steps.sh
source conf/build/packages.sh
source conf/build/nginx-source.sh
source conf/build/nginx.sh
source conf/build/node.sh

variant=default
only=
servers=yes
while (($#)); do
  case $1 in
    --variant)
      [[ ${2:-} =~ ^(default|asan|1\.22)$ ]] || fail "--variant takes default, asan or 1.22"
      variant=$2
      shift
      ;;
    --only)
      [[ ${2:-} =~ ^(nginx|addon|typescript)$ ]] || fail "--only takes nginx, addon or typescript"
      only=$2 servers=
      shift
      ;;
    --dynamic) variant=dynamic servers= ;;
    --no-servers) servers= ;;
    -h | --help) usage && exit ;;
    *) fail "unknown option $1 (see ./build.sh --help)" ;;
  esac
  shift
done

wanted() { [[ -z $only || $only == "$1" ]]; }

check_node_version
need_build_tools
if [[ $servers ]]; then need_servers; fi
install_missing_packages

if [[ $only != nginx ]]; then locked node-modules install_node_modules; fi
if wanted typescript; then locked typescript compile_typescript; fi
if wanted addon; then locked addon build_addon; fi
if wanted nginx; then locked "nginx-$variant" build_nginx "$variant"; fi
