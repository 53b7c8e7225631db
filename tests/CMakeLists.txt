find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)
set(KRAIT_TEST_TIMEOUT 600 CACHE STRING "The seconds that a test may take")

# The library again, with the replay back end beside the others.
add_library(krait-replay OBJECT replay/executor.cpp ../src/kernels/cpu/diagonal_rows.cpp ../src/kernels/cpu/sliced_rows.cpp)
foreach(source IN LISTS KRAIT_PORTABLE_SOURCES)
  target_sources(krait-replay PRIVATE "${PROJECT_SOURCE_DIR}/${source}")
endforeach()
krait_use_backend(krait-replay replay "${CMAKE_CURRENT_SOURCE_DIR}/replay" "${PROJECT_SOURCE_DIR}/src/kernels/cpu")
target_compile_options(krait-replay PRIVATE -O1)
krait_precompile(krait-replay)
krait_add_library(krait-with-replay STATIC)
target_sources(krait-with-replay PRIVATE $<TARGET_OBJECTS:krait-replay>)
target_compile_definitions(krait-with-replay PRIVATE KRAIT_WITH_REPLAY)

# Optimising test code takes longer than running it.
add_library(krait-catch STATIC support/catch.cpp support/files.cpp)
target_link_libraries(krait-catch PUBLIC Catch2::Catch2 krait-internal)
target_include_directories(krait-catch PUBLIC .)
target_compile_options(krait-catch PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_executable(krait-tests
  bindings/c_test.cpp
  comm/communicator_test.cpp
  comm/failures_test.cpp
  comm/same_options_test.cpp
  comm/transport_test.cpp
  core/memory_limits_test.cpp
  core/options_test.cpp
  exec/context_test.cpp
  exec/event_log_test.cpp
  exec/traps_test.cpp
  exec/turns_test.cpp
  io/archives_test.cpp
  io/harwell_boeing_test.cpp
  io/matrix_market_test.cpp
  io/other_formats_test.cpp
  io/parallel_reading_test.cpp
  io/petsc_binary_test.cpp
  io/reference_files_test.cpp
  io/right_hand_sides_test.cpp
  linalg/block_assembly_test.cpp
  linalg/bsr_assembly_test.cpp
  linalg/gallery_mesh_test.cpp
  linalg/gallery_test.cpp
  linalg/index_map_test.cpp
  linalg/matrix_edits_test.cpp
  linalg/matrix_test.cpp
  linalg/null_space_test.cpp
  linalg/partition_test.cpp
  linalg/pattern_assembly_test.cpp
  linalg/product_test.cpp
  linalg/sparse_product_test.cpp
  linalg/split_assembly_test.cpp
  linalg/vector_memory_test.cpp
  linalg/vector_test.cpp
  properties_test.cpp
  solvers/multigrid/ams_test.cpp
  solvers/multigrid/given_grids_test.cpp
  solvers/multigrid/hard_cases_test.cpp
  solvers/multigrid/hierarchy_test.cpp
  solvers/multigrid/solving_test.cpp
  solvers/callbacks_test.cpp
  solvers/choice_test.cpp
  solvers/contract_test.cpp
  solvers/direct_test.cpp
  solvers/factors_test.cpp
  solvers/fieldsplit_test.cpp
  solvers/groups_test.cpp
  solvers/hard_cases_test.cpp
  solvers/interface_test.cpp
  solvers/krylov_test.cpp
  solvers/launches_test.cpp
  solvers/nesting_test.cpp
  solvers/petsc_options_test.cpp
  solvers/petsc_test.cpp
  solvers/polynomial_test.cpp
  solvers/saddle_point_test.cpp
  solvers/scalars_test.cpp
  solvers/several_test.cpp
  solvers/solving_again_test.cpp
  solvers/stopping_test.cpp
  solvers/transposed_test.cpp
  solvers/verdict/awkward_test.cpp
  solvers/verdict/presolve_test.cpp
  solvers/verdict/random_forms_test.cpp
  support/dense.cpp
  support/main.cpp
  support/models.cpp
  support/solvers.cpp
  support/systems.cpp)
target_link_libraries(krait-tests PRIVATE krait-with-replay krait-catch MPI::MPI_CXX OpenMP::OpenMP_CXX LibArchive::LibArchive)
target_compile_definitions(krait-tests PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
krait_precompile(krait-tests support/catch.hpp)

if(KRAIT_WITH_CUDA)
  add_library(krait-cuda-tests OBJECT exec/cuda_program_test.cu)
  krait_use_backend(krait-cuda-tests cuda "${PROJECT_SOURCE_DIR}/src/exec/cuda" "${PROJECT_SOURCE_DIR}/src/kernels/cuda")
  target_link_libraries(krait-cuda-tests PRIVATE krait-catch)
  target_sources(krait-tests PRIVATE $<TARGET_OBJECTS:krait-cuda-tests>)
  set_target_properties(krait-tests PROPERTIES LINKER_LANGUAGE CXX)
endif()

# Runs other programs, so it must not start MPI itself.
add_executable(krait-program-tests cli/command_test.cpp cli/examples_test.cpp cli/files_test.cpp cli/jobs_test.cpp
               cli/main.cpp)
target_link_libraries(krait-program-tests PRIVATE krait-catch nlohmann_json::nlohmann_json)
add_dependencies(krait-program-tests krait-cli krait-examples krait-tests)
target_compile_definitions(krait-program-tests PRIVATE KRAIT_TEST_FORTRAN=$<TARGET_EXISTS:krait-example-poisson-fortran>)

# A test that exits with 77 lacks a GPU or the reference data. Tests run side by side, so none may spin while it waits.
function(krait_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${KRAIT_TEST_TIMEOUT} ENVIRONMENT "${open_mpi};${test_ENVIRONMENT}")
endfunction()

function(krait_add_suite name backend ranks filter)
  set(launcher "")
  if(ranks GREATER 1)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
  endif()
  krait_add_test(${name}-${backend}-${ranks} COMMAND ${launcher} $<TARGET_FILE:krait-tests> ${filter}
                 ENVIRONMENT KRAIT_TEST_BACKEND=${backend} OMPI_MCA_odls_base_sigkill_timeout=0 ${ARGN})
  set_tests_properties(${name}-${backend}-${ranks} PROPERTIES PROCESSORS ${ranks})
  if(backend STREQUAL "cuda")
    set_tests_properties(${name}-${backend}-${ranks} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()

set(usual "~[.]~[reference]~[launches]~[faults]~[long]~[gpu]~[groups]")
foreach(ranks 1 2 3)
  krait_add_suite(library cpu ${ranks} "${usual}~[device]")
endforeach()
krait_add_suite(library replay 1 "${usual}")
krait_add_suite(library-nccl replay 2 "${usual}" KRAIT_TEST_TRANSPORT=nccl)
foreach(transport host nccl)
  krait_add_suite(messages-${transport} replay 3 "[messages]" KRAIT_TEST_TRANSPORT=${transport})
endforeach()
foreach(backend replay cuda)
  krait_add_suite(groups ${backend} 3 "[groups]")
endforeach()
krait_add_suite(in-groups replay 3 "[messages],[transposed],[ams],[saddle]~[long]" KRAIT_TEST_GROUP_SIZE=2 KRAIT_TEST_TRANSPORT=nccl)
krait_add_suite(faults replay 2 "[faults]")
krait_add_suite(serialized-mpi cpu 1 "[serialized-mpi]" KRAIT_TEST_SERIALIZED_MPI=1)
krait_add_suite(library cuda 1 "${usual}")
foreach(size 1 2)
  krait_add_suite(direct-in-groups-of-${size} cuda 2 "[direct]" KRAIT_TEST_GROUP_SIZE=${size})
endforeach()
krait_add_suite(verdict cuda 3 "[verdict],[forms]")
foreach(transport host cuda_aware nccl)
  foreach(ranks 2 4)
    krait_add_suite(messages-${transport} cuda ${ranks} "[messages]" KRAIT_TEST_TRANSPORT=${transport})
  endforeach()
  krait_add_suite(two-groups-${transport} cuda 4 "[messages]" KRAIT_TEST_TRANSPORT=${transport} KRAIT_TEST_GROUP_SIZE=2)
endforeach()
foreach(backend cpu replay cuda)
  krait_add_suite(long ${backend} 1 "[long]")
endforeach()
krait_add_suite(two-rows cpu 5 "[sparse-ranks]")
krait_add_suite(cuda-program cuda 1 "[gpu]")
krait_add_suite(launches replay 1 "[launches]")
krait_add_suite(reference cpu 1 "[reference]" "KRAIT_REFERENCE_DATA=${KRAIT_REFERENCE_DATA}")
krait_add_suite(reference cuda 1 "[reference]" "KRAIT_REFERENCE_DATA=${KRAIT_REFERENCE_DATA}")

# For scripts/release.
krait_add_suite(slow-library-host replay 2 "${usual}" KRAIT_TEST_TRANSPORT=host)
krait_add_suite(slow-library-nccl replay 3 "${usual}" KRAIT_TEST_TRANSPORT=nccl)
krait_add_suite(slow-hard-cases cpu 4 "[hard]")
krait_add_suite(slow-reference cpu 2 "[reference]" "KRAIT_REFERENCE_DATA=${KRAIT_REFERENCE_DATA}")

# Open MPI starts eight times as fast when it looks for no network.
set(no_network OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_ess_singleton_isolated=1)
set(programs "KRAIT_TEST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "KRAIT_TEST_DATA=${PROJECT_SOURCE_DIR}/examples/data"
    "KRAIT_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
krait_add_test(command COMMAND krait-program-tests "[command]" ENVIRONMENT ${programs} ${no_network})
krait_add_test(caps COMMAND krait-program-tests "[caps]" ENVIRONMENT ${programs} ${no_network})
krait_add_test(examples COMMAND krait-program-tests "[examples]" ENVIRONMENT ${programs} ${no_network})
krait_add_test(jobs COMMAND krait-program-tests "[jobs]" ENVIRONMENT ${programs} ${no_network})
krait_add_test(two-nodes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/two-nodes $<TARGET_FILE:krait-cli> ${MPIEXEC_EXECUTABLE})
if(KRAIT_WITH_CUDA)
  krait_add_test(jobs-cuda COMMAND krait-program-tests "[cuda-jobs]" ENVIRONMENT ${programs} KRAIT_TEST_BACKEND=cuda)
  krait_add_test(examples-cuda COMMAND krait-program-tests "[cuda-examples]" ENVIRONMENT ${programs} KRAIT_TEST_BACKEND=cuda)
  add_library(krait-old-driver MODULE exec/old_driver.cpp)
  target_link_options(krait-old-driver PRIVATE LINKER:-soname,libcuda.so.1)
  krait_add_test(old-driver-cuda COMMAND krait-program-tests "[old-driver]"
                 ENVIRONMENT ${programs} ${no_network} LD_PRELOAD=$<TARGET_FILE:krait-old-driver>)
endif()
find_library(KRAIT_NCCL_LIBRARY nccl HINTS "${KRAIT_NCCL_INCLUDE_DIR}/../lib" ${CUDAToolkit_LIBRARY_DIR})
if(KRAIT_WITH_NCCL AND KRAIT_NCCL_LIBRARY)
  add_library(krait-faulty-nccl MODULE comm/faulty_nccl.cpp)
  target_include_directories(krait-faulty-nccl SYSTEM PRIVATE "${KRAIT_NCCL_INCLUDE_DIR}" ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(krait-faulty-nccl PRIVATE krait-warnings ${CMAKE_DL_LIBS})
  krait_add_test(nccl-faults-cuda COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/comm/nccl-faults $<TARGET_FILE:krait-cli>
                 ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:krait-faulty-nccl> ${KRAIT_NCCL_LIBRARY})
endif()
if(KRAIT_WITH_FORTRAN)
  foreach(subject bsr grids hints transposed)
    add_executable(krait-fortran-${subject}-test bindings/${subject}_test.f90)
    target_link_libraries(krait-fortran-${subject}-test PRIVATE krait::fortran krait-warnings)
    krait_add_test(fortran-${subject} COMMAND $<TARGET_FILE:krait-fortran-${subject}-test>)
  endforeach()
endif()
krait_add_test(layers COMMAND ${CMAKE_COMMAND} -E chdir "${PROJECT_SOURCE_DIR}" ${CMAKE_COMMAND} -P tests/structure/layers.cmake)
krait_add_test(exports COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/structure/exports" $<TARGET_FILE:krait>)
krait_add_test(packaging COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/packaging/check" "${PROJECT_BINARY_DIR}" moved pkg_config subdirectory
               ENVIRONMENT ${no_network})
if(TARGET krait-petsc)
  add_subdirectory(petsc)
endif()
if(TARGET krait-python)
  find_package(Python REQUIRED)
  set(pytest "${Python_EXECUTABLE}" -B -m pytest -q -rs -p no:cacheprovider)
  set(package "PYTHONPATH=${PROJECT_BINARY_DIR}/python" ${no_network})
  krait_add_test(python COMMAND ${pytest} "${CMAKE_CURRENT_SOURCE_DIR}/python"
                 "${CMAKE_CURRENT_SOURCE_DIR}/compatibility" ENVIRONMENT ${package})
  krait_add_test(python-ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${pytest}
                 "${CMAKE_CURRENT_SOURCE_DIR}/python/test_ranks.py" ENVIRONMENT ${package})
endif()
add_subdirectory(compatibility)
