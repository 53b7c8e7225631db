// The members of CsrMatrix that tell preconditioners more than the entries do.
#include <krait/csr_matrix.hpp>

#include "core/text.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/matrix/input.hpp"
#include "linalg/operator/fields.hpp"
#include "linalg/vector/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

// Collective. The name is checked at set-up, when the fields are known.
template <class T>
FieldHints<T>& hints_of_field(Matrix<T>& A, const char* call, const std::string& field) {
  A.require_idle(call);
  if (!A.device().comm().all_equal(std::hash<std::string>()(field))) fail("{}: the ranks name different fields", call);
  return A.change_hints().of_fields[lowercase(field)];
}

// Collective. G times each coordinate. Only a difference of two nodes' values gives an edge's extent.
template <class T>
Subspace<Value<T>> extents_of_edges(const CsrMatrix<T>& G, const Vector<T>& coordinates, const char* call) {
  const Index nodes = G.column_layout().local_size(),
              dimensions = coordinates.layout().size() / std::max<Index>(G.columns(), 1);
  G.context().agree([&] {
    require_assembled(call, coordinates);
    if (dimensions >= 2 && dimensions <= 3 && coordinates.layout().local_size() == dimensions * nodes) return;
    fail("{}: there must be 2 or 3 coordinates for each of the gradient's columns, but a rank has {} for {}", call,
         coordinates.layout().local_size(), nodes);
  });
  Vector<T> along = G.right_vector(), sums = G.left_vector();
  along.fill(1);
  G.apply(along, sums);
  if (G.nonzeros() > 2 * G.rows() ||
      !(sums.norm(VectorNorm::infinity) < 100 * epsilon<Real<T>> * G.norm(MatrixNorm::infinity)))
    fail("{}: each row of the gradient must hold -1 and 1, for the two ends of its edge, on the boundary too", call);

  const auto extents = std::make_shared<std::vector<Vector<T>>>();
  Subspace<Value<T>> result{{}, extents};
  const std::vector<T> all = coordinates.local_values();
  for (Index direction = 0; direction < dimensions; ++direction) {
    std::vector<T> one(nodes);
    for (Index node = 0; node < nodes; ++node) one[node] = all[node * dimensions + direction];
    G.apply(Vector<T>(G.column_layout(), one), extents->emplace_back(G.row_layout()));
    if (!std::isfinite(extents->back().norm(VectorNorm::infinity))) fail("{}: a coordinate is not finite", call);
    result.basis.push_back(array_of(extents->back()).data);
  }
  return result;
}

}  // namespace

template <class T>
void CsrMatrix<T>::set_fields(const std::vector<Field>& fields) {
  const Turn turn(this->context());
  Matrix<Value<T>>& A = matrix_of(*this);
  A.require_idle("CsrMatrix::set_fields");
  A.change_hints().fields = checked_fields(A.rows(), fields);
}

template <class T>
void CsrMatrix<T>::set_prolongations(const std::vector<CsrMatrix>& prolongations,
                                     const std::vector<CsrMatrix>& restrictions) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::set_prolongations";
  Matrix<Value<T>>& A = matrix_of(*this);
  A.require_idle(call);
  const Communicator& comm = A.device().comm();
  if (!comm.all_equal(prolongations.size() << 32U | restrictions.size()))
    fail("{}: the ranks have given different numbers of matrices", call);
  if (!restrictions.empty() && restrictions.size() != prolongations.size())
    fail("{}: there are {} prolongations, but {} restrictions", call, prolongations.size(), restrictions.size());
  const auto copy_of = [&](const CsrMatrix& given, const std::string& name, const Layout& rows, const Layout& columns) {
    require_same_layout(call, "the rows of " + name, given.row_layout(), "the grid that it leads to", rows);
    require_same_layout(call, "the columns of " + name, given.column_layout(), "the grid that it starts from", columns);
    Matrix<Value<T>>& matrix = assembled(given, call);
    matrix.notice_changes();
    return matrix_with(copy_of_entries(matrix));
  };
  std::vector<GridTransfer<Value<T>>> grids;
  for (std::size_t k = 0; k < prolongations.size(); ++k) {
    const Layout &fine = k == 0 ? A.rows() : prolongations[k - 1].column_layout(),
                 &coarse = prolongations[k].column_layout();
    if (coarse.size() == 0) fail("{}: prolongation {} has no columns", call, k);
    grids.push_back({copy_of(prolongations[k], fmt::format("prolongation {}", k), fine, coarse), nullptr});
    if (!restrictions.empty())
      grids[k].restriction = copy_of(restrictions[k], fmt::format("restriction {}", k), coarse, fine);
  }
  A.change_hints().grids = std::move(grids);
}

template <class T>
void CsrMatrix<T>::set_field_matrix(const std::string& field, const CsrMatrix& P) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::set_field_matrix";
  require_same_context(call, "the matrix", this->row_layout(), "the field's", P.row_layout());
  require_same_layout(call, "the rows of the field's matrix", P.row_layout(), "its columns", P.column_layout());
  if (P.rows() >= this->rows()) fail("{}: a field cannot have {} of the {} rows", call, P.rows(), this->rows());
  hints_of_field(matrix_of(*this), call, field).matrix = std::static_pointer_cast<Matrix<Value<T>>>(operator_of(P));
}

template <class T>
void CsrMatrix<T>::set_field_near_null_space(const std::string& field, const NullSpace<T>& space) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::set_field_near_null_space";
  const Layout& layout = space.basis().front().layout();
  require_same_context(call, "the matrix", this->row_layout(), "the vectors", layout);
  FieldHints<Value<T>>& hints = hints_of_field(matrix_of(*this), call, field);
  hints.of_near_null_space = layout;
  hints.near_null_space = {{}, Access::impl(space)};
  for (const Vector<T>& q : space.basis()) hints.near_null_space.basis.push_back(array_of(q).data);
}

template <class T>
void CsrMatrix<T>::set_discrete_gradient(const CsrMatrix& G, const Vector<T>& coordinates) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::set_discrete_gradient";
  matrix_of(*this).require_idle(call);
  require_same_layout(call, "the gradient's rows", G.row_layout(), "the matrix", this->row_layout());
  require_same_context(call, "the matrix", this->row_layout(), "the coordinates", coordinates.layout());
  Matrix<Value<T>>& gradient = assembled(G, call);
  gradient.notice_changes();
  EdgeGeometry<Value<T>> edges{matrix_with(copy_of_entries(gradient)), extents_of_edges(G, coordinates, call)};
  matrix_of(*this).change_hints().edges = std::move(edges);
}

#define KRAIT_INSTANTIATE(T)                                                                                   \
  template void CsrMatrix<T>::set_fields(const std::vector<Field>&);                                           \
  template void CsrMatrix<T>::set_prolongations(const std::vector<CsrMatrix>&, const std::vector<CsrMatrix>&); \
  template void CsrMatrix<T>::set_field_matrix(const std::string&, const CsrMatrix&);                          \
  template void CsrMatrix<T>::set_field_near_null_space(const std::string&, const NullSpace<T>&);              \
  template void CsrMatrix<T>::set_discrete_gradient(const CsrMatrix&, const Vector<T>&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
