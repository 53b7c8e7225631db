# Every installed file finds the others by a relative path, so the prefix can be moved.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/krait")
install(TARGETS krait krait-c EXPORT krait-targets)
install(TARGETS krait-static EXPORT krait-static-targets)
install(DIRECTORY include/krait "${PROJECT_BINARY_DIR}/include/krait" TYPE INCLUDE)
install(FILES LICENSE NOTICES.md CHANGELOG.md README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
foreach(targets krait-targets krait-static-targets)
  install(EXPORT ${targets} NAMESPACE krait:: DESTINATION "${package_folder}")
endforeach()
configure_package_config_file(cmake/krait-config.cmake.in krait-config.cmake INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(krait-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/krait-config.cmake" "${PROJECT_BINARY_DIR}/krait-config-version.cmake"
        DESTINATION "${package_folder}")

# pkg-config knows no CMake target, so a static link's libraries are spelled out.
set(libraries ${MPI_CXX_LIBRARIES} ${OpenMP_CXX_LIBRARIES} -lboost_context -lfmt -lz -larchive)
if(KRAIT_WITH_METIS)
  list(APPEND libraries "${KRAIT_METIS_LIBRARY}")
endif()
if(KRAIT_WITH_SCOTCH)
  list(APPEND libraries ${KRAIT_SCOTCH_LIBRARIES})
endif()
if(KRAIT_WITH_CUDA)
  list(APPEND libraries "-L${CUDAToolkit_LIBRARY_DIR}" "-Wl,-rpath,${CUDAToolkit_LIBRARY_DIR}" -lcudart_static -lrt)
endif()
list(APPEND libraries -lstdc++ -lm -ldl)
list(JOIN libraries " " private_libraries)
file(RELATIVE_PATH to_includes "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(packages krait)

# A Fortran compiler reads only its own module files. Users of another compile these.
install(DIRECTORY bindings/fortran/ DESTINATION "${CMAKE_INSTALL_DATADIR}/krait/fortran")
if(KRAIT_WITH_FORTRAN)
  install(TARGETS krait-fortran EXPORT krait-targets)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/fortran" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/krait")
  set_target_properties(krait-fortran PROPERTIES INSTALL_RPATH "$ORIGIN")
  list(APPEND packages krait-fortran)
endif()

foreach(package IN LISTS packages)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${package}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()

# CUDA and MPI are often outside the system's library folders.
set_target_properties(krait PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(TARGET krait-cli)
  set_target_properties(krait-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS krait-cli)
endif()
