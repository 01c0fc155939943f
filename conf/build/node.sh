# shellcheck shell=bash
# The Node side: packages, TypeScript and the addon.

check_node_version() {
  has node || fail "Node.js 20.19 or later is needed, and there is no node on PATH"
  NODE_VERSION=$(node --version)
  printf '%s\n' v20.19.0 "$NODE_VERSION" | sort --version-sort --check=quiet ||
    fail "Node.js 20.19 or later is needed; this is $NODE_VERSION"
}

# Node's own search, since an installed package finds its dependencies above its folder.
package_file() { node -p 'require.resolve(process.argv[1])' "$1"; }

install_node_modules() {
  # A package that npm installed has no lock file, and has its dependencies already.
  [[ -f package-lock.json ]] || return 0
  local stamp=node_modules/.skein-lock lock
  lock=$(cksum package-lock.json)
  if stamp_matches "$stamp" "$lock"; then return; fi
  if ! node conf/build/lock-is-installed.js; then
    say "installing npm packages"
    logged npm-ci npm ci --include=dev --no-audit --no-fund
  fi
  echo "$lock" >"$stamp"
}

typescript_inputs() { fingerprint control tsconfig.json package*.json; }

# A package's tarball brings dist/ with it.
came_compiled() { [[ ! -f package-lock.json && -d dist && ! -f build/typescript ]]; }

compile_typescript() {
  if came_compiled; then return; fi
  local inputs project
  inputs=$(typescript_inputs)
  if [[ -d dist ]] && stamp_matches build/typescript "$inputs $(fingerprint dist)"; then return; fi
  say "compiling TypeScript"
  : >build/typescript
  drop_stale_output
  # Code for the browser has a project of its own.
  for project in tsconfig.json control/*/tsconfig.json; do
    [[ -f $project ]] || continue
    logged typescript node "$(package_file typescript/bin/tsc)" --project "$project"
  done
  echo "$inputs $(fingerprint dist)" >build/typescript
}

# tsc neither removes the output of a deleted source nor notices that an output is gone.
drop_stale_output() {
  [[ -d dist ]] || return 0
  local file name
  while IFS= read -r file; do
    name=${file%.map}
    name=${name%.d.ts}
    [[ -f control/${name%.js}.ts ]] || rm "dist/$file"
  done < <(find dist -type f \( -name '*.js' -o -name '*.js.map' -o -name '*.d.ts' \) -printf '%P\n')
  while IFS= read -r file; do
    [[ -f dist/${file%.ts}.js ]] || rm -f dist/.tsbuildinfo
  done < <(find control -name '*.ts' ! -name '*.d.ts' -printf '%P\n')
  find dist -mindepth 1 -type d -empty -delete
}

build_addon() {
  local recipe inputs gyp prefix headers=()
  recipe="$NODE_VERSION $PWD $(cksum native/binding.gyp)"
  inputs="$recipe $(fingerprint native package*.json -path native/build -prune -o)"
  if [[ -f native/build/Release/skein.node ]] && stamp_matches native/build/built "$inputs"; then
    return
  fi
  say "compiling the addon"
  gyp=(node "$(package_file node-gyp/bin/node-gyp.js)" --directory=native --loglevel=error)
  # Left to itself, node-gyp downloads headers that most installations of Node already have.
  prefix=$(node -p 'path.resolve(process.execPath, "../..")')
  if [[ -f $prefix/include/node/node.h ]]; then headers=("--nodedir=$prefix"); fi
  if ! stamp_matches native/build/configured "$recipe"; then
    rm -rf native/build
    logged addon-configure "${gyp[@]}" configure "${headers[@]}"
    echo "$recipe" >native/build/configured
  fi
  logged addon "${gyp[@]}" build --jobs "$(cores)"
  echo "$inputs" >native/build/built
}
