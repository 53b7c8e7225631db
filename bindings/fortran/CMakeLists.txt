# Each file comes after those whose modules it uses, which is the order for compiling them by hand.
add_library(krait-fortran SHARED
  constants.f90
  c_interface.f90
  arguments.f90
  errors.f90
  contexts.f90
  operators.f90
  matrices.f90
  assembly.f90
  hints.f90
  observers.f90
  results.f90
  solvers.f90
  typed.f90
  krait.f90)
add_library(krait::fortran ALIAS krait-fortran)

set_source_files_properties(typed.f90 PROPERTIES Fortran_PREPROCESS ON)
set_target_properties(krait-fortran PROPERTIES
  OUTPUT_NAME krait_fortran EXPORT_NAME fortran VERSION ${PROJECT_VERSION} SOVERSION 1
  Fortran_MODULE_DIRECTORY "${PROJECT_BINARY_DIR}/fortran")
target_include_directories(krait-fortran PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/fortran>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/krait/fortran>")
target_link_libraries(krait-fortran PUBLIC krait-c PRIVATE $<BUILD_INTERFACE:krait-warnings>)
