# What `cmake --install` installs, and the two Debian packages that CPack makes of it.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/resources/packaging)
set(share ${CMAKE_INSTALL_DATADIR})

# The system's C++ library may be older than the compiler's, so the programs bring the compiler's along. Qt then uses
# it too; a static copy would leave two in one process.
set(private_libraries lib/headgate)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
    OUTPUT_VARIABLE cxx_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${cxx_library} cxx_library)
install(FILES ${cxx_library} DESTINATION ${private_libraries} RENAME libstdc++.so.6 COMPONENT headless)
install(CODE "
    execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded
        \$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${private_libraries}/libstdc++.so.6 COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT headless)
set_target_properties(headgate headgatectl PROPERTIES INSTALL_RPATH $ORIGIN/../${private_libraries})

install(TARGETS headgate COMPONENT console)
install(FILES ${packaging}/headgate.desktop DESTINATION ${share}/applications COMPONENT console)
install(FILES ${packaging}/app.headgate.console.metainfo.xml DESTINATION ${share}/metainfo COMPONENT console)
install(FILES resources/icons/headgate.svg DESTINATION ${share}/icons/hicolor/scalable/apps COMPONENT console)
install(FILES LICENSE DESTINATION ${share}/doc/headgate RENAME copyright COMPONENT console)

install(TARGETS headgatectl COMPONENT headless)
# Both are made while installing: the prefix is not known before, and a build need not run what it makes.
install(CODE "
    configure_file(${packaging}/headgate-gateway.service.in ${PROJECT_BINARY_DIR}/headgate-gateway.service @ONLY)
    execute_process(COMMAND ${packaging}/man-page.sh $<TARGET_FILE:headgatectl> COMMAND gzip -9n
                    OUTPUT_FILE ${PROJECT_BINARY_DIR}/headgatectl.1.gz COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT headless)
install(FILES ${PROJECT_BINARY_DIR}/headgate-gateway.service DESTINATION lib/systemd/system COMPONENT headless)
install(FILES ${PROJECT_BINARY_DIR}/headgatectl.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT headless)
install(FILES ${packaging}/completion.bash DESTINATION ${share}/bash-completion/completions RENAME headgatectl
        COMPONENT headless)
install(FILES LICENSE DESTINATION ${share}/doc/headgatectl RENAME copyright COMPONENT headless)
install(FILES README.md CHANGELOG.md DESTINATION ${share}/doc/headgatectl COMPONENT headless)
install(DIRECTORY docs DESTINATION ${share}/doc/headgatectl COMPONENT headless PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON) # So that the service is told /usr, and not the folder in which the package is staged.
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Headgate project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Rate limits and budgets for LLM calls")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_CONSOLE_PACKAGE_NAME headgate)
set(CPACK_DEBIAN_CONSOLE_DESCRIPTION "The desktop console: live charts, the policy's forms, and a test client.")
set(CPACK_DEBIAN_CONSOLE_PACKAGE_DEPENDS
    "headgatectl (= ${PROJECT_VERSION}), redis-server (>= 5:7.0), qt6-qpa-plugins, libqt6svg6, fonts-inter, \
fonts-material-design-icons-iconfont")

set(CPACK_DEBIAN_HEADLESS_PACKAGE_NAME headgatectl)
set(CPACK_DEBIAN_HEADLESS_DESCRIPTION "The gateway and the command line, which need no display.")
set(CPACK_DEBIAN_HEADLESS_PACKAGE_DEPENDS "tzdata, ca-certificates, qpdf")
set(CPACK_DEBIAN_HEADLESS_PACKAGE_RECOMMENDS "redis-server (>= 5:7.0)") # For the Local store, and for replays.
include(CPack)
