set(examples first cg gmres poisson finite_elements elasticity heat nested_grids neumann newton stokes navier_stokes
    maxwell sources callbacks)
if("complex<double>" IN_LIST KRAIT_SCALARS)
  list(APPEND examples helmholtz)
endif()

add_custom_target(krait-examples)
foreach(example IN LISTS examples)
  add_executable(krait-example-${example} ${example}.cpp)
  target_link_libraries(krait-example-${example} PRIVATE krait::krait krait-warnings)
  add_dependencies(krait-examples krait-example-${example})
endforeach()

add_executable(krait-example-poisson-c poisson.c)
target_link_libraries(krait-example-poisson-c PRIVATE krait::c krait-warnings m)
add_dependencies(krait-examples krait-example-poisson-c)

if(KRAIT_WITH_FORTRAN)
  find_package(MPI COMPONENTS Fortran)
endif()
if(TARGET MPI::MPI_Fortran)
  add_executable(krait-example-poisson-fortran poisson.f90)
  target_link_libraries(krait-example-poisson-fortran PRIVATE krait::fortran krait-warnings MPI::MPI_Fortran)
  add_dependencies(krait-examples krait-example-poisson-fortran)
endif()

if(KRAIT_WITH_CUDA)
  add_executable(krait-example-heat-cuda heat.cu)
  # CMake 3.25 does not know C++20 for nvcc, and so cannot pass on what krait::krait asks for.
  target_compile_options(krait-example-heat-cuda PRIVATE -std=c++20)
  target_link_libraries(krait-example-heat-cuda PRIVATE krait::krait krait-warnings)
  add_dependencies(krait-examples krait-example-heat-cuda)
endif()
