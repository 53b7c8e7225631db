include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/krait")
install(TARGETS krait EXPORT krait-targets)
install(DIRECTORY include/krait "${PROJECT_BINARY_DIR}/include/krait" TYPE INCLUDE)
install(EXPORT krait-targets NAMESPACE krait:: DESTINATION "${package_folder}")
configure_package_config_file(cmake/krait-config.cmake.in krait-config.cmake INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(krait-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/krait-config.cmake" "${PROJECT_BINARY_DIR}/krait-config-version.cmake"
        DESTINATION "${package_folder}")
