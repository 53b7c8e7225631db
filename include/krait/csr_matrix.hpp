#pragma once

#include <cstddef>
#include <iterator>
#include <krait/operator.hpp>
#include <span>
#include <type_traits>

namespace krait {

/// A view of contiguous 32-bit or 64-bit signed integers, such as a std::vector<int> or a std::span<const long>.
class IndexSpan {
 public:
  IndexSpan() = default;

  template <class Range, class Integer = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>>
  IndexSpan(const Range& range)
      : data_(std::data(range)), size_(std::size(range)), wide_(sizeof(Integer) == sizeof(std::int64_t)) {
    static_assert(std::is_integral_v<Integer> && std::is_signed_v<Integer> && sizeof(Integer) >= sizeof(std::int32_t));
  }

  std::size_t size() const { return size_; }

  Index operator[](std::size_t at) const {
    return wide_ ? static_cast<const std::int64_t*>(data_)[at] : static_cast<const std::int32_t*>(data_)[at];
  }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  bool wide_ = false;
};

/// One rank's rows, on the host. Its row i has the entries from offsets[i] up to offsets[i + 1]. Columns are global
/// and counted from 0; within a row they may come in any order, and repeats are summed.
template <class T>
struct CsrArrays {
  IndexSpan offsets;
  IndexSpan columns;
  std::span<const T> values;
};

enum class MatrixNorm { one, frobenius, infinity };

struct MatrixProperties {
  /// Whether A equals its transpose, and its conjugate transpose, up to rounding in its assembly.
  bool symmetric = false;
  bool hermitian = false;
  Index positive_diagonals = 0;  ///< By their real parts.
  Index zero_diagonals = 0;      ///< Stored as zero, or not stored.
  Index shortest_row = 0;
  Index longest_row = 0;
};

/// A sparse matrix in the back end's memory, distributed by rows. Copies refer to the same matrix.
///
/// The first product makes a private copy in a format chosen from the matrix's structure.
template <class T>
class CsrMatrix : public Operator<T> {
 public:
  /// Collective. Copies the arrays. A rank holds at most 2^31 - 1024 entries.
  CsrMatrix(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays);

  /// Collective. A square matrix.
  CsrMatrix(const Layout& layout, const CsrArrays<T>& arrays) : CsrMatrix(layout, layout, arrays) {}

  /// The entries stored on all ranks, zeros among them.
  Index nonzeros() const;

  /// Collective. The row and column layouts must be equal.
  Vector<T> diagonal() const;

  /// Collective.
  Real<T> norm(MatrixNorm type = MatrixNorm::frobenius) const;

  /// Collective.
  MatrixProperties properties() const;

  /// Collective. Frees the private copy and forgets the analysis; the next product or solve repeats them.
  void drop_caches() const;

 private:
  friend struct detail::Access;
  explicit CsrMatrix(std::shared_ptr<detail::LinearMap<detail::Value<T>>> impl) : Operator<T>(std::move(impl)) {}
};

}  // namespace krait
