# The package is put together in the build folder, under python/, for the tests. pip installs it by pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(krait-python STABLE_ABI NB_SUPPRESS_WARNINGS interrupt.cpp module.cpp)
target_link_libraries(krait-python PRIVATE krait::krait krait-warnings OpenMP::OpenMP_CXX)
if(KRAIT_MPI)
  target_link_libraries(krait-python PRIVATE MPI::MPI_CXX)
  target_compile_definitions(krait-python PRIVATE KRAIT_WITH_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
set_target_properties(krait-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/krait")

file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" krait/*.py)
foreach(module IN LISTS modules)
  configure_file(${module} "${PROJECT_BINARY_DIR}/python/${module}" COPYONLY)
endforeach()

if(SKBUILD)
  # A wheel can hold no links, so the library has one name. NVIDIA's wheels put their libraries beside the package.
  set_property(TARGET krait PROPERTY VERSION)
  set_property(TARGET krait PROPERTY SOVERSION)
  set_target_properties(krait PROPERTIES OUTPUT_NAME krait_python INSTALL_RPATH_USE_LINK_PATH ON
                        INSTALL_RPATH "$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib;${CUDAToolkit_LIBRARY_DIR}")
  set_target_properties(krait-python krait-cli PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS krait krait-python krait-cli DESTINATION krait COMPONENT python)
endif()
