# shellcheck shell=bash
# The sync clients that the tests run. Needs setup.sh. Installing them starts neither.

need_sync_clients() {
  install_packages rclone syncthing
}
