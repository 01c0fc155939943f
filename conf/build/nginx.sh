# shellcheck shell=bash
# Configures and compiles nginx with the module, one tree a variant under build/nginx/.

# From inside a variant's tree. nginx's configure cannot take a path with a space in it, and a
# relative one has none wherever the checkout lies.
CHECKOUT=../../../..

build_nginx() {
  local variant=$1 version=1.26.3 arguments=()
  local folder=build/nginx/$variant
  case $variant in
    dynamic) choose_dynamic_arguments ;;
    *) choose_static_arguments "$variant" ;;
  esac

  local recipe
  recipe="$version ${arguments[*]} ${CC:-} ${NGINX_SRC:-} $(cksum nginx-module/config)"
  # The list of sources counts as well, since config may collect them with a wildcard.
  recipe+=" $(find nginx-module native -name build -prune -o -name '*.[ch]' -print | sort | cksum)"
  if [[ -e ${NGINX_SRC:-} ]]; then recipe+=" $(fingerprint -H "$NGINX_SRC")"; fi
  if ! stamp_matches "$folder/configured" "$recipe"; then
    configure_nginx "$variant" "$version" "${arguments[@]}"
    echo "$recipe" >"$folder/configured"
  fi

  if [[ $variant == dynamic ]]; then
    compile_nginx dynamic modules
    publish "$folder" "$folder"/tree/objs/*.so
    say "add to nginx.conf: load_module $(echo "$PWD/$folder"/*.so);"
  else
    compile_nginx "$variant" binary
    publish "$folder" "$folder/tree/objs/nginx"
  fi
}

# Sets the caller's `version` and `arguments`.
choose_static_arguments() {
  local compile='-O2' link=''
  if [[ $1 == 1.22 ]]; then version=1.22.1; fi
  if [[ $1 == asan ]]; then
    local sanitize='-fsanitize=address,undefined -fno-sanitize-recover=all'
    # Without NGX_DEBUG_PALLOC an overrun stays inside its pool, where ASan cannot see it.
    compile="-O1 -fno-omit-frame-pointer -DNGX_DEBUG_PALLOC=1 $sanitize"
    link="$sanitize $CHECKOUT/conf/build/sanitizer-options.c"
  fi
  arguments=(
    "--add-module=$CHECKOUT/nginx-module" "--with-cc-opt=$compile" "--with-ld-opt=$link"
    --with-http_ssl_module --with-http_realip_module --with-http_stub_status_module
  )
}

# Sets the caller's `version` and `arguments` to suit the installed nginx.
choose_dynamic_arguments() {
  local about
  about=$(installed_nginx -V 2>&1) || fail "--dynamic builds for the nginx on PATH; there is none"
  version=$(sed -n 's|^nginx version: [^/]*/\([0-9.]*\).*|\1|p' <<<"$about")
  if [[ $about == *--with-compat* ]]; then
    arguments=(--with-compat)
  else
    # Without --with-compat, the layout of nginx's structures depends on its options.
    mapfile -t arguments < <(sed -n 's/^configure arguments://p' <<<"$about" |
      xargs -r printf '%s\n' | grep -Ev '^--(add-(dynamic-)?module=|builddir=|with-.*=dynamic$)')
  fi
  arguments+=("--add-dynamic-module=$CHECKOUT/nginx-module")
}

installed_nginx() { PATH=$PATH:/usr/local/sbin:/usr/sbin:/usr/local/nginx/sbin nginx "$@"; }

configure_nginx() {
  local variant=$1 version=$2 tree=build/nginx/$1/tree found
  shift 2
  rm -rf "$tree" "build/nginx/$variant/configured"
  copy_nginx_source "$version" "$tree"
  found=$(nginx_version_of "$tree")
  if [[ $variant =~ ^(dynamic|1\.22)$ && $found != "$version" ]]; then
    fail "this build needs the source of nginx $version, but NGINX_SRC holds $found"
  fi
  say "configuring nginx $found ($variant)"
  logged "configure-$variant" inside "$tree" sh ./configure "$@"
  if [[ $variant == asan ]]; then
    # nginx's own files load unaligned words and copy zero bytes from NULL on purpose.
    echo 'objs/src/%.o: CFLAGS += -fno-sanitize=undefined' >>"$tree/objs/Makefile"
  fi
}

compile_nginx() {
  local variant=$1 target=$2 tree=build/nginx/$1/tree
  local make=(make -C "$tree" -f objs/Makefile "$target")
  if "${make[@]}" --question &>/dev/null; then return; fi
  say "compiling nginx ($variant)"
  logged "make-$variant" "${make[@]}" --silent -j "$(cores)"
}

# publish FOLDER FILE: by rename, so that a running nginx keeps the file it started from.
publish() {
  local target=$1/${2##*/}
  [[ $2 -nt $target ]] || return 0
  cp "$2" "$target.new"
  mv "$target.new" "$target"
}
