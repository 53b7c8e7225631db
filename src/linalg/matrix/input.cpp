#include "linalg/matrix/input.hpp"

#include "exec/hash.hpp"
#include "linalg/arrays/users_array.hpp"
#include "linalg/matrix/edits.hpp"

namespace krait::detail {
namespace {

constexpr const char* of_input = "a matrix";

// Collective. Moves validated values into the matrix's array, through the source's AssemblyMap.
template <class T>
void pour(Device& device, ValueSource<T>& source, std::span<const T> values, MemorySpace space, const Buffer<T>& into,
          Insertion how) {
  const bool needs_upload_only = source.plan.is_plain_copy() && source.plan.exchange.empty() && how == Insertion::set &&
                                 !kernels_can_reach(device, space);
  const void* reachable = nullptr;
  device.comm().share_errors([&] {
    source.plan.exchange.reserve(sizeof(T));
    if (!needs_upload_only) reachable = on_backend(device, space, values.data(), values.size_bytes(), source.upload);
  });
  if (!needs_upload_only) return source.plan.run(device, static_cast<const T*>(reachable), into.data(), how);
  copy_across(device, into.data(), values.data(), into.bytes());
}

// The same for two arrays, which it checks. They are joined where they will stay, if the map changes nothing.
template <class T>
void pour_split(Device& device, AssemblyMap& map, const char* call, const SplitValues<T>& parts,
                const Buffer<T>& into) {
  const bool is_plain = map.is_plain_copy() && map.exchange.empty();
  Buffer<T> joined;
  device.comm().share_errors([&] {
    for (const auto& [values, space] : parts) {
      if (!values.empty()) check_users_array(device, call, space, values.data());
    }
    map.exchange.reserve(sizeof(T));
    if (!is_plain) joined = Buffer<T>(device, map.given, of_input);
  });
  T* to = is_plain ? into.data() : joined.data();
  for (const auto& [values, space] : parts) {
    kernels_can_reach(device, space) ? device.copy(to, values.data(), values.size_bytes())
                                     : copy_across(device, to, values.data(), values.size_bytes());
    to += values.size();
  }
  if (!is_plain) map.run(device, joined.data(), into.data());
}

template <class T>
std::uint64_t checksum_of(Device& device, std::span<const T> values, MemorySpace space) {
  const Offset count = checked_count(std::ssize(values));
  if (space == MemorySpace::device || device.computes_in_host_memory()) {
    Buffer<std::byte> copy;
    const void* reachable = on_backend(device, space, values.data(), values.size_bytes(), copy);
    return vector_ops<T>(device).checksum(device, {static_cast<T*>(const_cast<void*>(reachable)), count});
  }
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(device.threads()) if (count > 100000)
  for (Offset k = 0; k < count; ++k) sum += checksum_term(k, values[k]);
  return sum;
}

// Collective.
std::shared_ptr<const Pattern> copy_of(const Pattern& pattern) {
  const auto copy_of_block = [](const BlockPattern& block) {
    return BlockPattern{block.rows, block.cols, block.longest_row, block.offsets.clone(of_input),
                        block.columns.clone(of_input)};
  };
  Exchange halo = halo_for(pattern.columns, pattern.on_host.ghosts);
  std::shared_ptr<const Pattern> copy;
  pattern.rows.context().agree([&] {
    copy = std::make_shared<Pattern>(Pattern{
        pattern.rows, pattern.columns, copy_of_block(pattern.local), copy_of_block(pattern.remote),
        pattern.boundary_rows.clone(of_input), pattern.boundary_before.clone(of_input), pattern.ghosts.clone(of_input),
        std::move(halo), pattern.nonzeros, pattern.on_host, pattern.most_entries, pattern.most_ghosts});
  });
  return copy;
}

// Collective.
template <class T>
Entries<T> store_merged(const Layout& rows, const Layout& columns, MergedRows<T> merged) {
  Device& device = device_of(rows.context());
  BlockPattern local{
      static_cast<Local>(rows.local_size()), static_cast<Local>(columns.local_size()), merged.longest_row, {}, {}};
  Buffer<T> values;
  device.comm().share_errors([&] {
    local.offsets = Buffer<Offset>(device, merged.offsets, of_input);
    local.columns = std::move(merged.columns).to_backend(of_input);
    values = std::move(merged.values).to_backend(of_input);
  });
  return {pattern_of(rows, columns, std::move(local), merged.foreign), std::move(values)};
}

// Collective.
template <class T>
void set_plan_and_values(Matrix<T>& A, Plan plan, std::string_view what, std::span<const T> values, MemorySpace space,
                         Ownership ownership) {
  Device& device = A.device();
  Entries<T> entries{plan.pattern};
  ValueSource<T> source{std::move(plan.values)};
  device.comm().share_errors([&] {
    if (!values.empty()) check_users_array(device, what, space, values.data());
    const bool stay_in_place = ownership != Ownership::copy && source.plan.is_plain_copy() &&
                               kernels_can_reach(device, space) &&
                               (device.computes_in_host_memory() || is_aligned_for_libraries(values.data()));
    entries.values = stay_in_place ? Buffer<T>::borrow(device, values.data(), values.size())
                                   : Buffer<T>(device, source.plan.size, of_input);
    if (ownership == Ownership::borrow) source.borrowed = {values, space, checksum_of(device, values, space)};
    if (ownership == Ownership::borrow_constant) source.borrowed = {values, space};
  });
  pour(device, source, values, space, entries.values, Insertion::set);
  source.upload = {};  // Most matrices get no further values.
  device.wait();
  A.replace(std::move(entries), std::move(source));
}

}  // namespace

template <class T>
Entries<T> store(const Layout& rows, const Layout& columns, HostCsr<T> csr) {
  Device& device = device_of(rows.context());
  Plan plan = plan_csr(rows, columns, {csr.offsets, csr.columns, csr.values.size()}, Ownership::copy);
  csr.columns = {};
  Entries<T> entries{plan.pattern};
  device.comm().share_errors([&] {
    entries.values = std::move(csr.values).to_backend(of_input);
    if (plan.values.is_plain_copy()) return;
    const Buffer<T> given = std::exchange(entries.values, Buffer<T>(device, plan.values.size, of_input));
    plan.values.run(device, given.data(), entries.values.data());  // CSR rows are this rank's, so it sends nothing.
  });
  return entries;
}

template <class T>
std::shared_ptr<const Pattern> lasting_pattern(const Matrix<T>& A) {
  return A.is_borrowed() && !A.borrows_constants() ? copy_of(A.pattern()) : A.entries().pattern;
}

template <class T>
Entries<T> copy_of_entries(Matrix<T>& A) {
  Device& device = A.device();
  Entries<T> copy{A.is_borrowed() ? copy_of(A.pattern()) : A.entries().pattern};
  device.comm().share_errors([&] { copy.values = A.values().clone(of_input); });
  return copy;
}

template <class T>
void assemble_blocks(Matrix<T>& A) {
  const Event event(A.device(), "MatAssembly");
  std::unique_ptr<Stash<T>> noted = std::move(A.stash());
  A.require_writable("CsrMatrix::assemble");
  if (!noted) noted = std::make_unique<Stash<T>>("CsrMatrix", A.rows(), Range(A.columns()));
  Patch<T> patch = std::move(*noted).finish();
  noted.reset();
  if (A.is_assembled() && !patch.how) return;
  Entries<T> entries = store_merged(A.rows(), A.columns(), std::move(patch.rows));
  if (!A.is_assembled()) return A.replace(std::move(entries));
  A.device().copy(A.values().data(), patch.standing.data(), patch.standing.bytes());
  merge(A, T{1}, entries, patch.how.value());
}

template <class T>
void set_csr(Matrix<T>& A, const CsrIndices& indices, std::span<const T> values, Ownership ownership) {
  const Event event(A.device(), "MatSetCSR");
  A.require_idle("CsrMatrix::set_csr");
  set_plan_and_values(A, plan_csr(A.rows(), A.columns(), indices, ownership), "CSR values", values, indices.space,
                      ownership);
}

template <class T>
void set_bsr(Matrix<T>& A, const CsrIndices& indices, BlockOrder order, std::span<const T> values) {
  const Event event(A.device(), "MatSetBSR");
  A.require_idle("CsrMatrix::set_bsr");
  set_plan_and_values(A, plan_bsr(A.rows(), A.columns(), indices, order), "BSR values", values, indices.space,
                      Ownership::copy);
}

template <class T>
void set_plan(Matrix<T>& A, Plan plan) {
  Entries<T> entries{plan.pattern};
  A.device().comm().share_errors([&] {
    entries.values = Buffer<T>(A.device(), plan.values.size, of_input);
    entries.values.zero();
  });
  A.replace(std::move(entries), ValueSource<T>{std::move(plan.values)});
}

template <class T>
void take_values(Matrix<T>& A, std::span<const T> values, MemorySpace space, Insertion how) {
  const char* call = how == Insertion::set ? "CsrMatrix::set_values" : "CsrMatrix::add_values";
  const Event event(A.device(), "MatSetValues");
  std::optional<ValueSource<T>>& source = A.source();
  A.device().comm().share_errors([&] {
    A.require_writable(call);
    if (!source)
      fail("{}: the values have no order: call set_coo_pattern(), set_csr(), set_split_csr() or set_bsr() first", call);
    A.require_assembled(call);
    if (std::ssize(values) != source->plan.given)
      fail("{}: {} values were given for a pattern of {}", call, values.size(), source->plan.given);
    if (!values.empty()) check_users_array(A.device(), call, space, values.data());
  });
  pour(A.device(), source.value(), values, space, A.values(), how);
  A.values_changed();
}

template <class T>
void set_split_csr(Matrix<T>& A, const SplitIndices& indices, const SplitValues<T>& values) {
  constexpr const char* call = "CsrMatrix::set_split_csr";
  Device& device = A.device();
  const Event event(device, "MatSetCSR");
  A.require_idle(call);
  Plan plan = plan_split_csr(A.rows(), A.columns(), indices);
  Entries<T> entries{plan.pattern};
  device.comm().share_errors([&] { entries.values = Buffer<T>(device, plan.values.size, of_input); });
  pour_split(device, plan.values, call, values, entries.values);
  device.wait();
  A.replace(std::move(entries),
            ValueSource<T>{.plan = std::move(plan.values), .in_diagonal_block = values[0].first.size()});
}

template <class T>
void take_split_values(Matrix<T>& A, const SplitValues<T>& values) {
  constexpr const char* call = "CsrMatrix::set_split_values";
  const Event event(A.device(), "MatSetValues");
  std::optional<ValueSource<T>>& source = A.source();
  A.device().comm().share_errors([&] {
    A.require_writable(call);
    if (!source || !source->in_diagonal_block) fail("{}: the values have no order: call set_split_csr() first", call);
    A.require_assembled(call);
    const std::size_t own = *source->in_diagonal_block, other = source->plan.given - own;
    if (values[0].first.size() != own || values[1].first.size() != other) {
      fail("{}: {} and {} values were given for blocks of {} and {}", call, values[0].first.size(),
           values[1].first.size(), own, other);
    }
  });
  pour_split(A.device(), source.value().plan, call, values, A.values());
  A.values_changed();
}

template <class T>
bool borrowed_values_have_changed(Matrix<T>& A) {
  if (!A.is_borrowed() || A.borrows_constants()) return false;
  const auto& [values, space, checksum] = *A.source()->borrowed;
  const Event event(A.device(), "MatChecksum", double(values.size_bytes()));
  return A.device().comm().allreduce(checksum_of(A.device(), values, space) == checksum ? 0 : 1) > 0;
}

template <class T>
void read_borrowed_values(Matrix<T>& A) {
  constexpr const char* call = "CsrMatrix::values_changed";
  if (!A.is_borrowed()) fail("{}: the matrix borrows no values", call);
  if (A.borrows_constants()) fail("{}: the matrix was made by borrow_constant()", call);
  A.require_idle(call);
  const Event event(A.device(), "MatSetValues");
  auto& [values, space, checksum] = *A.source()->borrowed;
  pour(A.device(), *A.source(), values, space, A.values(), Insertion::set);
  checksum = checksum_of(A.device(), values, space);
  A.values_changed();
}

KRAIT_INSTANTIATE_FUNCTION(store)
KRAIT_INSTANTIATE_FUNCTION(lasting_pattern)
KRAIT_INSTANTIATE_FUNCTION(copy_of_entries)
KRAIT_INSTANTIATE_FUNCTION(assemble_blocks)
KRAIT_INSTANTIATE_FUNCTION(set_csr)
KRAIT_INSTANTIATE_FUNCTION(set_bsr)
KRAIT_INSTANTIATE_FUNCTION(set_plan)
KRAIT_INSTANTIATE_FUNCTION(take_values)
KRAIT_INSTANTIATE_FUNCTION(set_split_csr)
KRAIT_INSTANTIATE_FUNCTION(take_split_values)
KRAIT_INSTANTIATE_FUNCTION(borrowed_values_have_changed)
KRAIT_INSTANTIATE_FUNCTION(read_borrowed_values)

}  // namespace krait::detail
