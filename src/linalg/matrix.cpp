#include "linalg/matrix.hpp"

#include <fmt/core.h>

#include <array>

#include "exec/scalar_list.hpp"
#include "linalg/matrix_analysis.hpp"

namespace krait::detail {
namespace {

Format requested_format(const Context& context) {
  const std::string name = OptionReader(store(context.options())).choice(matrix_options(), "mat_spmv_format");
  if (name == "diagonals") return Format::diagonals;
  if (name == "sliced") return Format::sliced;
  return name == "csr" ? Format::csr : Format::automatic;
}

}  // namespace

OptionTable matrix_options() {
  static constexpr auto table = std::to_array<OptionSpec>({
      {"mat_spmv_format", OptionSpec::Type::choice, "auto",
       "The private copy that products read, where the matrix and the back end allow it; csr makes none.",
       "auto|diagonals|sliced|csr"},
  });
  return table;
}

template <class T>
Matrix<T>::Matrix(const Layout& rows, const Layout& columns, Assembled<T> assembled)
    : LinearMap<T>(rows, columns),
      blocks_(std::move(assembled.blocks)),
      halo_(columns, std::move(assembled.ghosts)),
      nonzeros_(this->device().comm().combine(Index(blocks_.local.values.size() + blocks_.remote.values.size()))) {}

template <class T>
const Structure& Matrix<T>::structure() const {
  if (!structure_) structure_ = ops().survey(*this);
  return *structure_;
}

template <class T>
const MatrixProperties& Matrix<T>::properties() const {
  if (!properties_) properties_ = properties_of(*this);
  return *properties_;
}

template <class T>
std::vector<Entry<T>> Matrix<T>::remote_entries() const {
  const std::vector<Local> rows = blocks_.boundary_rows.download();
  const std::vector<Offset> offsets = blocks_.remote.offsets.download();
  const std::vector<Local> columns = blocks_.remote.columns.download();
  const std::vector<T> values = blocks_.remote.values.download();
  std::vector<Entry<T>> entries;
  entries.reserve(values.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
      entries.push_back({this->rows().first() + rows[row], halo_.ghosts()[columns[k]], values[k]});
    }
  }
  return entries;
}

template <class T>
void Matrix<T>::drop_caches() {
  product_.reset();
  structure_.reset();
  properties_.reset();
  this->advance_version();
}

template <class T>
std::string Matrix<T>::describe() const {
  const char* whose = this->device().comm().size() > 1 ? "on this rank, " : "";
  return fmt::format("rows={}, cols={}, nonzeros={}; {}products read {}", this->rows().size(), this->columns().size(),
                     nonzeros_, whose, product_ ? product_->format() : "a format that is not chosen yet");
}

template <class T>
void Matrix<T>::prepare() {
  if (product_) return;
  const Context& context = this->rows().context();
  std::unique_ptr<Product<T>> product;  // Kept only if every rank has one.
  context.agree([&] { product = ops().make_product(*this, requested_format(context)); });
  product_ = std::move(product);
}

#define KRAIT_INSTANTIATE(T) template class Matrix<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
