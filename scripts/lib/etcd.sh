# shellcheck shell=bash
# Puts etcd on the PATH, for the witness's tests. Needs setup.sh.

# Only unpacked, since installing the package would start a server that outlives the tests.
need_etcd() {
  # shellcheck disable=SC2154 # From setup.sh.
  local home=$cache/etcd
  export PATH=$PATH:$home/usr/bin
  if ! command -v etcd >/dev/null && apt_offers etcd-server; then
    say "About to unpack the package etcd-server into $home"
    mkdir -p "$home"
    (cd "$home" && apt-get download -qq etcd-server && dpkg -x ./*.deb . && rm ./*.deb) >&2 ||
      die "Could not fetch etcd. Mend what apt-get says above, then try again."
  fi
}
