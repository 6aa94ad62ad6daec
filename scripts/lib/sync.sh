# shellcheck shell=bash
# The sync clients that the tests run. Needs setup.sh. Installing them starts neither.

new_rclone_version=1.73.3

need_sync_clients() {
  install_packages rclone syncthing
}

# Debian's rclone cannot serve S3. Sets NEW_RCLONE if a newer one can be had.
want_new_rclone() {
  # shellcheck disable=SC2154 # From setup.sh.
  local home=$cache/rclone-$new_rclone_version
  if [[ ! -x $home/bin/rclone ]] && command -v micromamba >/dev/null; then
    say "About to install rclone $new_rclone_version from conda-forge into $home"
    micromamba create -y -q -p "$home" -c conda-forge "rclone=$new_rclone_version" >&2 ||
      say "That failed, so what needs it is left out."
  fi
  [[ ! -x $home/bin/rclone ]] || export NEW_RCLONE=$home/bin/rclone
}
