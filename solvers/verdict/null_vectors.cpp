#include "solvers/verdict/null_vectors.hpp"

#include <algorithm>

#include "linalg/form/floating_parts.hpp"

namespace krait::detail {
namespace {

// Each floating part needs a vector of storage.
constexpr std::size_t most_floating_parts = 32;

// Whether A v is zero, to within the rounding errors of assembly.
template <class T>
bool annihilates(const Matrix<T>& A, const RowForm<T>& form, const T* v, T* product) {
  Device& device = A.device();
  const Ghosted<T> whole = with_ghosts(A, v);
  form_ops<T>(device).residual(device, A.view(), whole, nullptr, product);
  const Norms left = form.norms({product});
  form_ops<T>(device).magnitudes(device, A.view(), whole, nullptr, 16 * epsilon<T>, product);
  const Norms rounding = form.norms({product});
  return left.plain <= rounding.plain && left.scaled <= rounding.scaled;
}

// Ones in every `stride`-th row, if it is of that kind. Returns the vector's norm.
template <class T>
Real<T> indicate(const Matrix<T>& A, const RowForm<T>& form, RowKind kind, int offset, int stride, Array<T> v) {
  form_ops<T>(A.device()).indicate(A.device(), form.rows(), kind, A.rows().first() + offset, stride, v.data);
  return two_norm(A.device(), {v});
}

// Plausible numbers of unknowns per node.
template <class T>
std::vector<int> unknowns_of_a_node(const Matrix<T>& A) {
  std::vector<int> counts{A.rows().block_size(), 3, 2};
  std::erase_if(counts, [&](int count) { return count == 1 || A.rows().size() % count != 0; });
  return counts;
}

}  // namespace

// Tests the indicator vector of each component of a node, and keeps them if all are null vectors. They are orthogonal.
template <class T>
bool NullVectors<T>::try_indicators(const Matrix<T>& A, const RowForm<T>& form, RowKind kind, int stride,
                                    Scratch<T> scratch) {
  Device& device = A.device();
  for (int k = 0; k < stride; ++k) {
    if (indicate(A, form, kind, k, stride, scratch[0]) == 0 || !annihilates(A, form, scratch[0].data, scratch[1].data))
      return false;
  }
  const std::size_t distance = padded_stride(A.local_rows());
  device.comm().share_errors([&] {
    if (vectors_.size() < stride * distance) vectors_ = Buffer<T>(device, stride * distance, "a null space");
  });
  for (int k = 0; k < stride; ++k)
    indicate<T>(A, form, kind, k, stride, {vectors_.data() + k * distance, A.local_rows()});
  take_vectors(stride, A.local_rows());
  return true;
}

// Normalises the first `count` vectors, and makes them the basis.
template <class T>
void NullVectors<T>::take_vectors(std::size_t count, Local rows) {
  space_ = {};
  for (std::size_t k = 0; k < count; ++k) {
    const Array<T> v{vectors_.data() + k * padded_stride(rows), rows};
    vector_ops<T>(*device_).scale(*device_, v, 1 / two_norm(*device_, {v}));
    space_.basis.push_back(v.data);
  }
}

template <class T>
NullKind NullVectors<T>::guess(const Matrix<T>& A, const RowForm<T>& form, Scratch<T> scratch) {
  if (A.null_space().owner) {
    space_ = A.null_space();
    return NullKind::declared;
  }
  if (form.is_saddle_point()) {
    return try_indicators(A, form, RowKind::multiplier, 1, scratch) ? NullKind::multipliers : NullKind::none;
  }
  // The translations add up to the constants, so most matrices need no product here.
  if (form.summary().has_row_sum || !try_indicators(A, form, RowKind::ordinary, 1, scratch)) return NullKind::none;

  const Subspace<T>& modes = A.near_null_space();
  const auto is_null = [&](const T* v) { return annihilates(A, form, v, scratch[1].data); };
  if (modes.basis.size() > 1 && std::ranges::all_of(modes.basis, is_null)) {
    space_ = modes;
    return NullKind::translations;
  }
  for (const int unknowns : unknowns_of_a_node(A)) {
    if (try_indicators(A, form, RowKind::ordinary, unknowns, scratch)) return NullKind::translations;
  }
  return NullKind::constants;
}

template <class T>
void NullVectors<T>::find(const LinearOperator<T>& map, const RowForm<T>& form, Scratch<T> scratch) {
  device_ = &map.device();
  has_looked_further_ = false;
  const Matrix<T>* A = as_matrix(map);
  kind_ = A ? guess(*A, form, scratch) : NullKind::none;
  if (A && kind_ != NullKind::none && A->properties().hermitian) return;
  kind_ = NullKind::none;
  space_ = {};
}

template <class T>
bool NullVectors<T>::find_floating_parts(const LinearOperator<T>& map) {
  const Matrix<T>* A = as_matrix(map);
  const bool may_be_more = kind_ == NullKind::none || kind_ == NullKind::constants;
  if (std::exchange(has_looked_further_, true) || !may_be_more || !A || !A->properties().hermitian) return false;
  const Communicator& comm = A->device().comm();
  const std::vector<Index> labels = floating_parts(*A);
  std::vector<Index> parts;
  for (Index last = anchored; parts.size() <= most_floating_parts; parts.push_back(last)) {
    Smallest<Index> next;
    for (const Index label : labels) next += {label > last ? label : top<Index>};
    last = comm.allreduce(next).value;
    if (last == top<Index>) break;
  }
  if (parts.size() <= space_.basis.size() || parts.size() > most_floating_parts) return false;

  const std::size_t distance = padded_stride(labels.size());
  comm.share_errors([&] {
    std::vector<T> ones(parts.size() * distance);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      for (std::size_t i = 0; i < labels.size(); ++i) ones[k * distance + i] = Real<T>(labels[i] == parts[k]);
    }
    vectors_ = Buffer<T>(*device_, ones, "a null space");
  });
  take_vectors(parts.size(), A->local_rows());
  kind_ = NullKind::floating_parts;
  return true;
}

template <class T>
double NullVectors<T>::norm_of_part(Array<T> v) const {
  double part = 0;
  for (const T* q : space_.basis) {
    part = std::hypot(part, double{abs(global_sum(*device_, vector_ops<T>(*device_).dot(*device_, v, q)))});
  }
  return part;
}

template <class T>
void NullVectors<T>::remove_from(Array<T> v) const {
  for (const T* q : space_.basis) {
    const VectorOps<T>& ops = vector_ops<T>(*device_);
    ops.add_to(*device_, v, -conj(global_sum(*device_, ops.dot(*device_, v, q))), q);
  }
}

template <class T>
double part_along_free_translations(const Matrix<T>& A, const RowForm<T>& form, Array<T> b, Scratch<T> scratch) {
  Device& device = A.device();
  const auto [v, product] = scratch;
  double part = 0;
  for (const int unknowns : unknowns_of_a_node(A)) {
    for (int k = 0; k < unknowns; ++k) {
      const double size = indicate(A, form, RowKind::ordinary, k, unknowns, v);
      if (size == 0 || !annihilates(A, form, v.data, product.data)) continue;
      part = std::max(part, abs(global_sum(device, vector_ops<T>(device).dot(device, v, b.data))) / size);
    }
  }
  return part;
}

KRAIT_INSTANTIATE_CLASS(NullVectors)
KRAIT_INSTANTIATE_FUNCTION(part_along_free_translations)

}  // namespace krait::detail
