// The part of cuDSS 1's binary interface that Krait calls. Its licence keeps its headers out of the build, so the
// functions are looked up by name, with handles as plain pointers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/shared_library.hpp"
#include "exec/scalar.hpp"

namespace krait::detail::cudss {

enum class Status { success = 0, no_memory = 2 };
enum class Setting { matching = 3, solve_mode = 4, refinement_steps = 5, least_pivot = 9, threads = 14 };
enum class Datum { entries = 1, replaced_pivots = 2, memory = 13, interrupt = 23 };
enum class Phase { order = 0x1, count = 0x2, factor = 0x4, solve = 0x3f0 };
enum class Symmetry { none, plain, hermitian };
enum class Triangle { both, lower };
enum class Type { real_float = 0, real_double = 1, complex_float = 4, complex_double = 5, int32 = 10 };
constexpr int best_matching = 5;

template <class T>
constexpr Type type_of = Type((is_complex<T> ? 4 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0));

struct Allocator {
  void* user;
  int (*allocate)(void* user, void** block, std::size_t bytes, void* stream);
  int (*free)(void* user, void* block, std::size_t bytes, void* stream);
  char name[64];
};

struct Library : SharedLibrary {
  using Size = std::int64_t;
  template <class... Arguments>
  using Call = Status (*)(Arguments...);

  // The file's name holds the major version.
  Library() : SharedLibrary("libcudss.so.1") {}

  static const Library& get() {
    static const Library library;
    return library;
  }

  Call<void**> open = find<decltype(open)>("cudssCreate");
  Call<void*> close = find<decltype(close)>("cudssDestroy");
  Call<void*, void*> use_stream = find<decltype(use_stream)>("cudssSetStream");
  Call<void*, const char*> use_threads = find<decltype(use_threads)>("cudssSetThreadingLayer");
  Call<void*, const Allocator*> use_allocator = find<decltype(use_allocator)>("cudssSetDeviceMemHandler");

  Call<void**> new_settings = find<decltype(new_settings)>("cudssConfigCreate");
  Call<void*> free_settings = find<decltype(free_settings)>("cudssConfigDestroy");
  Call<void*, Setting, const void*, std::size_t> set = find<decltype(set)>("cudssConfigSet");

  Call<void*, void**> new_factors = find<decltype(new_factors)>("cudssDataCreate");
  Call<void*, void*> free_factors = find<decltype(free_factors)>("cudssDataDestroy");
  Call<void*, void*, Datum, const void*, std::size_t> tell = find<decltype(tell)>("cudssDataSet");
  Call<void*, void*, Datum, void*, std::size_t, std::size_t*> ask = find<decltype(ask)>("cudssDataGet");

  // Rows, columns, the distance between columns, values, their type, and 0 for column-major.
  Call<void**, Size, Size, Size, const void*, Type, int> new_dense = find<decltype(new_dense)>("cudssMatrixCreateDn");
  // Rows, columns, entries; the rows' starts and ends, columns and values; their three types; and the index base last.
  Call<void**, Size, Size, Size, const void*, const void*, const void*, const void*, Type, Type, Type, Symmetry,
       Triangle, int>
      new_csr = find<decltype(new_csr)>("cudssMatrixCreateCsr");
  Call<void*> free_matrix = find<decltype(free_matrix)>("cudssMatrixDestroy");

  // The settings and factors; then A, x and b.
  Call<void*, Phase, void*, void*, void*, void*, void*> run = find<decltype(run)>("cudssExecute");
};

}  // namespace krait::detail::cudss
