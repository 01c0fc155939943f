# shellcheck shell=bash
# What every build step uses: messages, locks, logs and the test for "nothing changed".

say() { printf 'build: %s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

cores() { getconf _NPROCESSORS_ONLN; }

# locked NAME COMMAND...: runs the command while no other build runs the step of that name.
locked() {
  local name=$1
  shift
  mkdir -p build/locks
  (
    if ! flock -n 9; then
      say "waiting for another build ($name)"
      flock 9
    fi
    "$@"
  ) 9>"build/locks/$name"
}

# logged NAME COMMAND...: keeps the output in build/logs/NAME.log, and shows its end on failure.
logged() {
  local log=build/logs/$1.log
  shift
  mkdir -p build/logs
  "$@" >"$log" 2>&1 && return
  tail -n 40 "$log" >&2
  fail "that step failed; its whole output is in $log"
}

# inside FOLDER COMMAND...
inside() { (cd "$1" && shift && "$@"); }

# fingerprint FIND-ARGUMENT...: changes when a file found is edited, added, removed or renamed.
fingerprint() { find "$@" -type f -printf '%p %s %T@\n' | sort | cksum; }

# stamp_matches FILE TEXT: whether the step that wrote FILE last ran on these inputs.
stamp_matches() { [[ -f $1 && $(<"$1") == "$2" ]]; }
