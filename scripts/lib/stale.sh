# shellcheck shell=bash

# enclave/sgx/CMakeLists.txt records the same.
sgx_settings() { printf %s "$SGX_SDK;${COFFER_SGX_KEY:-};${COFFER_SGX_SIGNATURE:-}"; }

# Whether the product in the checkout $1 is missing, or older than one of its sources. The stamp
# carries the time at which the build began, so an edit during a build counts.
is_stale() (
  cd -- "$1" || return
  local out=packaging/target/coffer
  [[ -e $out/built && -x $out/runtime/bin/java ]] || return 0
  # A shell without SGX_SDK leaves alone a product that has SGX, until a source changes.
  [[ -z ${SGX_SDK:-} || $(sgx_settings) == "$(cat $out/lib/sgx/simulation/settings 2>/dev/null)" ]] || return 0
  [[ -n $(find pom.xml CMakeLists.txt ./*/pom.xml ./*/src/main packaging/{files,assemble} \
    enclave/{CMakeLists.txt,include,sgx,src} sgxlib-native/{CMakeLists.txt,src} \
    -newer $out/built -print -quit) ]]
)
