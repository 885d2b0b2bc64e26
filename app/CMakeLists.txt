add_executable(headgatectl)
headgate_sources(headgatectl ctl)
target_precompile_headers(headgatectl REUSE_FROM headgate_precompiled)
target_compile_definitions(headgatectl PRIVATE HEADGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headgatectl PRIVATE headgate_alerts headgate_billing headgate_client headgate_demo headgate_doctor headgate_replay headgate_spend headgate_watch CLI11::CLI11)
if(NOT HEADGATE_SANITIZERS) # They have allocators of their own.
    # It takes a fifth off a gateway's CPU time.
    pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
    target_link_libraries(headgatectl PRIVATE PkgConfig::jemalloc)
endif()

add_executable(headgate console/main.cpp)
target_precompile_headers(headgate REUSE_FROM headgate_precompiled)
target_compile_definitions(headgate PRIVATE HEADGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headgate PRIVATE headgate_ui)
