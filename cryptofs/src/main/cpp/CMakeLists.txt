add_library(coffer_posix SHARED syscalls.cpp)
target_link_libraries(coffer_posix PRIVATE jni)
