// The product of a rank's local block with a vector, in one of the storage formats that spmv_kernels.hpp lists.
//
// A format is a class that is constructed from (exec, A, structure), and has:
//   format                         the value of -mat_spmv_format that names it;
//   can_hold(A, structure)         whether it can store this matrix;
//   pays(A, structure)             whether the automatic choice takes it in preference to those listed after it;
//   is_available()                 optional: whether the library that it needs can be loaded;
//   refresh(exec, A)               takes new values on the same pattern, or returns false if it cannot hold them;
//   name(), bytes(A)               its line in a view, and the bytes of the matrix that one product reads;
//   with_rows(A, x, scratch, use)  calls use(source) with a source of the rows of A x; see row_kernels.hpp.
#pragma once

#include <string>
#include <variant>

#include "spmv_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
class LocalSpmv {
 public:
  LocalSpmv(Executor& exec, const CsrView<T>& A, const Structure& structure, Format format)
      : A_(A), stored_(choose(exec, A, structure, format)) {}

  bool refresh(Executor& exec) {
    return std::visit([&](auto& stored) { return stored.refresh(exec, A_); }, stored_);
  }

  std::string name() const {
    return std::visit([](const auto& stored) { return stored.name(); }, stored_);
  }

  std::size_t bytes() const {
    return std::visit([&](const auto& stored) { return stored.bytes(A_); }, stored_);
  }

  // A format other than slices may compute the rows into `scratch` first.
  bool needs_scratch() const { return !std::holds_alternative<Sliced<T>>(stored_); }

  template <class Use>
  void with_rows(const T* x, T* scratch, const Use& use) const {
    std::visit([&](const auto& stored) { stored.with_rows(A_, x, scratch, use); }, stored_);
  }

  // The same, but never from a private copy of the matrix.
  template <class Use>
  void with_csr_rows(const T* x, T* scratch, const Use& use) const {
    const bool has_copy = std::visit([](const auto& stored) { return !reads_csr(stored.format); }, stored_);
    has_copy ? use(csr_rows(A_, x)) : with_rows(x, scratch, use);
  }

  // Null in any other format.
  const Diagonals<T>* diagonals() const { return std::get_if<DiagonalFormat<T>>(&stored_); }
  bool is_mirrored() const { return diagonals() && diagonals()->view().mirrored; }

 private:
  template <class... Each>
  static bool can_use(const std::variant<Each...>* /*list*/, const CsrView<T>& A, const Structure& structure,
                      Format format) {
    return ((Each::format == format && Each::can_hold(A, structure)) || ...);
  }

  // The format that is named, if it can hold A, and else the first that pays. The last one listed takes any matrix.
  template <std::size_t index = 0>
  static Formats<T> choose(Executor& exec, const CsrView<T>& A, const Structure& structure, Format format) {
    using F = std::variant_alternative_t<index, Formats<T>>;
    if constexpr (index + 1 < std::variant_size_v<Formats<T>>) {
      const bool is_named = can_use(static_cast<Formats<T>*>(nullptr), A, structure, format);
      const bool is_chosen = is_named ? F::format == format : F::can_hold(A, structure) && F::pays(A, structure);
      if (!is_chosen) return choose<index + 1>(exec, A, structure, format);
      if constexpr (requires { F::is_available(); }) {
        if (!F::is_available()) return choose<index + 1>(exec, A, structure, Format::teams);
      }
    }
    return Formats<T>(std::in_place_index<index>, exec, A, structure);
  }

  CsrView<T> A_;
  Formats<T> stored_;
};

}  // namespace krait::detail::KRAIT_BACKEND
