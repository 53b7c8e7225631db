#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <krait/layout.hpp>
#include <memory>
#include <type_traits>
#include <vector>

namespace krait {

namespace detail {
struct Numbering;
}

/// A view of contiguous 32-bit or 64-bit signed integers, such as a std::vector<int> or a std::span<const long>.
/// It owns nothing, checks nothing, and none of its functions is collective.
class IndexSpan {
 public:
  IndexSpan() = default;

  template <class Integer>
  IndexSpan(const Integer* data, std::size_t size) : data_(data), size_(size), width_(sizeof(Integer)) {
    static_assert(std::is_integral_v<Integer> && std::is_signed_v<Integer> && sizeof(Integer) >= sizeof(std::int32_t),
                  "indices are 32-bit or 64-bit signed integers");
  }

  template <class Range, class = decltype(std::data(std::declval<const Range&>()))>
  IndexSpan(const Range& range) : IndexSpan(std::data(range), std::size(range)) {}

  /// For a call's argument: the list does not outlive the statement.
  IndexSpan(std::initializer_list<Index> list) : IndexSpan(std::data(list), list.size()) {}

  /// The integers, their number, and their width: 4 or 8.
  const void* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t bytes_each() const { return width_; }

  /// For integers on the host.
  Index operator[](std::size_t at) const {
    return width_ == sizeof(std::int64_t) ? static_cast<const std::int64_t*>(data_)[at]
                                          : static_cast<const std::int32_t*>(data_)[at];
  }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t width_ = sizeof(std::int32_t);
};

/// A rank's own numbering of the rows that it touches, whoever owns them: a local-to-global map. It also holds the plan
/// by which Vector::gather fetches those rows. Copies refer to the same map.
class IndexMap {
 public:
  /// Collective. Local index k stands for row global[k], or for none if that is negative. A row may occur twice.
  /// Throws for a row past the layout's end.
  IndexMap(const Layout& layout, IndexSpan global);

  /// Not collective. The size is the number of this rank's local indices.
  const Layout& layout() const;
  Index size() const;

  /// Not collective. The global indices, for any call that takes them: A.add(map(nodes), map(nodes), block).
  /// A negative index stays negative. One past the map becomes an index that the call refuses, on every rank.
  Index operator()(Index local) const;
  std::vector<Index> operator()(IndexSpan local) const;

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Numbering> impl_;
};

}  // namespace krait
