# shellcheck shell=bash
# Finds which system packages are missing, and installs them where it may.

missing_packages=()

# need_command PACKAGE COMMAND...: any one of the commands will do.
need_command() {
  local package=$1 name
  shift
  for name; do
    if PATH=$PATH:/usr/local/sbin:/usr/sbin:/usr/libexec has "$name"; then return; fi
  done
  missing_packages+=("$package")
}

# need_header PACKAGE HEADER...: any one of the headers will do.
need_header() {
  local package=$1 header
  shift
  for header; do
    if [[ -f /usr/include/$header ]]; then return; fi
    if "${CC:-cc}" -E -DPCRE2_CODE_UNIT_WIDTH=8 -include "$header" - </dev/null &>/dev/null; then
      return
    fi
  done
  missing_packages+=("$package")
}

need_build_tools() {
  need_command gcc "${CC:-cc}"
  need_command g++ "${CXX:-g++}"
  need_command make make
  need_command python3 python3
  need_command util-linux flock
  need_header libssl-dev openssl/evp.h
  need_header libpcre2-dev pcre2.h pcre.h
  need_header zlib1g-dev zlib.h
  # dpkg-source applies Debian's patches to nginx.
  if [[ -z ${NGINX_SRC:-} ]] && has apt-get; then need_command dpkg-dev dpkg-source; fi
}

need_servers() {
  # The -core packages hold the programs without a system service.
  need_command mariadb-server-core mariadbd mysqld
  need_command mariadb-client-core my_print_defaults mysqld
  need_command memcached memcached
}

install_missing_packages() {
  ((${#missing_packages[@]})) || return 0
  if ! has apt-get; then
    fail "these are missing (Debian's names); install them and run again: ${missing_packages[*]}"
  fi
  if (($(id -u) != 0)); then
    fail "system packages are missing; install them and run again:
  sudo apt-get install --no-install-recommends ${missing_packages[*]}"
  fi
  if has flock; then locked packages install_packages; else install_packages; fi
  missing_packages=()
}

install_packages() {
  say "installing system packages: ${missing_packages[*]}"
  mkdir -p build/logs
  # One unreachable third-party source fails the update, yet Debian's own lists arrive.
  apt-get update >build/logs/apt-update.log 2>&1 || true
  logged apt-install env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-remove \
    --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing_packages[@]}"
  local service
  for service in memcached postgresql rabbitmq-server redis-server; do
    if [[ " ${missing_packages[*]} " == *" $service "* ]]; then retire_service "$service"; fi
  done
}

# Debian starts and enables a service with its package. Skein runs private copies instead.
retire_service() {
  say "turning off the system $1 service that came with the package"
  if [[ -d /run/systemd/system ]]; then
    systemctl disable --now "$1"
  else
    invoke-rc.d "$1" stop && update-rc.d "$1" disable
  fi >"build/logs/retire-$1.log" 2>&1 ||
    say "could not turn it off, so it may be running: see build/logs/retire-$1.log"
}
