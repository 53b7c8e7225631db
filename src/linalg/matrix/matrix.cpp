#include "linalg/matrix/matrix.hpp"

#include <fmt/format.h>

#include <array>

#include "core/fail.hpp"
#include "linalg/matrix/analysis.hpp"
#include "linalg/matrix/input.hpp"

namespace krait::detail {
namespace {

Format requested_format(const Context& context) {
  const std::string name = OptionReader(store(context.options())).choice(matrix_options(), "mat_spmv_format");
  if (name == "diagonals") return Format::diagonals;
  if (name == "blocks") return Format::blocks;
  if (name == "sliced") return Format::sliced;
  if (name == "teams") return Format::teams;
  return name == "csr" ? Format::csr : Format::automatic;
}

// Falls back to reading the CSR arrays if there is no memory for a private copy.
template <class T>
std::unique_ptr<Spmv<T>> make_spmv_that_fits(const Matrix<T>& A, Format format) {
  try {
    return A.ops().make_spmv(A, format);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::out_of_memory) throw;
    return A.ops().make_spmv(A, Format::teams);
  }
}

}  // namespace

OptionTable matrix_options() {
  static constexpr auto table = std::to_array<OptionSpec>({
      {"mat_spmv_format", OptionSpec::Type::choice, "auto",
       "The private copy that products read, where the matrix and the back end allow it; blocks, teams and csr make "
       "none.",
       "auto|diagonals|blocks|sliced|teams|csr"},
      {"mat_partitioning_type", OptionSpec::Type::choice, "even",
       "How a solver splits the rows over the ranks: as they are, so that each has as many nonzeros, or by the graph. "
       "auto, which the command uses, is ptscotch if a rank has more ghosts than rows.",
       "even|nonzeros|metis|ptscotch|auto"},
      {"mat_block_size", OptionSpec::Type::integer, "1", "The unknowns of one node, in a matrix from a file.", {}, 1},
  });
  return table;
}

int requested_block_size(const Context& context) {
  return static_cast<int>(OptionReader(store(context.options())).get(matrix_options(), "mat_block_size").integer());
}

template <class T>
const Entries<T>& Matrix<T>::entries() const {
  if (!is_assembled())
    fail(
        "the matrix is not assembled: call assemble(), set_coo_pattern(), set_csr(), set_split_csr() or set_bsr() "
        "first");
  return entries_;
}

template <class T>
void Matrix<T>::require_assembled(std::string_view call) const {
  if (stash_) fail("{}: the matrix has values that were set or added, but not assembled", call);
  entries();
}

template <class T>
void Matrix<T>::require_idle(std::string_view call) const {
  if (this->is_held()) fail("{}: the matrix cannot change during a solve that uses it", call);
}

template <class T>
void Matrix<T>::require_writable(std::string_view call) const {
  require_idle(call);
  if (is_borrowed()) fail("{}: the matrix borrows its values, which Krait never overwrites; change a clone()", call);
}

template <class T>
std::vector<Entry<T>> Matrix<T>::remote_entries() const {
  const auto& [rows, offsets, ghosts] = pattern().on_host;
  const std::vector<Local> columns = pattern().remote.columns.download();
  const std::vector<T> remote_values = values().download(local().entries, columns.size());
  std::vector<Entry<T>> listed;
  listed.reserve(columns.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
      listed.push_back({this->rows().first() + rows[row], ghosts[columns[k]], remote_values[k]});
    }
  }
  return listed;
}

template <class T>
std::vector<Entry<T>> Matrix<T>::own_entries() const {
  const std::vector<Offset> offsets = pattern().local.offsets.download();
  const std::vector<Local> columns = pattern().local.columns.download();
  const std::vector<T> own_values = values().download(0, columns.size());
  std::vector<Entry<T>> listed = remote_entries();
  listed.reserve(values().size());
  for (Local row = 0; row < this->local_rows(); ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
      listed.push_back({this->rows().first() + row, this->columns().first() + columns[k], own_values[k]});
    }
  }
  return listed;
}

template <class T>
void Matrix<T>::replace(Entries<T> entries, std::optional<ValueSource<T>> source) {
  drop_caches();
  entries_ = std::move(entries);
  source_ = std::move(source);
  stash_.reset();
  values_changed();
}

template <class T>
void Matrix<T>::update(Entries<T> entries) {
  if (entries_.pattern != entries.pattern) return replace(std::move(entries));
  this->device().copy(values().data(), entries.values.data(), entries.values.bytes());
  values_changed();
}

template <class T>
void Matrix<T>::values_changed() {
  properties_.reset();
  couplings_.reset();
  values_version_ = new_stamp();
}

template <class T>
void Matrix<T>::notice_changes() {
  if (borrowed_values_have_changed(*this)) read_borrowed_values(*this);
}

template <class T>
void Matrix<T>::notice_changes_once_a_solve() {
  if (this->is_held() || noticed_at_ >= WithinSolve::since()) return;
  notice_changes();
  noticed_at_ = new_stamp();
}

template <class T>
const MatrixProperties& Matrix<T>::properties() const {
  if (!properties_) properties_ = properties_of(*this);
  return *properties_;
}

template <class T>
const Couplings& Matrix<T>::couplings() const {
  if (!couplings_) couplings_ = this->device().comm().allreduce(ops().couplings(*this, properties().hermitian));
  return *couplings_;
}

template <class T>
bool Matrix<T>::has_exactly_hermitian_block() const {
  return (spmv_ && spmv_of_values_ == values_version_ && spmv_->is_mirrored()) || ops().is_exactly_hermitian(*this);
}

template <class T>
bool Matrix<T>::looks_positive_definite() const {
  return properties().hermitian && properties().positive_diagonals == this->rows().size();
}

template <class T>
void Matrix<T>::drop_caches() {
  spmv_.reset();
  properties_.reset();
  couplings_.reset();
  row_scratch_ = {};
  transposed_ = {};
  gathered_.reset();
  this->advance_version();
}

template <class T>
std::string Matrix<T>::describe() const {
  const int block_size = this->rows().block_size();
  return fmt::format("rows={}, cols={}, {}nonzeros={}; {}products read {}", this->rows().size(), this->columns().size(),
                     block_size > 1 ? fmt::format("bs={}, ", block_size) : "", pattern().nonzeros,
                     this->device().comm().size() > 1
                         ? fmt::format("a rank has at most {} of them, and {} ghosts; on this rank, ",
                                       pattern().most_entries, pattern().most_ghosts)
                         : "",
                     spmv_ ? spmv_->format() : "a format that is not chosen yet");
}

template <class T>
void Matrix<T>::prepare() {
  if (spmv_ && spmv_of_values_ == values_version_) return;
  const Communicator& comm = this->device().comm();
  if (spmv_) {
    const Event event(this->device(), "MatRefresh", double(local().bytes() + remote().bytes() + spmv_->bytes()));
    bool holds_values = false;
    comm.share_errors([&] { holds_values = spmv_->refresh(); });
    if (comm.allreduce(holds_values ? 0 : 1) > 0) {
      spmv_.reset();
      this->advance_version();
    }
  }
  if (!spmv_) {
    const Event event(this->device(), "MatConvert");
    std::unique_ptr<Spmv<T>> product;  // Kept only if every rank has one.
    comm.share_errors(
        [&] { product = make_spmv_that_fits(*this, format_.value_or(requested_format(this->rows().context()))); });
    spmv_ = std::move(product);
  }
  spmv_of_values_ = values_version_;
}

KRAIT_INSTANTIATE_CLASS(Matrix)

}  // namespace krait::detail
