#include "linalg/spgemm/selection.hpp"

#include <algorithm>
#include <numeric>

#include "linalg/matrix/input.hpp"
#include "linalg/matrix/transpose.hpp"

namespace krait::detail {
namespace {

template <class T>
std::shared_ptr<Matrix<T>> prepared(Entries<T> entries) {
  auto R = std::make_shared<Matrix<T>>(entries.pattern->rows, entries.pattern->columns);
  R->replace(std::move(entries));
  R->use_format(Format::teams);
  R->prepare();
  return R;
}

}  // namespace

template <class T>
std::shared_ptr<Matrix<T>> selection(const Layout& to, const Layout& from, const std::vector<Index>& rows) {
  HostCsr<T> csr;
  to.context().agree([&] {
    csr.offsets.push_back(0);
    for (const Index row : rows) csr.offsets.push_back(row >= 0 ? 1 : 0);
    csr.allocate(device_of(to.context()));
    std::ranges::copy_if(rows, csr.columns.data(), [](Index row) { return row >= 0; });
    std::fill_n(csr.values.data(), csr.values.size(), T{1});
  });
  return prepared(store(to, from, std::move(csr)));
}

template <class T>
std::shared_ptr<Matrix<T>> transposed_selection(const Matrix<T>& R) {
  return prepared(transposed(R.entries()));
}

template <class T>
std::shared_ptr<Matrix<T>> diagonal_matrix(const Layout& layout) {
  std::vector<Index> rows(layout.local_size());
  std::iota(rows.begin(), rows.end(), layout.first());
  return selection<T>(layout, layout, rows);
}

KRAIT_INSTANTIATE_FUNCTION(selection)
KRAIT_INSTANTIATE_FUNCTION(transposed_selection)
KRAIT_INSTANTIATE_FUNCTION(diagonal_matrix)

}  // namespace krait::detail
