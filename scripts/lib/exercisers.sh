# shellcheck shell=bash
# Builds fsx and pjdfstest from crates.io, once, into the cache. Needs setup.sh and rust.sh.

exercisers=(fsx@0.3.2 pjdfstest@0.2.2)

need_exercisers() {
  # shellcheck disable=SC2154 # From setup.sh.
  local crate tools=$cache/tools
  for crate in "${exercisers[@]}"; do
    if ! grep -qs "^\"${crate/@/ } " "$tools/.crates.toml"; then
      install_packages libacl1-dev
      need_cargo
      say "About to build $crate from crates.io into $tools"
      # shellcheck disable=SC2154 # From need_cargo.
      "$cargo" install --quiet --locked --debug --root "$tools" "$crate"
    fi
  done
  export PATH=$tools/bin:$PATH
}
