# The enclave on the Intel SGX SDK: one binary for hardware and one for the simulator.
enable_language(C)

set(tcrypto ${SGX_SDK}/include/sgx_tcrypto.h)
if(EXISTS ${tcrypto})
  file(STRINGS ${tcrypto} is_recent REGEX "sgx_aes_gcm_encrypt")
endif()
if(NOT is_recent)
  message(FATAL_ERROR "SGX_SDK is ${SGX_SDK}, which is no Intel SGX SDK 2.24 or newer.")
endif()

set(out ${CMAKE_CURRENT_BINARY_DIR})
set(edl ${CMAKE_CURRENT_SOURCE_DIR}/coffer.edl)
set(edger8r ${SGX_SDK}/bin/x64/sgx_edger8r --use-prefix)
add_custom_command(OUTPUT coffer_t.c coffer_t.h COMMAND ${edger8r} --trusted ${edl} DEPENDS ${edl})
add_custom_command(OUTPUT coffer_u.c coffer_u.h COMMAND ${edger8r} --untrusted ${edl} DEPENDS ${edl})
set_source_files_properties(${out}/coffer_t.c ${out}/coffer_u.c PROPERTIES COMPILE_OPTIONS -w)

add_library(coffer_proxies STATIC ${out}/coffer_u.c)
target_include_directories(coffer_proxies PUBLIC . ../include)
target_include_directories(coffer_proxies SYSTEM PUBLIC ${out} ${SGX_SDK}/include)

# Nothing of the host's toolchain settings, such as a sanitizer, may reach the trusted code.
set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "" COMPILE_OPTIONS "" LINK_OPTIONS "")
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
add_library(coffer_trusted OBJECT
  ${trusted_sources} attestation.cpp platform_sgx.cpp tickets.cpp ${out}/coffer_t.c)
target_include_directories(coffer_trusted PRIVATE . ../include ../src)
target_include_directories(coffer_trusted SYSTEM PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:${SGX_SDK}/include/libcxx> ${SGX_SDK}/include/tlibc ${SGX_SDK}/include
  ${SGX_SDK}/include/ipp)
target_compile_options(coffer_trusted PRIVATE
  -O2 -Wall -Wextra -nostdinc -fvisibility=hidden -fpie -fstack-protector-strong
  -ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
set_target_properties(coffer_trusted PROPERTIES POSITION_INDEPENDENT_CODE OFF)

function(add_enclave name suffix)
  add_executable(${name} $<TARGET_OBJECTS:coffer_trusted>)
  set_target_properties(${name} PROPERTIES
    SUFFIX .so LINKER_LANGUAGE CXX POSITION_INDEPENDENT_CODE OFF SKIP_BUILD_RPATH ON)
  target_link_options(${name} PRIVATE -nostdlib -L${SGX_SDK}/lib64
    LINKER:-z,relro,-z,now,-z,noexecstack,--no-undefined,-Bstatic,-Bsymbolic,--gc-sections
    LINKER:-pie,-eenclave_entry,--export-dynamic,--defsym,__ImageBase=0
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.lds)
  target_link_libraries(${name} PRIVATE
    -Wl,--whole-archive sgx_trts${suffix} -Wl,--no-whole-archive
    -Wl,--start-group sgx_tstdc sgx_tcxx sgx_tcrypto sgx_tservice${suffix} -Wl,--end-group)
endfunction()

add_enclave(hardware "")
add_enclave(simulation _sim)

set(sign ${CMAKE_COMMAND} -E env SGX_SDK=${SGX_SDK} ${CMAKE_CURRENT_SOURCE_DIR}/sign)
function(add_signed file target how secret)
  cmake_path(GET file PARENT_PATH folder)
  add_custom_command(OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${sign} ${how} $<TARGET_FILE:${target}> ${secret} ${file}
    DEPENDS ${target} config.xml ${ARGN})
  add_custom_target(signed_${target} ALL DEPENDS ${file})
endfunction()

# The simulator protects nothing, so its key is one that lasts only as long as this build folder.
set(simulator ${enclaves}/simulation)
add_custom_command(OUTPUT simulation.pem COMMAND ${sign} new-key simulation.pem)
add_signed(${simulator}/enclave.so simulation with-key simulation.pem simulation.pem)
file(WRITE ${simulator}/settings "${sgx_settings}") # For scripts/lib/stale.sh.

# An empty library whose dependencies are the simulator's two, which do not find each other.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(simulator_runtime MODULE ${out}/empty.c)
set_target_properties(simulator_runtime PROPERTIES
  PREFIX "" OUTPUT_NAME runtime LIBRARY_OUTPUT_DIRECTORY ${simulator} BUILD_RPATH ${SGX_SDK}/lib64)
target_link_options(simulator_runtime PRIVATE -L${SGX_SDK}/lib64 LINKER:--no-as-needed)
target_link_libraries(simulator_runtime PRIVATE sgx_urts_sim sgx_uae_service_sim)

set(key "$ENV{COFFER_SGX_KEY}")
set(signature "$ENV{COFFER_SGX_SIGNATURE}")
if(signature)
  add_signed(${enclaves}/enclave.so hardware finish ${signature} ${signature}/signature)
elseif(key)
  add_signed(${enclaves}/enclave.so hardware with-key ${key} ${key})
endif()
