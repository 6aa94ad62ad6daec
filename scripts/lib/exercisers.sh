# shellcheck shell=bash
# Builds fsx and pjdfstest from crates.io, once, into the cache. Needs setup.sh.

exercisers=(fsx@0.3.2 pjdfstest@0.2.2)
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
      fi
      break
    fi
  done
  is_recent_cargo "$cargo" || die "The tests need Rust 1.$rust_minor or newer. Install it with rustup."
}

need_exercisers() {
  # shellcheck disable=SC2154 # From setup.sh.
  local crate tools=$cache/tools
  for crate in "${exercisers[@]}"; do
    if ! grep -qs "^\"${crate/@/ } " "$tools/.crates.toml"; then
      install_packages libacl1-dev
      need_cargo
      say "About to build $crate from crates.io into $tools"
      "$cargo" install --quiet --locked --debug --root "$tools" "$crate"
    fi
  done
  export PATH=$tools/bin:$PATH
}
