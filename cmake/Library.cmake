# Compiled once, by the C++ compiler.
set(KRAIT_COMMON_SOURCES
  src/comm/communicator.cpp
  src/comm/failures.cpp
  src/comm/placement.cpp
  src/core/fiber.cpp
  src/core/host_memory.cpp
  src/core/input_file.cpp
  src/core/line_reader.cpp
  src/core/option_store.cpp
  src/core/option_table.cpp
  src/core/options.cpp
  src/core/status_line.cpp
  src/core/text.cpp
  src/exec/context.cpp
  src/exec/device.cpp
  src/exec/event_log.cpp
  src/exec/log_view.cpp
  src/exec/loop.cpp
  src/exec/page_pool.cpp
  src/exec/primitives.cpp
  src/exec/transport.cpp
  src/io/entry_list.cpp
  src/io/market_heading.cpp
  src/io/market_lines.cpp
  src/io/matrix_market.cpp
  src/io/options.cpp
  src/io/output_file.cpp
  src/io/petsc_binary.cpp
  src/io/petsc_format.cpp
  src/io/read.cpp
  src/io/reader.cpp
  src/io/shared_file.cpp
  src/io/shared_output.cpp
  src/io/write.cpp
  src/linalg/algebra/selection.cpp
  src/linalg/algebra/sparse_product.cpp
  src/linalg/assembly/block_log.cpp
  src/linalg/assembly/blocks.cpp
  src/linalg/assembly/coo_pattern.cpp
  src/linalg/assembly/csr_pattern.cpp
  src/linalg/assembly/input.cpp
  src/linalg/csr_matrix.cpp
  src/linalg/dense.cpp
  src/linalg/exchange.cpp
  src/linalg/fields.cpp
  src/linalg/gallery.cpp
  src/linalg/host_csr.cpp
  src/linalg/index_map.cpp
  src/linalg/layout.cpp
  src/linalg/matrix.cpp
  src/linalg/matrix_analysis.cpp
  src/linalg/matrix_edits.cpp
  src/linalg/model_problems.cpp
  src/linalg/null_space.cpp
  src/linalg/operator.cpp
  src/linalg/partition/graph_cut.cpp
  src/linalg/partition/moved.cpp
  src/linalg/partition/partition.cpp
  src/linalg/transpose.cpp
  src/linalg/vector.cpp
  src/linalg/vector_indexing.cpp
  src/linalg/vector_memory.cpp
  solvers/amg/hierarchy.cpp
  solvers/amg/parameters.cpp
  solvers/choice.cpp
  solvers/climber.cpp
  solvers/convoy.cpp
  solvers/engine.cpp
  solvers/explanation.cpp
  solvers/factor/direct.cpp
  solvers/factor/gathered.cpp
  solvers/factor/host_matrix.cpp
  solvers/factor/incomplete.cpp
  solvers/factor/levels.cpp
  solvers/factor/matching.cpp
  solvers/factor/options.cpp
  solvers/factor/ordering.cpp
  solvers/factor/threshold.cpp
  solvers/following.cpp
  solvers/iteration.cpp
  solvers/ladder.cpp
  solvers/nested.cpp
  solvers/option_list.cpp
  solvers/preconditioner.cpp
  solvers/registry.cpp
  solvers/result.cpp
  solvers/scheme.cpp
  solvers/schwarz.cpp
  solvers/settings.cpp
  solvers/solver.cpp
  solvers/spectrum.cpp
  solvers/splitting.cpp
  solvers/view.cpp)

# Compiled once for each back end.
set(KRAIT_PORTABLE_SOURCES
  src/kernels/diagonals.cpp
  src/kernels/survey.cpp
  src/linalg/algebra/joined.cpp
  src/linalg/algebra/multiply.cpp
  src/linalg/assembly/pattern_ops.cpp
  src/linalg/edit_ops.cpp
  src/linalg/lanes.cpp
  src/linalg/matrix_ops.cpp
  src/linalg/product.cpp
  src/linalg/vector_ops.cpp
  solvers/amg/aggregation.cpp
  solvers/amg/classical.cpp
  solvers/amg/coarsener.cpp
  solvers/amg/galerkin.cpp
  solvers/amg/graph.cpp
  solvers/amg/nodes.cpp
  solvers/amg/truncation.cpp
  solvers/builtins.cpp
  solvers/factor/colouring.cpp
  solvers/factor/factor_ops.cpp
  solvers/polynomial.cpp)

# A method is portable if it stands in a back end's namespace.
file(GLOB methods CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" solvers/krylov/*.cpp solvers/precond/*.cpp)
foreach(source IN LISTS methods)
  file(STRINGS "${source}" is_portable REGEX "^namespace .*KRAIT_BACKEND")
  if(is_portable)
    list(APPEND KRAIT_PORTABLE_SOURCES "${source}")
  else()
    list(APPEND KRAIT_COMMON_SOURCES "${source}")
  endif()
endforeach()

# The scalars, each put into a pattern, and joined.
function(krait_spell_scalars result complex pattern glue)
  list(TRANSFORM KRAIT_SCALARS REPLACE "^complex" "${complex}" OUTPUT_VARIABLE types)
  list(TRANSFORM types REPLACE ".+" "${pattern}")
  list(JOIN types "${glue}" joined)
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()
krait_spell_scalars(KRAIT_SCALAR_CALLS krait::detail::Complex "APPLY(\\0)" " ")
krait_spell_scalars(KRAIT_PUBLIC_SCALAR_CALLS std::complex "APPLY(\\0)" " ")
krait_spell_scalars(KRAIT_SCALAR_TESTS std::complex "std::is_same_v<T, \\0>" " || ")
configure_file(src/exec/scalar_list.hpp.in generated/exec/scalar_list.hpp @ONLY)
configure_file(cmake/build.hpp.in include/krait/build.hpp @ONLY)

# What code that includes internal headers needs.
add_library(krait-internal INTERFACE)
target_compile_features(krait-internal INTERFACE cxx_std_20)
target_include_directories(krait-internal INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include"
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(krait-internal INTERFACE krait-warnings fmt::fmt)

set(KRAIT_DEPENDENCIES MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt ZLIB::ZLIB ${CMAKE_DL_LIBS})

if(KRAIT_WITH_METIS)
  list(APPEND KRAIT_DEPENDENCIES "${KRAIT_METIS_LIBRARY}")
  set_source_files_properties(src/linalg/partition/graph_cut.cpp PROPERTIES COMPILE_DEFINITIONS KRAIT_WITH_METIS)
endif()

add_library(krait-common OBJECT ${KRAIT_COMMON_SOURCES})
target_link_libraries(krait-common PRIVATE krait-internal ${KRAIT_DEPENDENCIES} Eigen3::Eigen)
target_compile_definitions(krait-common PRIVATE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
if(KRAIT_WITH_METIS)
  target_include_directories(krait-common SYSTEM PRIVATE "${KRAIT_METIS_INCLUDE_DIR}")
endif()

# Makes a target's sources portable code of one back end, whose executor and kernels are in the given folders.
function(krait_use_backend target backend executor_folder kernel_folder)
  target_compile_definitions(${target} PRIVATE KRAIT_BACKEND=${backend})
  target_include_directories(${target} PRIVATE "${executor_folder}" "${kernel_folder}")
  target_link_libraries(${target} PRIVATE krait-internal)
  if(backend STREQUAL "cuda")
    # CMake 3.25 does not know C++20 for nvcc.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda>")
    target_link_libraries(${target} PRIVATE ${KRAIT_CUDA_DEPENDENCIES})
  else()
    target_compile_options(${target} PRIVATE -ffp-contract=off)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  endif()
endfunction()

add_library(krait-cpu OBJECT ${KRAIT_PORTABLE_SOURCES} src/exec/cpu/executor.cpp src/kernels/cpu/diagonal_rows.cpp)
krait_use_backend(krait-cpu cpu "${PROJECT_SOURCE_DIR}/src/exec/cpu" "${PROJECT_SOURCE_DIR}/src/kernels/cpu")
set(KRAIT_OBJECTS $<TARGET_OBJECTS:krait-common> $<TARGET_OBJECTS:krait-cpu>)

if(KRAIT_WITH_CUDA)
  set(KRAIT_CUDA_DEPENDENCIES CUDA::cudart_static CUDA::cublas CUDA::cusparse)
  list(APPEND KRAIT_DEPENDENCIES ${KRAIT_CUDA_DEPENDENCIES})
  add_library(krait-cuda OBJECT
    src/exec/cuda/current.cpp
    src/exec/cuda/executor.cu
    src/exec/cuda/gpu.cpp
    src/exec/cuda/graph.cu
    src/exec/cuda/nccl_transport.cpp
    src/exec/cuda/primitives.cu
    src/kernels/cuda/cusparse_product.cpp
    src/kernels/cuda/cusparse_sweeps.cpp
    src/kernels/cuda/sliced.cu
    src/kernels/cuda/transpose.cu)
  if(KRAIT_WITH_NCCL)
    target_sources(krait-cuda PRIVATE src/comm/nccl.cpp)
    target_include_directories(krait-cuda SYSTEM PRIVATE "${KRAIT_NCCL_INCLUDE_DIR}")
    set_source_files_properties(src/exec/cuda/nccl_transport.cpp PROPERTIES COMPILE_DEFINITIONS KRAIT_WITH_NCCL)
  endif()
  # A file has one language in CMake, so nvcc gets each portable source through a one-line file.
  foreach(source IN LISTS KRAIT_PORTABLE_SOURCES)
    set(wrapper "${PROJECT_BINARY_DIR}/generated/cuda/${source}.cu")
    file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"${source}\"\n")
    target_sources(krait-cuda PRIVATE "${wrapper}")
  endforeach()
  krait_use_backend(krait-cuda cuda "${PROJECT_SOURCE_DIR}/src/exec/cuda" "${PROJECT_SOURCE_DIR}/src/kernels/cuda")
  list(APPEND KRAIT_OBJECTS $<TARGET_OBJECTS:krait-cuda>)
endif()

# A whole library: the objects above, and the one file that knows which back ends there are.
function(krait_add_library target)
  add_library(${target} ${KRAIT_OBJECTS} "${PROJECT_SOURCE_DIR}/src/exec/backends.cpp")
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${KRAIT_WITH_CUDA}>:KRAIT_WITH_CUDA>)
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:krait-internal> ${KRAIT_DEPENDENCIES})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

krait_add_library(krait)
add_library(krait::krait ALIAS krait)
