pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.10)

add_library(coffer_fuse SHARED announcer.cpp newer_protocol.cpp requests.cpp
            replies.cpp session.cpp request_scheduler.cpp)
target_compile_definitions(coffer_fuse PRIVATE FUSE_USE_VERSION=35)
target_link_libraries(coffer_fuse PRIVATE PkgConfig::FUSE jni)
