# The scalars, each put into a pattern, and joined.
function(krait_spell_scalars result complex pattern glue)
  list(TRANSFORM KRAIT_SCALARS REPLACE "^complex" "${complex}" OUTPUT_VARIABLE types)
  list(TRANSFORM types REPLACE ".+" "${pattern}")
  list(JOIN types "${glue}" joined)
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()
krait_spell_scalars(KRAIT_SCALAR_CALLS krait::detail::Complex "APPLY(\\0 __VA_OPT__(,) __VA_ARGS__)" " ")
krait_spell_scalars(KRAIT_PUBLIC_SCALAR_CALLS std::complex "APPLY(\\0 __VA_OPT__(,) __VA_ARGS__)" " ")
krait_spell_scalars(KRAIT_SCALAR_TESTS std::complex "std::is_same_v<T, \\0>" " || ")
configure_file(src/exec/scalar_list.hpp.in generated/exec/scalar_list.hpp @ONLY)
configure_file(cmake/build.hpp.in include/krait/build.hpp @ONLY)
configure_file(cmake/version.h.in include/krait/version.h @ONLY)

# What "krait --version" lists.
block()
  set(backends cpu)
  set(transports host)
  set(partitioners "even, nonzeros")
  set(direct eigen)
  list(TRANSFORM KRAIT_SCALARS REPLACE "<(.*)>" " \\1" OUTPUT_VARIABLE scalars)
  list(JOIN scalars ", " scalars)
  if(KRAIT_WITH_MUMPS)
    string(APPEND direct ", mumps")
  endif()
  if(KRAIT_WITH_CUDA)
    string(APPEND direct ", cudss (if installed)")
    list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
    string(APPEND backends ", cuda (CUDA ${CMAKE_CUDA_COMPILER_VERSION}, for ${architectures})")
    string(APPEND transports ", cuda_aware")
  endif()
  if(KRAIT_WITH_NCCL)
    string(APPEND transports ", nccl")
  endif()
  if(KRAIT_WITH_METIS)
    string(APPEND partitioners ", metis")
  endif()
  if(KRAIT_WITH_SCOTCH)
    string(APPEND partitioners ", ptscotch")
  endif()
  if(NOT KRAIT_MPI)
    set(transports "none, without MPI")
  endif()
  configure_file(src/core/build.cpp.in generated/core/build.cpp @ONLY)
endblock()

# What code that includes internal headers needs.
add_library(krait-internal INTERFACE)
target_compile_features(krait-internal INTERFACE cxx_std_20)
target_include_directories(krait-internal INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include"
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(krait-internal INTERFACE krait-warnings fmt::fmt)

set(KRAIT_DEPENDENCIES OpenMP::OpenMP_CXX Boost::context fmt::fmt ZLIB::ZLIB LibArchive::LibArchive ${CMAKE_DL_LIBS})

if(KRAIT_MPI)
  list(PREPEND KRAIT_DEPENDENCIES MPI::MPI_CXX)
endif()
if(KRAIT_WITH_SCOTCH)
  list(APPEND KRAIT_DEPENDENCIES ${KRAIT_SCOTCH_LIBRARIES})
  set_source_files_properties(src/comm/scotch.cpp PROPERTIES COMPILE_DEFINITIONS KRAIT_WITH_SCOTCH)
endif()
if(KRAIT_WITH_METIS)
  list(APPEND KRAIT_DEPENDENCIES "${KRAIT_METIS_LIBRARY}")
  set_source_files_properties(src/linalg/partition/graph_cut.cpp PROPERTIES COMPILE_DEFINITIONS KRAIT_WITH_METIS)
endif()

# Parsing these, and any that are added, would be a fifth of the build. scripts/lint compiles without them.
function(krait_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <complex> <functional> <map> <memory>
                            <filesystem> <mutex> <numeric> <optional> <set> <span> <sstream> <string> <variant> <vector>
                            <fmt/format.h> ${ARGN})
endfunction()

# Neighbouring files instantiate the same templates, so they compile faster as one unit. Their private names must differ.
# A unit is a folder on the second level, or the one on the first level that a further argument names.
function(krait_unite target)
  list(TRANSFORM ARGN APPEND "|" OUTPUT_VARIABLE whole)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(REGEX MATCH "^(${whole}[^/]*/[^/]+)" unit "${folder}/.")
    string(MAKE_C_IDENTIFIER "in_${unit}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KRAIT_UNITY} UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_AFTER_INCLUDE "#undef KRAIT_INSTANTIATE")
  if(KRAIT_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)  # g++ takes the files of a unit for headers.
  endif()
endfunction()

# The code that all back ends share. That of solvers/ mostly steers, so it is spared the compile time of -O3.
set(steering ${KRAIT_COMMON_SOURCES})
list(FILTER steering INCLUDE REGEX "^solvers/")
list(REMOVE_ITEM KRAIT_COMMON_SOURCES ${steering})
add_library(krait-common OBJECT ${KRAIT_COMMON_SOURCES} "${PROJECT_BINARY_DIR}/generated/core/build.cpp")
add_library(krait-solvers OBJECT ${steering})
target_compile_options(krait-solvers PRIVATE $<$<CONFIG:Release>:-O2>)
foreach(target krait-common krait-solvers)
  target_link_libraries(${target} PRIVATE krait-internal ${KRAIT_DEPENDENCIES} Eigen3::Eigen)
  target_compile_definitions(${target} PRIVATE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endforeach()
krait_precompile(krait-common "${PROJECT_SOURCE_DIR}/src/linalg/matrix/matrix.hpp")
# Without optimisation, Eigen does not compile after fmt 9, which leaves __OPTIMIZE__ defined.
set_source_files_properties(src/linalg/dense/dense.cpp solvers/factor/eigen_factors.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            SKIP_UNITY_BUILD_INCLUSION ON)
# It instantiates members of a class that its neighbour instantiates too.
set_source_files_properties(src/linalg/matrix_hints.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
krait_unite(krait-common)
krait_unite(krait-solvers solvers)
if(NOT KRAIT_UNITY)
  krait_precompile(krait-solvers "${PROJECT_SOURCE_DIR}/src/linalg/matrix/matrix.hpp")
endif()
if(KRAIT_WITH_METIS)
  target_include_directories(krait-common SYSTEM PRIVATE "${KRAIT_METIS_INCLUDE_DIR}")
endif()
if(KRAIT_WITH_SCOTCH)
  target_include_directories(krait-common SYSTEM PRIVATE "${KRAIT_SCOTCH_INCLUDE_DIR}")
endif()
if(KRAIT_WITH_MUMPS)
  target_include_directories(krait-solvers SYSTEM PRIVATE "${KRAIT_MUMPS_INCLUDE_DIR}")
  set_source_files_properties(solvers/factor/mumps.cpp PROPERTIES
                              COMPILE_DEFINITIONS "KRAIT_MUMPS_LIBRARIES=\"${KRAIT_MUMPS_LIBRARIES}\"")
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

add_library(krait-cpu OBJECT ${KRAIT_PORTABLE_SOURCES} src/exec/cpu/executor.cpp src/kernels/cpu/diagonal_rows.cpp
            src/kernels/cpu/sliced_rows.cpp)
krait_use_backend(krait-cpu cpu "${PROJECT_SOURCE_DIR}/src/exec/cpu" "${PROJECT_SOURCE_DIR}/src/kernels/cpu")
krait_precompile(krait-cpu)
krait_unite(krait-cpu)
set(KRAIT_OBJECTS $<TARGET_OBJECTS:krait-common> $<TARGET_OBJECTS:krait-solvers> $<TARGET_OBJECTS:krait-cpu>)

if(KRAIT_WITH_CUDA)
  set(KRAIT_CUDA_DEPENDENCIES CUDA::cudart_static)
  list(APPEND KRAIT_DEPENDENCIES ${KRAIT_CUDA_DEPENDENCIES})
  add_library(krait-cuda OBJECT
    solvers/builtins.cpp
    src/exec/cuda/current.cpp
    src/exec/cuda/gpu.cpp
    src/exec/cuda/hardware.cpp
    src/exec/cuda/nccl_transport.cpp
    src/kernels/cuda/cusparse_spmv.cpp
    src/kernels/cuda/cusparse_sweeps.cpp)
  if(KRAIT_WITH_NCCL)
    target_sources(krait-cuda PRIVATE src/comm/nccl.cpp)
    target_include_directories(krait-cuda SYSTEM PRIVATE "${KRAIT_NCCL_INCLUDE_DIR}")
    set_source_files_properties(src/exec/cuda/nccl_transport.cpp PROPERTIES COMPILE_DEFINITIONS KRAIT_WITH_NCCL)
  endif()
  # nvcc spends seconds on the standard headers in each run, and cannot precompile them. So it gets one unit for src/
  # and one for each folder of solvers/, which includes their sources. Their private names must differ.
  block()
    file(GLOB own CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/exec/cuda/*.cu src/kernels/cuda/*.cu)
    list(REMOVE_ITEM KRAIT_PORTABLE_SOURCES solvers/builtins.cpp)  # It has no kernels.
    set(units)
    foreach(source IN LISTS KRAIT_PORTABLE_SOURCES own)
      set(unit "${source}")
      if(KRAIT_UNITY)
        string(REGEX MATCH "^(src|[^/]+/[^/]+)" unit "${source}")
      endif()
      list(APPEND units "${unit}")
      string(APPEND text_of_${unit} "#include \"${source}\"\n#undef KRAIT_INSTANTIATE\n")
    endforeach()
    list(REMOVE_DUPLICATES units)
    foreach(unit IN LISTS units)
      file(CONFIGURE OUTPUT "generated/cuda/${unit}.cu" CONTENT "${text_of_${unit}}")
      target_sources(krait-cuda PRIVATE "${PROJECT_BINARY_DIR}/generated/cuda/${unit}.cu")
    endforeach()
  endblock()
  # A rank's counts have 32 bits, so Thrust need not compile each kernel for 64 bits as well.
  target_compile_definitions(krait-cuda PRIVATE THRUST_FORCE_32_BIT_OFFSET_TYPE)
  krait_use_backend(krait-cuda cuda "${PROJECT_SOURCE_DIR}/src/exec/cuda" "${PROJECT_SOURCE_DIR}/src/kernels/cuda")
  list(APPEND KRAIT_OBJECTS $<TARGET_OBJECTS:krait-cuda>)
endif()

set(public_includes "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
                    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# A whole library: the objects above, and the one file that knows which back ends there are.
function(krait_add_library target kind)
  add_library(${target} ${kind} ${KRAIT_OBJECTS} "${PROJECT_SOURCE_DIR}/src/exec/backends.cpp")
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${KRAIT_WITH_CUDA}>:KRAIT_WITH_CUDA>)
  target_include_directories(${target} PUBLIC ${public_includes})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:krait-internal> ${KRAIT_DEPENDENCIES})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  # cuSPARSE and cuBLAS are loaded at run time, and the toolkit is often outside the system's library folders.
  if(KRAIT_WITH_CUDA AND kind STREQUAL "SHARED")
    set_target_properties(${target} PROPERTIES BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}" INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
  elseif(KRAIT_WITH_CUDA)
    target_link_options(${target} INTERFACE "$<HOST_LINK:LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR}>")
  endif()
endfunction()

krait_add_library(krait SHARED)
set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
target_link_options(krait PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed)
set_target_properties(krait PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS "${exports}")
add_library(krait::krait ALIAS krait)

# The same library, for programs that need no C++.
add_library(krait-c INTERFACE)
target_include_directories(krait-c INTERFACE ${public_includes})
target_link_libraries(krait-c INTERFACE $<LINK_ONLY:krait>)
set_target_properties(krait-c PROPERTIES EXPORT_NAME c)
add_library(krait::c ALIAS krait-c)

krait_add_library(krait-static STATIC)
set_target_properties(krait-static PROPERTIES OUTPUT_NAME krait EXPORT_NAME static)
add_library(krait::static ALIAS krait-static)
