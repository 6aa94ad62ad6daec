# shellcheck shell=bash
# Finds or installs Rust. Needs setup.sh.

rust_minor=85

is_recent_cargo() {
  [[ $("$1" --version 2>/dev/null) =~ ^cargo\ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= rust_minor))
}

# Sets $cargo. Debian 12 calls its recent Rust "web", and Ubuntu's carries the version.
need_cargo() {
  local package
  cargo=cargo
  is_recent_cargo "$cargo" && return
  for package in cargo-web cargo-1.$rust_minor cargo; do
    if apt_offers "$package"; then
      install_packages "$package"
      if [[ $package == cargo-1.* ]]; then
        cargo=$package
        export RUSTC=rustc-1.$rust_minor
      else # An older one of rustup's would come first on the PATH.
        cargo=/usr/bin/cargo
        export RUSTC=/usr/bin/rustc
      fi
      break
    fi
  done
  is_recent_cargo "$cargo" || die "This needs Rust 1.$rust_minor or newer. Install it with rustup."
}

# Sets $rust_tools to the folder with the rustfmt and clippy-driver of need_cargo's Rust.
need_rust_linters() {
  rust_tools=$("${RUSTC:-rustc}" --print sysroot)/bin
  [[ ! -x $rust_tools/rustfmt || ! -x $rust_tools/clippy-driver ]] || return 0
  if [[ $rust_tools != /usr/* ]] && command -v rustup >/dev/null; then
    say "About to add rustfmt and clippy with rustup"
    rustup component add rustfmt clippy
  elif [[ $cargo == cargo-1.* ]]; then
    install_packages "rustfmt-1.$rust_minor" "rust-1.$rust_minor-clippy"
  elif apt_offers rustfmt-web; then
    install_packages rustfmt-web rust-web-clippy
  else
    install_packages rustfmt rust-clippy
  fi
  [[ -x $rust_tools/rustfmt && -x $rust_tools/clippy-driver ]] ||
    die "Install rustfmt and clippy for the Rust in $rust_tools, and try again."
}
