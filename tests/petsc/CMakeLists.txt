set(plugin "PETSC_OPTIONS=-dll_append $<TARGET_FILE:krait-petsc>" ${no_network})

add_executable(krait-petsc-tests plugin_test.cpp)
target_link_libraries(krait-petsc-tests PRIVATE krait-catch PkgConfig::PETSC MPI::MPI_CXX)
target_compile_definitions(krait-petsc-tests PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
add_dependencies(krait-petsc-tests krait-petsc)
foreach(ranks 1 2 3)
  krait_add_test(petsc-${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:krait-petsc-tests>
                 ENVIRONMENT ${plugin})
endforeach()
krait_add_test(petsc-tutorials COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tutorials" ${MPIEXEC_EXECUTABLE} ENVIRONMENT ${plugin})
