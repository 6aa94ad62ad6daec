find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)

set(trusted_sources amendments.cpp blocks.cpp body.cpp ecalls.cpp keyring.cpp keys.cpp record.cpp
  roster.cpp session.cpp slot.cpp)
list(APPEND trusted_sources board.cpp board_acts.cpp board_body.cpp board_keys.cpp board_rules.cpp)
list(TRANSFORM trusted_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/src/)

add_library(coffer_enclave STATIC
  ${trusted_sources} src/key_memory.cpp src/key_pages.cpp src/openssl_memory.cpp
  src/platform_openssl.cpp src/registers.cpp)
target_include_directories(coffer_enclave PUBLIC include)
target_link_libraries(coffer_enclave PRIVATE OpenSSL::Crypto)

if(SGX_SDK)
  add_subdirectory(sgx)
endif()

if(COFFER_NATIVE_TESTS)
  add_executable(enclave_test test/blocks_test.cpp test/keys_test.cpp test/members_test.cpp
    test/key_memory_test.cpp test/revoking_test.cpp test/roster_test.cpp test/witness_test.cpp)
  target_sources(enclave_test PRIVATE test/board_test.cpp test/board_property_test.cpp
    test/interface_test.cpp)
  target_include_directories(enclave_test PRIVATE src)
  target_link_libraries(enclave_test PRIVATE coffer_enclave OpenSSL::Crypto test_support)
  set_target_properties(enclave_test PROPERTIES UNITY_BUILD ON) # GoogleTest is slow to parse.
  gtest_discover_tests(enclave_test)
endif()
