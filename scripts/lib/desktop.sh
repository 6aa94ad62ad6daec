# shellcheck shell=bash
# The packages of the desktop app. Needs setup.sh.

need_window_packages() {
  command -v apt-get >/dev/null || return 0
  local gtk=libgtk-3-0
  # Debian 13 and Ubuntu 24.04 renamed it, together with apt's own library.
  if [[ $(dpkg-query -W -f '${db:Status-Status}' libgtk-3-0t64 2>/dev/null) == installed ]] ||
    dpkg --compare-versions "$(dpkg-query -W -f '${Version}' apt)" ge 2.7.14; then
    gtk=libgtk-3-0t64
  fi
  install_packages $gtk libxtst6 xdg-utils
}

need_window_test_packages() {
  need_window_packages
  install_packages dbus fonts-dejavu-core gir1.2-gtk-3.0 gnome-keyring libglib2.0-bin \
    libsecret-tools openbox python3-dbus python3-gi systemd x11-utils xclip xdotool xvfb
}
