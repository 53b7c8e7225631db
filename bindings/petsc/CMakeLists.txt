# The plug-in for PETSc. It builds within Krait, or alone against an installed one; PKG_CONFIG_PATH picks the PETSc.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(krait-petsc LANGUAGES CXX)
  include(GNUInstallDirs)
  find_package(krait 1.1 REQUIRED)
  find_package(MPI REQUIRED COMPONENTS CXX)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18)
  set(KRAIT_INSTALL ON)
endif()

add_library(krait-petsc MODULE context.cpp ksp.cpp matrix.cpp pc.cpp plugin.cpp)
target_link_libraries(krait-petsc PRIVATE krait::krait PkgConfig::PETSC MPI::MPI_CXX $<TARGET_NAME_IF_EXISTS:krait-warnings>)
target_compile_definitions(krait-petsc PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# PETSc unloads its plug-ins before it frees the communicators, which hold Krait's contexts.
target_link_options(krait-petsc PRIVATE LINKER:-z,nodelete)
set_target_properties(krait-petsc PROPERTIES OUTPUT_NAME krait_petsc LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                      INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD "${KRAIT_UNITY}")
if(KRAIT_INSTALL)
  install(TARGETS krait-petsc DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
