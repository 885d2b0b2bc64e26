set(HEADGATE_SANITIZERS "" CACHE STRING "A list for -fsanitize=, such as address,undefined")

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast
                    -Wnon-virtual-dtor -Woverloaded-virtual -Wno-missing-field-initializers)
add_compile_options(-Wno-subobject-linkage) # GCC takes the files of a batch for headers.
add_compile_definitions(QT_NO_KEYWORDS QT_DISABLE_DEPRECATED_BEFORE=0x060400)
# RE2 and hiredis ask for these, and a precompiled header serves only files that are compiled as it was.
add_compile_options(-pthread)
add_compile_definitions(_FILE_OFFSET_BITS=64)
include_directories(${PROJECT_SOURCE_DIR})

set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) # moc reads no generated file, so it need not wait for other libraries.

if(HEADGATE_SANITIZERS)
    add_compile_options(-fsanitize=${HEADGATE_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${HEADGATE_SANITIZERS})
endif()
if(HEADGATE_SANITIZERS MATCHES thread)
    add_compile_options(-Wno-tsan) # Asio uses fences, which ThreadSanitizer does not model.
endif()

# Precompiles the common headers, for targets to REUSE_FROM. The path is from the project's root, so that ccache
# finds the result from any checkout.
function(headgate_precompiled target)
    file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
    add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
    set_target_properties(${target} PROPERTIES AUTOMOC OFF)
    target_precompile_headers(${target} PRIVATE <cmake/precompiled.h>)
    target_link_libraries(${target} PRIVATE Qt6::Core fmt::fmt)
endfunction()

headgate_precompiled(headgate_precompiled)

# Builds the sources in FOLDER, by default <name>, into the library headgate_<name>. RESOURCES are files under
# resources/, which the code then opens as ":/<path>". QOBJECTS runs moc.
function(headgate_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "QOBJECTS" "FOLDER" "PUBLIC;PRIVATE;RESOURCES")
    if(NOT ARG_FOLDER)
        set(ARG_FOLDER ${name})
    endif()
    add_library(headgate_${name} STATIC)
    headgate_sources(headgate_${name} ${ARG_FOLDER})
    target_precompile_headers(headgate_${name} REUSE_FROM headgate_precompiled)
    set_target_properties(headgate_${name} PROPERTIES AUTOMOC ${ARG_QOBJECTS})
    target_link_libraries(headgate_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
    if(ARG_RESOURCES)
        set(base ${PROJECT_SOURCE_DIR}/resources)
        list(TRANSFORM ARG_RESOURCES PREPEND ${base}/)
        file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARG_RESOURCES})
        qt_add_resources(headgate_${name} ${name} PREFIX / BASE ${base} FILES ${files})
    endif()
endfunction()
