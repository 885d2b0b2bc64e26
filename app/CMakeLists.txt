file(GLOB ctl_sources CONFIGURE_DEPENDS ctl/*.cpp)
add_executable(headgatectl ${ctl_sources})
target_compile_definitions(headgatectl PRIVATE HEADGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headgatectl PRIVATE headgate_client headgate_demo headgate_monitor headgate_replay CLI11::CLI11)

add_executable(headgate console/main.cpp)
target_compile_definitions(headgate PRIVATE HEADGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headgate PRIVATE headgate_ui)
