# What ran, how it ended and how long it took. Steps run in subshells, so the record is a file.

record() {
  printf '%-8s %5s s  %s\n' "$1" "$2" "$3" >>"$scratch/summary"
}

# check TITLE COMMAND...: a failure is recorded, and the step goes on.
check() {
  local title=$1 started=$SECONDS outcome=ok
  printf '\n=== %s\n' "$title"
  "${@:2}" || outcome=FAILED
  record "$outcome" $((SECONDS - started)) "$title"
}

# skip WHAT WHY: with CI=true, this fails the run.
skip() {
  printf '\n!!! SKIPPED %s: %s\n' "$1" "$2" >&2
  record SKIPPED 0 "$1: $2"
}

has_failed() {
  grep -qs '^FAILED' "$scratch/summary"
}

summarize() {
  [[ -f $scratch/summary ]] || return 0
  printf '\n=== Summary\n%s\n%-8s %5s s\n' "$(cat "$scratch/summary")" total "$SECONDS"
  if has_failed; then
    echo "Failed. The logs of installers and services are in $logs."
    return 1
  fi
  if [[ ${CI:-} == true ]] && grep -q '^SKIPPED' "$scratch/summary"; then
    echo "Failed: with CI=true, nothing may be skipped."
    return 1
  fi
}
