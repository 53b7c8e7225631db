#include "matrix.hpp"

#include <petsc/private/petscimpl.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <memory>

#include "context.hpp"

namespace krait::petsc {
namespace {

// Holds one reference to an object of PETSc's.
template <class Object>
std::shared_ptr<Object> adopt(Object* object) {
  return {object, [](Object* held) { (void)PetscObjectDereference(as_object(held)); }};
}

bool is_of_type(Mat mat, MatType type) {
  PetscBool is_it = PETSC_FALSE;
  check(PetscObjectBaseTypeCompare(as_object(mat), type, &is_it));
  return is_it == PETSC_TRUE;
}

// The matrices that a nest or an implicit transpose refers to.
std::vector<Mat> parts_of(Mat mat) {
  std::vector<Mat> parts;
  if (is_of_type(mat, MATTRANSPOSEVIRTUAL)) check(MatTransposeGetMat(mat, &parts.emplace_back()));
  if (is_of_type(mat, MATHERMITIANTRANSPOSEVIRTUAL)) check(MatHermitianTransposeGetMat(mat, &parts.emplace_back()));
  if (!is_of_type(mat, MATNEST)) return parts;
  PetscInt rows = 0, columns = 0;
  Mat** blocks = nullptr;
  check(MatNestGetSubMats(mat, &rows, &columns, &blocks));
  for (Mat* row : std::span(blocks, rows)) parts.insert(parts.end(), row, row + columns);
  std::erase(parts, nullptr);
  return parts;
}

// A change to a part leaves the state of the whole as it was.
MatrixCopy::States states_of(Mat mat) {
  MatrixCopy::States states{{id_of(mat), as_object(mat)->state}};
  for (Mat part : parts_of(mat)) std::ranges::copy(states_of(part), std::back_inserter(states));
  return states;
}

// The host's offsets and columns of a sequential AIJ matrix, for as long as this lives.
struct AijPattern {
  explicit AijPattern(Mat block) : mat(block) {
    check(MatGetRowIJ(mat, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &is_done));
  }
  AijPattern(const AijPattern&) = delete;
  AijPattern& operator=(const AijPattern&) = delete;
  ~AijPattern() { (void)MatRestoreRowIJ(mat, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &is_done); }

  Mat mat;
  PetscInt rows = 0;
  const PetscInt *offsets = nullptr, *columns = nullptr;
  PetscBool is_done = PETSC_FALSE;
};

// With its values, which PETSc fetches if they are on a device.
struct AijBlock : AijPattern {
  explicit AijBlock(Mat block) : AijPattern(block) { check(MatSeqAIJGetArrayRead(mat, &values)); }
  AijBlock(const AijBlock&) = delete;
  AijBlock& operator=(const AijBlock&) = delete;
  ~AijBlock() { (void)MatSeqAIJRestoreArrayRead(mat, &values); }

  const PetscScalar* values = nullptr;
};

struct ParallelAij {
  explicit ParallelAij(Mat aij) {
    const PetscInt* first = nullptr;
    PetscInt count = 0;
    check(MatMPIAIJGetSeqAIJ(aij, &diagonal, &off_diagonal, &first));
    check(MatGetSize(off_diagonal, nullptr, &count));
    ghosts = std::span(first, count);
  }

  Mat diagonal = nullptr, off_diagonal = nullptr;
  std::span<const PetscInt> ghosts;
};

CsrArrays<Scalar> arrays_of(std::size_t rows, std::size_t entries, const PetscInt* offsets, const PetscInt* columns,
                            const PetscScalar* values, MemorySpace space = MemorySpace::host) {
  return {{offsets, rows + 1}, {columns, entries}, {reinterpret_cast<const Scalar*>(values), entries}, space};
}

CsrArrays<Scalar> arrays_of(const AijBlock& block) {
  return arrays_of(block.rows, block.offsets[block.rows], block.offsets, block.columns, block.values);
}

// Calls use(SplitCsrArrays) for this rank's rows. Only a sequential matrix's arrays stay on a device.
template <class Use>
void with_rows(Mat aij, bool takes_device, const Use& use) {
  if (is_of_type(aij, MATMPIAIJ)) {
    const auto [diagonal, off_diagonal, ghosts] = ParallelAij(aij);
    return use({arrays_of(AijBlock(diagonal)), arrays_of(AijBlock(off_diagonal)), ghosts});
  }
  PetscBool is_on_device = PETSC_FALSE;
  check(PetscObjectTypeCompare(as_object(aij), MATSEQAIJCUSPARSE, &is_on_device));
  if (!is_on_device || !takes_device) return use({arrays_of(AijBlock(aij))});
  const PetscInt *offsets = nullptr, *columns = nullptr;
  PetscScalar* values = nullptr;
  PetscMemType type = PETSC_MEMTYPE_HOST;
  PetscInt rows = 0;
  MatInfo info;
  check(MatGetLocalSize(aij, &rows, nullptr));
  check(MatGetInfo(aij, MAT_LOCAL, &info));
  check(MatSeqAIJGetCSRAndMemType(aij, &offsets, &columns, &values, &type));
  use({arrays_of(rows, std::size_t(info.nz_used), offsets, columns, values, take_over(type))});
}

std::size_t hash_of(std::span<const PetscInt> indices) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(indices.data()), indices.size_bytes()});
}

std::size_t hash_of_block(Mat block) {
  const AijPattern pattern(block);
  const std::span offsets(pattern.offsets, pattern.rows + 1);
  return hash_of(offsets) + 3 * hash_of(std::span(pattern.columns, offsets.back()));
}

std::size_t hash_of_pattern(Mat aij) {
  if (!is_of_type(aij, MATMPIAIJ)) return hash_of_block(aij);
  const auto [diagonal, off_diagonal, ghosts] = ParallelAij(aij);
  return hash_of_block(diagonal) + 5 * hash_of_block(off_diagonal) + 7 * hash_of(ghosts);
}

NullSpace<Scalar> copy_of(MatNullSpace space, const Layout& layout) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec* given = nullptr;
  check(MatNullSpaceGetVecs(space, &has_constant, &count, &given));
  std::vector<Vector<Scalar>> basis;
  if (has_constant) basis.emplace_back(layout).fill(1);
  for (Vec vec : std::span(given, count)) basis.push_back((*Lent(vec, layout, Lent::read)).clone());
  return NullSpace<Scalar>({basis.begin(), basis.end()});
}

// A nested matrix's blocks are fields, unless the program has named others.
std::vector<PcHints::NamedRows> fields_of(Mat mat, const PcHints& hints) {
  if (!hints.fields.empty() || !is_of_type(mat, MATNEST)) return hints.fields;
  PetscInt count = 0;
  check(MatNestGetSize(mat, &count, nullptr));
  std::vector<IS> rows(count);
  check(MatNestGetISs(mat, rows.data(), nullptr));
  PcHints of_blocks;
  for (IS block : rows) of_blocks.add_field(nullptr, block);
  return of_blocks.fields;
}

void give_fields(CsrMatrix<Scalar>& A, const std::vector<PcHints::NamedRows>& given) {
  std::vector<std::vector<PetscInt>> rows;
  std::vector<Field> fields;
  for (const auto& [name, set] : given) {
    PetscInt count = 0, block_size = 1;
    const PetscInt* indices = nullptr;
    check(ISGetLocalSize(set.get(), &count));
    check(ISGetBlockSize(set.get(), &block_size));
    check(ISGetIndices(set.get(), &indices));
    fields.push_back({name, rows.emplace_back(indices, indices + count), static_cast<int>(block_size)});
    check(ISRestoreIndices(set.get(), &indices));

    PetscObject modes = nullptr;
    check(PetscObjectQuery(as_object(set.get()), "nearnullspace", &modes));
    if (!modes) continue;
    const Layout layout = Layout::from_local_size(A.context(), count, fields.back().block_size);
    A.set_field_near_null_space(name, copy_of(reinterpret_cast<MatNullSpace>(modes), layout));
  }
  A.set_fields(fields);
}

}  // namespace

void PcHints::add_field(const char* name, IS rows) {
  std::string word = name ? name : "";
  std::erase_if(word, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  check(PetscObjectReference(as_object(rows)));
  std::erase_if(fields, [&](const NamedRows& field) { return field.name == word; });
  fields.push_back({word.empty() ? std::to_string(fields.size()) : word, adopt(rows)});
  ++changes;
}

PetscObjectId id_of(void* object) { return object ? as_object(object)->id : 0; }

bool has_entries(Mat mat) {
  PetscBool gives_rows = PETSC_FALSE;
  check(MatHasOperation(mat, MATOP_GET_ROW, &gives_rows));
  const std::vector<Mat> parts = parts_of(mat);
  return parts.empty() ? gives_rows == PETSC_TRUE || is_of_type(mat, MATIS) : std::ranges::all_of(parts, has_entries);
}

bool MatrixCopy::follow(Mat mat, const PcHints& hints) {
  MatNullSpace null = nullptr;
  check(MatGetNullSpace(mat, &null));
  // A copy cannot forget its null space.
  const bool is_new = id_ != id_of(mat) || (!null && of_hints_.front() != 0);
  if (is_new) {
    if (!has_entries(mat)) {
      throw Error(std::string("a matrix of type ") + as_object(mat)->type_name +
                  " has no entries to read; give KSPSetOperators an assembled one to precondition with");
    }
    PetscInt rows = 0, columns = 0, of_rows = 1, of_columns = 1;
    check(MatGetLocalSize(mat, &rows, &columns));
    check(MatGetBlockSizes(mat, &of_rows, &of_columns));
    const Context context = context_of(as_object(mat));
    *this = {};
    copy_.emplace(Layout::from_local_size(context, rows, int(of_rows)),
                  Layout::from_local_size(context, columns, int(of_columns)));
  }
  if (states_ != states_of(mat)) take_entries(mat);
  take_hints(mat, hints);
  id_ = id_of(mat), states_ = states_of(mat);
  return is_new;
}

// Patterns are compared, since PETSc's nonzero state misses some changes, such as a second MatSetPreallocationCOO.
// Other types are converted to AIJ, whose pattern may even depend on the values.
void MatrixCopy::take_entries(Mat mat) {
  CsrMatrix<Scalar>& A = copy_.value();
  Mat aij = mat;
  const bool is_aij = is_of_type(mat, MATSEQAIJ) || is_of_type(mat, MATMPIAIJ);
  check(is_aij ? PetscObjectReference(as_object(mat)) : MatConvert(mat, MATAIJ, MAT_INITIAL_MATRIX, &aij));
  const auto held = adopt(aij);
  const std::size_t hash = hash_of_pattern(aij);
  int is_same = hash == hash_of_pattern_ ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &is_same, 1, MPI_INT, MPI_MIN, as_object(mat)->comm);
  with_rows(aij, is_aij && A.context().backend() == "cuda", [&](const SplitCsrArrays<Scalar>& rows) {
    if (is_same == 0) return A.set_split_csr(rows);
    A.set_split_values(rows.diagonal.values, rows.off_diagonal.values, rows.diagonal.space);
  });
  hash_of_pattern_ = hash;
}

void MatrixCopy::take_hints(Mat mat, const PcHints& hints) {
  MatNullSpace null = nullptr, near_null = nullptr;
  check(MatGetNullSpace(mat, &null));
  check(MatGetNearNullSpace(mat, &near_null));
  const std::vector<PetscObjectId> now{id_of(null), id_of(near_null), hints.changes};
  if (now == of_hints_) return;
  CsrMatrix<Scalar>& A = copy_.value();
  if (null) A.set_null_space(copy_of(null, A.column_layout()));
  if (near_null) {
    A.set_near_null_space(copy_of(near_null, A.column_layout()));
  } else if (hints.dimensions > 1 && hints.dimensions == A.block_size()) {
    A.set_near_null_space(
        NullSpace<Scalar>::rigid_body_modes({A.column_layout(), hints.coordinates}, hints.dimensions));
  }
  if (const auto fields = fields_of(mat, hints); !fields.empty()) give_fields(A, fields);
  of_hints_ = now;
}

Operator<Scalar> operator_for(Mat mat, const Layout& layout, bool is_transposed) {
  Vec right = nullptr, left = nullptr;
  check(MatCreateVecs(mat, &right, &left));
  check(PetscObjectReference(as_object(mat)));
  const auto multiply = is_transposed ? MatMultTranspose : MatMult;
  Operator<Scalar> A(layout,
                     [multiply, held = adopt(mat), in = adopt(right), out = adopt(left)](const auto& x, auto& y) {
                       (*Lent(in.get(), x.layout(), Lent::write)).copy_from(x);
                       x.layout().context().synchronize();
                       check(multiply(held.get(), in.get(), out.get()));
                       y.copy_from(*Lent(out.get(), y.layout(), Lent::read));
                     });
  MatNullSpace null = nullptr;
  check((is_transposed ? MatGetTransposeNullSpace : MatGetNullSpace)(mat, &null));
  if (null) A.set_null_space(copy_of(null, layout));
  return A;
}

}  // namespace krait::petsc
