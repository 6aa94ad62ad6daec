find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)

add_library(coffer_enclave STATIC
  src/amendments.cpp src/blocks.cpp src/body.cpp src/ecalls.cpp src/keyring.cpp src/keys.cpp
  src/record.cpp src/roster.cpp src/session.cpp src/slot.cpp src/platform_openssl.cpp)
target_include_directories(coffer_enclave PUBLIC include)
target_link_libraries(coffer_enclave PRIVATE OpenSSL::Crypto)

if(COFFER_NATIVE_TESTS)
  add_executable(enclave_test test/blocks_test.cpp test/keys_test.cpp test/members_test.cpp
    test/roster_test.cpp)
  target_include_directories(enclave_test PRIVATE src)
  target_link_libraries(enclave_test PRIVATE coffer_enclave GTest::gtest_main)
  gtest_discover_tests(enclave_test)
endif()
