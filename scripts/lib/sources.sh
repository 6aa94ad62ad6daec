# shellcheck shell=bash

# The checkout's own files that match a find expression, each followed by a zero byte.
sources() {
  find . \( -name target -o -name .git \) -prune -o -type f \( "$@" \) -print0
}
