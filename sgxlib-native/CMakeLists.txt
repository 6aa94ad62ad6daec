find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)
pkg_check_modules(ARGON2 REQUIRED IMPORTED_TARGET libargon2)
# Linked statically where possible: its soname differs between the distributions we run on.
find_library(UNISTRING NAMES libunistring.a unistring REQUIRED)

# Only its headers: the libraries are loaded when a TPM is first used.
pkg_check_modules(TSS REQUIRED tss2-esys>=3.0)

add_library(coffer_host STATIC
  src/library_enclave.cpp src/password.cpp src/problem.cpp src/protection.cpp src/tpm.cpp
  src/tpm_connection.cpp src/tpm_counter.cpp src/tpm_evidence.cpp)
target_include_directories(coffer_host PUBLIC src)
target_include_directories(coffer_host SYSTEM PRIVATE ${TSS_INCLUDE_DIRS})
target_link_libraries(coffer_host
  PUBLIC coffer_enclave PRIVATE OpenSSL::Crypto PkgConfig::ARGON2 ${UNISTRING} ${CMAKE_DL_LIBS})
if(SGX_SDK)
  target_sources(coffer_host
    PRIVATE src/sgx/installed.cpp src/sgx/quoting.cpp src/sgx/runtime.cpp src/sgx/sgx_enclave.cpp)
  target_link_libraries(coffer_host PUBLIC coffer_proxies)
else()
  target_sources(coffer_host PRIVATE src/without_sgx.cpp)
endif()

add_library(coffer_sgx SHARED src/board_jni.cpp src/enclave_jni.cpp src/gcm_jni.cpp
            src/roster_jni.cpp src/sha256_jni.cpp src/signature_jni.cpp src/tpm_jni.cpp)
target_include_directories(coffer_sgx PRIVATE ../enclave/src)
target_link_libraries(coffer_sgx PRIVATE coffer_host jni OpenSSL::Crypto)
target_link_options(coffer_sgx PRIVATE LINKER:-z,nodelete) # OpenSSL keeps calling its allocator.

if(SGX_SDK) # SgxTest needs it too.
  add_library(sleepy_runtime MODULE test/sleepy_runtime.cpp)
  set_target_properties(sleepy_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(sleepy_runtime PRIVATE src ../enclave/include)
  target_include_directories(sleepy_runtime SYSTEM PRIVATE ${SGX_SDK}/include)
  target_compile_definitions(sleepy_runtime PRIVATE SIMULATOR="$<TARGET_FILE:simulator_runtime>")
  target_link_libraries(sleepy_runtime PRIVATE ${CMAKE_DL_LIBS})
endif()

if(COFFER_NATIVE_TESTS)
  set(messages ${PROJECT_SOURCE_DIR}/cryptolib-sgx/src/main/resources/coffer/sgx/messages.properties)
  add_executable(host_test test/password_test.cpp test/tpm_test.cpp)
  target_compile_definitions(host_test PRIVATE MESSAGES="${messages}")
  target_link_libraries(host_test PRIVATE coffer_host test_support OpenSSL::Crypto)
  target_include_directories(host_test SYSTEM PRIVATE ${TSS_INCLUDE_DIRS})
  set_target_properties(host_test PROPERTIES UNITY_BUILD ON)
  gtest_discover_tests(host_test)
  if(SGX_SDK)
    add_executable(sgx_test test/sgx_test.cpp)
    target_compile_definitions(sgx_test PRIVATE MESSAGES="${messages}"
      SGX_SDK="${SGX_SDK}" SOURCES="${PROJECT_SOURCE_DIR}" BUILD="${PROJECT_BINARY_DIR}")
    target_include_directories(sgx_test PRIVATE ../enclave/src)
    target_link_libraries(sgx_test PRIVATE coffer_host test_support)
    add_dependencies(sgx_test sleepy_runtime simulator_runtime signed_simulation hardware)
    gtest_discover_tests(sgx_test PROPERTIES TIMEOUT 120)
  elseif(NOT COFFER_SANITIZE)
    file(STRINGS test/sgx_test.cpp sgx_tests REGEX "^TEST_F")
    list(TRANSFORM sgx_tests REPLACE "^TEST_F\\((.*), (.*)\\).*" "\\1.\\2")
    foreach(name ${sgx_tests})
      add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: needs SGX_SDK")
      set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "needs SGX_SDK")
    endforeach()
  endif()
endif()
