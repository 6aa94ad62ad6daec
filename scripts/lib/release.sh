# shellcheck shell=bash
# The release that today's code has to stay compatible with. Needs setup.sh.

release=e7dac9cccdb4487431a4247ff10a092a38a61efe
# shellcheck disable=SC2154 # From setup.sh.
release_tree=$cache/releases/$release

# Tells the tests where it is, if it has been built and its JDK is still there.
find_release() {
  local product=$release_tree/packaging/target/coffer
  [[ -e $product/built && -x $product/runtime/bin/java ]] && export COFFER_RELEASE=$product
}

# Builds it from this repository's history, once. Without that commit, the tests that need it skip.
need_release() (
  mkdir -p "$cache/releases"
  exec 9>"$release_tree.lock"
  flock 9
  find_release && return
  if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
    say "This checkout lacks commit ${release:0:7}, so compatibility with it goes untested."
    return
  fi
  say "About to build release ${release:0:7} into $release_tree"
  rm -rf -- "$release_tree"
  mkdir "$release_tree"
  git archive "$release" | tar -xm -C "$release_tree"
  env -u SGX_SDK "$release_tree/scripts/build" 9>&-
)
