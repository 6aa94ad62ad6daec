pkg_check_modules(ARGON2 REQUIRED IMPORTED_TARGET libargon2)
# Linked statically where possible: its soname differs between the distributions we run on.
find_library(UNISTRING NAMES libunistring.a unistring REQUIRED)

add_library(coffer_password STATIC src/password.cpp)
target_include_directories(coffer_password PUBLIC src)
target_link_libraries(coffer_password PUBLIC coffer_enclave PRIVATE PkgConfig::ARGON2 ${UNISTRING})

add_library(coffer_sgx SHARED src/enclave_jni.cpp src/roster_jni.cpp)
target_include_directories(coffer_sgx PRIVATE ../enclave/src)
target_link_libraries(coffer_sgx PRIVATE coffer_password jni)

if(COFFER_NATIVE_TESTS)
  add_executable(password_test test/password_test.cpp)
  target_link_libraries(password_test PRIVATE coffer_password GTest::gtest_main)
  gtest_discover_tests(password_test)
endif()
