add_subdirectory(fuzz)
if(HEADGATE_SANITIZERS MATCHES fuzzer)
    return()
endif()

find_package(rapidcheck REQUIRED)

headgate_library(support PUBLIC headgate_session Qt6::Test PRIVATE OpenSSL::Crypto)
target_compile_definitions(headgate_support PUBLIC
    HEADGATECTL="$<TARGET_FILE:headgatectl>"
    HEADGATE_CONSOLE="$<TARGET_FILE:headgate>"
    HEADGATE_SOURCE="${PROJECT_SOURCE_DIR}")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_AUTOMOC ON)

# The tests' own code is not optimised, as compiling it takes longer than running it. The benchmark's is.
set(tests_precompiled headgate_precompiled)
if(NOT HEADGATE_SANITIZERS)
    set(tests_precompiled headgate_precompiled_unoptimised)
    headgate_precompiled(${tests_precompiled})
    target_compile_options(${tests_precompiled} PRIVATE -O0)
endif()

add_library(headgate_ui_support STATIC ui/console_driver.cpp)
target_precompile_headers(headgate_ui_support REUSE_FROM headgate_precompiled)
target_link_libraries(headgate_ui_support PUBLIC headgate_support headgate_ui)

# ThreadSanitizer cannot follow QProcess or the window through a Qt that was built without it, so it gets the programs
# that use neither.
set(threaded_tests gateway gateway_limits queue retry storm operations ledger limiter replay monitor alerts
    session reviewer batch)
list(TRANSFORM threaded_tests APPEND _test)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    if(HEADGATE_SANITIZERS MATCHES thread AND NOT name IN_LIST threaded_tests)
        continue()
    endif()
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE -O0)
    target_precompile_headers(${name} REUSE_FROM ${tests_precompiled})
    # A test includes its own moc file, so this one is empty.
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}_autogen/mocs_compilation.cpp
        PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    target_link_libraries(${name} PRIVATE headgate_support rapidcheck Qt6::Network)
    if(source MATCHES ^ui/)
        target_link_libraries(${name} PRIVATE headgate_ui_support)
    endif()

    # <name>_ready also builds the programs that the test may start.
    add_custom_target(${name}_ready)
    add_dependencies(${name}_ready ${name})
    if(NOT HEADGATE_SANITIZERS MATCHES thread)
        add_dependencies(${name}_ready headgatectl)
    endif()
    if(source MATCHES "^(ui/|e2e/manual)")
        add_dependencies(${name}_ready headgate)
    endif()

    add_test(NAME ${name} COMMAND ${name})
    # A fixed seed, no display, and never the keychain of whoever runs the tests.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "RC_PARAMS=seed=20270102 max_success=40;QT_QPA_PLATFORM=offscreen;DBUS_SESSION_BUS_ADDRESS=disabled:;\
LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp;\
TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/races.supp")
endforeach()

# A library for `test` to preload into another program. The macro of its name, in capitals, has its path.
function(headgate_preload test source)
    get_filename_component(name ${source} NAME_WE)
    string(TOUPPER ${name} macro)
    add_library(${name} MODULE ${source})
    target_compile_options(${name} PRIVATE -fno-sanitize=all) # It runs before a sanitizer has started.
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    if(TARGET ${test})
        add_dependencies(${test} ${name})
        target_compile_definitions(${test} PRIVATE ${macro}="$<TARGET_FILE:${name}>")
    endif()
endfunction()
headgate_preload(ctl_test e2e/clock_ahead.cpp)
headgate_preload(released_test released/clock_stopped.cpp)

add_executable(headgate_bench)
headgate_sources(headgate_bench bench)
target_precompile_headers(headgate_bench REUSE_FROM headgate_precompiled)
target_link_libraries(headgate_bench PRIVATE headgate_ui_support Qt6::Network simdjson::simdjson)
