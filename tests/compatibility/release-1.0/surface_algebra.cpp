// Vectors, matrices, operators, products, null spaces and files.
#include <filesystem>
#include <limits>

#include "surface.hpp"

namespace surface {
namespace {

using krait::NullSpace;

template <class T>
void use_vector_memory(const Layout& layout) {
  static_assert(std::is_nothrow_move_constructible_v<Vector<T>> && std::is_nothrow_move_assignable_v<Vector<T>>);
  std::vector<T> array = own_values<T>(layout, counting);
  Vector<T> v(layout);
  CHECK(v.size() == order && v.layout() == layout && holds(v, all(0)));
  v.set_local_values(array);
  CHECK(v.local_values() == array);

  const Vector deduced(layout, std::span<const T>(array));
  Vector<T> moved = deduced.clone();
  v = std::move(moved);
  const Vector<T>& constant = v;
  T* const data = v.data();
  CHECK(data != nullptr && data == constant.data() && data != deduced.data());
  if (layout.context().backend() == "cpu") CHECK(data[0] == array[0]);
  {
    const krait::HostView<T> view = v.write_on_host();
    for (T& entry : view) entry *= T(2);
  }
  {
    const krait::HostView<const T> view = constant.read_on_host();
    const std::span<const T> entries = view;
    CHECK(entries.size() == array.size() && view[0] == T(2) * array[0]);
  }
  CHECK(holds(v, counting_times(2)) && holds(deduced, counting));

  Vector<T> borrowed = Vector<T>::borrow(layout, array.data(), MemorySpace::host);
  borrowed.scale(2);
  CHECK(array == v.local_values());
}

template <class T>
void use_vector_indexing(const Layout& layout) {
  const T ranks = T(layout.context().ranks());
  const std::vector<int> indices{0, 9};
  const std::vector<T> values{1, 2};
  Vector<T> v(layout);
  v.set(indices, values);
  v.set({1, -1, 8}, {3, 100, 4});
  v.set(5, 5);
  v.assemble();
  CHECK(v.gather({0, 9, 1, 8, 5, 2}) == std::vector<T>{1, 2, 3, 4, 5, 0});

  v.add(indices, values);
  v.add({2, -1, 7}, {1, 100, 1});
  v.add(5, 1);
  v.assemble();
  const krait::IndexMap map(layout, {9, -1, 2, 5});
  const std::vector<T> expected{T(2) + T(2) * ranks, 0, ranks, T(5) + ranks};
  std::vector<T> by_default(4, 1), on_host(4, 1);
  v.gather(map, by_default);
  v.gather(map, on_host, MemorySpace::host);
  CHECK(by_default == expected && on_host == expected);

  v.set(order, 1);
  CHECK_REFUSED(v.assemble());
}

template <class T>
void use_vector_arithmetic(const Layout& layout) {
  using krait::VectorNorm;
  const Vector<T> x = make_vector<T>(layout, counting), y = make_vector<T>(layout, counting_times(2));
  Vector<T> v(layout);
  v.fill(3);
  CHECK(holds(v, all(3)));
  v.copy_from(x);
  v.scale(3);
  CHECK(holds(v, counting_times(3)));
  v.axpy(2, y);
  CHECK(holds(v, counting_times(7)));
  v.aypx(2, x);
  CHECK(holds(v, counting_times(15)));
  v.waxpy(3, x, y);
  CHECK(holds(v, counting_times(5)));
  v.multi_axpy({2, 3}, {x, y});
  CHECK(holds(v, counting_times(13)));
  v.pointwise_divide(y, x);
  CHECK(holds(v, all(2)));
  v.pointwise_multiply(v, y);
  CHECK(holds(v, counting_times(4)));
  CHECK_REFUSED(v.axpy(1, Vector<T>({layout.context(), order + 1})));

  constexpr double sum = 55, sum_of_squares = 385;
  const Vector<T> turned = make_vector<T>(layout, counting_times(phase<T>));
  CHECK(is_near(turned.dot(x), std::conj(phase<T>) * sum_of_squares));
  const typename Vector<T>::List both{x, turned};
  const std::vector<T> dots = turned.multi_dot(both);
  CHECK(dots.size() == 2 && is_near(dots[0], std::conj(phase<T>) * sum_of_squares) && is_near(dots[1], sum_of_squares));
  CHECK(is_near(turned.sum(), phase<T> * sum));
  const krait::Real<T> length = turned.norm();
  CHECK(is_near(length, std::sqrt(sum_of_squares)));
  CHECK(turned.norm(VectorNorm::two) == length);
  CHECK(is_near(turned.norm(VectorNorm::one), sum));
  CHECK(is_near(turned.norm(VectorNorm::infinity), order));
  CHECK(x.min() == 1);
  CHECK(x.max() == order);
  const Vector<T> empty({layout.context(), 0});
  CHECK(empty.min() == std::numeric_limits<krait::Real<T>>::infinity());
  CHECK(empty.max() == -std::numeric_limits<krait::Real<T>>::infinity());
}

template <class T>
void use_blocks(const Layout& layout) {
  CsrMatrix<T> A(layout);
  CHECK_REFUSED(A.norm());
  if (layout.context().rank() == 0) {
    for (Index left = 0; left + 1 < order; ++left) A.add({left, left + 1}, {left, left + 1}, {1, -1, -1, 1});
  }
  A.assemble();
  CHECK(holds(A, free_chain));

  const std::vector<int> corners{0, 9};
  const std::vector<T> block{1, 2, 3, 4};
  const Vector<T> ones = make_vector<T>(layout, all(1));
  const T ranks = T(layout.context().ranks());
  A.clear();
  A.set(corners, corners, block);
  A.set({4, -1}, {5, 6}, {5, 6, 100, 100});
  A.set(7, 2, 7);
  A.assemble();
  CHECK(A.nonzeros() == 7);
  CHECK(times(A, ones).gather({0, 9, 4, 7}) == std::vector<T>{3, 7, 11, 7});
  A.zero();
  A.add(corners, corners, block);
  A.add(1, 2, 1);
  A.assemble();
  CHECK(A.nonzeros() == 8);
  CHECK(times(A, ones).gather({0, 4, 1}) == std::vector<T>{T(3) * ranks, 0, ranks});

  A.set(0, 0, 1);
  A.add(0, 0, 1);
  CHECK_REFUSED(A.assemble());
}

template <class T>
void use_coo(const Layout& layout) {
  const std::vector<Index> rows = own_rows(layout);
  const std::vector<T> ones(rows.size(), 1);
  CsrMatrix<T> A(layout, layout);
  A.set_coo_pattern({rows, rows});
  CHECK(A.nonzeros() == order && holds(A, diagonal(0)));
  A.set_values(ones);
  A.add_values(ones);
  A.add_values(ones, MemorySpace::host);
  CHECK(holds(A, diagonal(3)));

  const std::vector<int> from_one_rows{10, 0, 10}, from_one_columns{1, 1, 1};
  const krait::CooPattern corner{
      .rows = from_one_rows, .columns = from_one_columns, .space = MemorySpace::host, .index_base = 1};
  A.set_coo_pattern(corner);
  A.set_values(std::vector<T>{1, 100, 2}, MemorySpace::host);
  CHECK(holds(A, [&](Index row, Index column) { return row == 9 && column == 0 ? 3 * layout.context().ranks() : 0; }));
  CHECK_REFUSED(A.set_values(std::vector<T>{1}));
}

template <class T>
void use_csr(const Layout& layout) {
  const MatrixEntries entries = tridiagonal(-1, 4, -2);
  krait::HostRows<T> rows = make_rows<T>(layout, order, entries);
  const krait::CsrArrays<T> arrays{rows.offsets, rows.columns, rows.values};
  CsrMatrix copied(layout, arrays);
  CHECK(holds(copied, entries) && holds(CsrMatrix(layout, layout, arrays), entries));
  const krait::HostRows<T> first = copied.read_rows(layout.first(), 1);
  CHECK(first.offsets == std::vector<Index>{0, rows.offsets[1]});
  CHECK(first.columns.at(0) == rows.columns[0] && first.values.at(0) == rows.values[0]);

  {
    CsrMatrix<T> borrowed = CsrMatrix<T>::borrow(layout, arrays);
    CHECK(holds(CsrMatrix<T>::borrow(layout, layout, arrays), entries));
    for (T& value : rows.values) value *= T(2);
    borrowed.values_changed();
    CHECK(holds(times(borrowed, make_vector<T>(layout, all(0.5))), [](Index row) {
      return row == 0 ? 2 : row == 9 ? 3 : 1;
    }));
    CHECK_REFUSED(borrowed.scale(2));
  }
  CHECK(holds(copied, entries));
  copied.set_values(rows.values);
  CHECK(holds(copied, tridiagonal(-2, 8, -4)));

  std::vector<int> offsets(rows.offsets.begin(), rows.offsets.end()), columns(rows.columns.begin(), rows.columns.end());
  for (int& offset : offsets) ++offset;
  for (int& column : columns) ++column;
  copied.clear();
  copied.set_csr(
      {.offsets = offsets, .columns = columns, .values = rows.values, .space = MemorySpace::host, .index_base = 1});
  CHECK(holds(copied, tridiagonal(-2, 8, -4)));
}

template <class T>
void use_matrix_changes(const Layout& layout) {
  const CsrMatrix<T> original = make_matrix<T>(layout, diagonal(1));
  CsrMatrix<T> A = original.clone();
  CsrMatrix<T> same = A;
  same.scale(2);
  A.shift(3);
  A.axpy(2, make_matrix<T>(layout, tridiagonal(1, 1, 2)));
  CHECK(holds(A, tridiagonal(2, 7, 4)) && holds(original, diagonal(1)));
  A.scale_rows(make_vector<T>(layout, counting));
  A.scale_columns(make_vector<T>(layout, counting_times(2)));
  CHECK(holds(A, [](Index row, Index column) {
    return counting(row) * tridiagonal(4, 14, 8)(row, column) * counting(column);
  }));
}

constexpr Index fixed_row = 4;

MatrixEntries with_fixed_row(Number pivot, bool and_column) {
  return [=](Index row, Index column) {
    const bool is_cleared = row == fixed_row || (and_column && column == fixed_row);
    return (is_cleared ? diagonal(pivot) : tridiagonal(-1, 4, -1))(row, column);
  };
}

template <class T>
void use_dirichlet_conditions(const Layout& layout) {
  const Vector<T> x = make_vector<T>(layout, all(5));
  Vector<T> b(layout);
  CsrMatrix<T> A = make_matrix<T>(layout, tridiagonal(-1, 4, -1));
  CsrMatrix<T> B = A.clone();
  A.zero_rows({fixed_row, -1});
  CHECK(holds(A, with_fixed_row(1, false)));
  A.zero_rows({fixed_row}, 2);
  CHECK(holds(A, with_fixed_row(2, false)));
  A.zero_rows({fixed_row}, 3, x, b);
  CHECK(holds(A, with_fixed_row(3, false)));
  CHECK(b.gather({3, 4, 5}) == std::vector<T>{0, 15, 0});

  B.zero_rows_and_columns({fixed_row}, 4, x, b);
  CHECK(holds(B, with_fixed_row(4, true)));
  CHECK(b.gather({3, 4, 5}) == std::vector<T>{5, 20, 5});
  A.zero_rows_and_columns({fixed_row});
  CHECK(holds(A, with_fixed_row(1, true)));
  A.zero_rows_and_columns({fixed_row}, 2);
  CHECK(holds(A, with_fixed_row(2, true)));
}

template <class T>
void use_matrix_questions(const Layout& layout) {
  using krait::MatrixNorm;
  const CsrMatrix<T> first_row = make_matrix<T>(layout, [](Index row, Index) { return row == 0 ? 2 : 0; });
  CHECK(is_near(first_row.norm(), std::sqrt(40)));
  CHECK(is_near(first_row.norm(MatrixNorm::frobenius), std::sqrt(40)));
  CHECK(is_near(first_row.norm(MatrixNorm::one), 2));
  CHECK(is_near(first_row.norm(MatrixNorm::infinity), 20));
  const krait::MatrixProperties lopsided = first_row.properties();
  CHECK(!lopsided.symmetric && !lopsided.hermitian && lopsided.positive_diagonals == 1 && lopsided.zero_diagonals == 9);
  CHECK(lopsided.shortest_row == 0 && lopsided.longest_row == order);

  const CsrMatrix<T> A = make_matrix<T>(layout, tridiagonal(phase<T>, 4, std::conj(phase<T>)));
  const krait::MatrixProperties properties = A.properties();
  CHECK(properties.hermitian && properties.symmetric == !is_complex<T>);
  CHECK(A.nonzeros() == 28 && A.block_size() == 1 && holds(A.diagonal(), all(4)));
  CHECK(CsrMatrix<T>(Layout(layout.context(), order, 2)).block_size() == 2);

  const CsrMatrix<T> shifter = make_matrix<T>(layout, tridiagonal(phase<T>, 0, 0));
  CHECK(holds(shifter.transpose(), tridiagonal(0, 0, phase<T>)));
  Vector<T> y(layout);
  shifter.drop_caches();
  shifter.apply_transpose(make_vector<T>(layout, all(1)), y);
  CHECK(holds(y, [](Index row) { return row == 9 ? 0 : phase<T>; }));
}

template <class T>
void use_operators(const Layout& layout) {
  const typename krait::Operator<T>::Function twice = [](const Vector<T>& x, Vector<T>& y) { y.waxpy(1, x, x); };
  const krait::Operator<T> square(layout, twice);
  CHECK(holds(times(square, make_vector<T>(layout, counting)), counting_times(2)));

  const Layout narrow(layout.context(), 4);
  const krait::Operator<T> spread(layout, narrow, [](const Vector<T>& x, Vector<T>& y) { y.fill(x.sum()); });
  CHECK(spread.rows() == order && spread.columns() == 4 && spread.context().rank() == layout.context().rank());
  CHECK(spread.row_layout() == layout && spread.column_layout() == narrow);
  CHECK(spread.left_vector().layout() == layout);
  CHECK(spread.right_vector().layout() == narrow);
  CHECK(holds(times(spread, make_vector<T>(narrow, counting)), all(10)));
  CHECK_REFUSED(times(spread, Vector<T>(layout)));

  const krait::Operator<T> failing(layout, [](const Vector<T>& x, Vector<T>&) {
    if (x.layout().context().rank() == 0) throw std::logic_error("not Krait's");
  });
  CHECK_THROWS(system, times(failing, Vector<T>(layout)));
}

template <class T>
void use_products(const Layout& layout) {
  const Layout pairs(layout.context(), order / 2);
  const auto pairing = [](Number weight) {
    return [=](Index row, Index column) { return row / 2 == column ? weight : 0; };
  };
  CsrMatrix<T> A = make_matrix<T>(layout, diagonal(2));
  const CsrMatrix<T> P = make_matrix<T>(layout, pairs, pairing(phase<T>));
  krait::SparseProduct product(A, P);
  CHECK(holds(product.matrix(), pairing(2.0 * phase<T>)));
  const CsrMatrix<T> coarse = krait::SparseProduct<T>::ptap(A, P).matrix();
  CHECK(coarse.rows() == 5 && holds(coarse, diagonal(4.0 * phase<T> * phase<T>)));
  A.scale(3);
  product.refresh();
  CHECK(holds(product.matrix(), pairing(6.0 * phase<T>)));
  CHECK_REFUSED(krait::SparseProduct(P, P).refresh());
}

template <class T>
void use_null_spaces(const Layout& layout) {
  const NullSpace<T> constants = NullSpace<T>::constant(layout);
  Vector<T> v = make_vector<T>(layout, counting);
  constants.remove_from(v);
  CHECK(holds(v, [](Index row) { return counting(row) - 5.5; }));

  const Vector<T> ones = make_vector<T>(layout, all(1)), slope = make_vector<T>(layout, counting);
  const NullSpace<T> lines({ones, slope});
  const std::vector<Vector<T>>& basis = lines.basis();
  CHECK(is_near(basis.at(0).dot(basis.at(1)), 0));
  CHECK(is_near(basis.at(1).norm(), 1));
  CHECK_REFUSED(NullSpace<T>({ones, ones}).basis());

  for (const int dimensions : {1, 2, 3}) {
    const Layout nodes(layout.context(), order * dimensions, dimensions);
    const Vector<T> coordinates = make_vector<T>(nodes, [](Index row) { return double(row * row % 7); });
    CHECK(std::ssize(NullSpace<T>::rigid_body_modes(coordinates, dimensions).basis()) ==
          dimensions * (dimensions + 1) / 2);
  }

  CsrMatrix<T> A = make_matrix<T>(layout, free_chain);
  CHECK(!A.null_space() && !A.near_null_space());
  A.set_null_space(constants);
  A.set_near_null_space(lines);
  CHECK(A.null_space().value().basis().size() == 1 && A.near_null_space().value().basis().size() == 2);
}

template <class T>
void use_matrix_files(const Layout& layout, const std::string& folder) {
  const Context& context = layout.context();
  const MatrixEntries entries = tridiagonal(phase<T> / 3.0, 4, -2);
  const CsrMatrix<T> A = make_matrix<T>(layout, entries);
  for (const char* name : {"/A.mtx", "/A.mtx.gz", "/A.petsc", "/A.petsc.gz"}) {
    krait::write_matrix(A, folder + name);
    const krait::FileContents file = krait::file_contents(context, folder + name);
    CHECK(file.rows == order && file.columns == order && file.block_size == 1);
    CHECK(file.is_complex == is_complex<T> && !file.is_vector && !file.has_rhs);
    const CsrMatrix<T> read = krait::read_matrix<T>(context, folder + name);
    CHECK(holds(read, entries) && read.read_rows().values == A.read_rows().values);
  }
  const krait::StoredSystem<T> alone = krait::read_system<T>(context, folder + "/A.mtx");
  CHECK(holds(alone.matrix, entries) && !alone.rhs.has_value());

  const std::string system = folder + "/system.petsc";
  krait::write_system(A, make_vector<T>(layout, counting), system);
  CHECK(krait::file_contents(context, system).has_rhs);
  const auto [matrix, rhs] = krait::read_system<T>(context, system);
  CHECK(holds(matrix, entries) && holds(rhs.value(), counting));
  CHECK(holds(krait::read_vector<T>(layout, system), counting));
  CHECK_REFUSED(krait::read_matrix<T>(context, folder + "/absent.mtx"));
}

template <class T>
void use_vector_files(const Layout& layout, const std::string& folder) {
  const std::string path = folder + "/x.mtx";
  std::vector<Vector<T>> columns;
  columns.push_back(make_vector<T>(layout, counting_times(phase<T> / 3.0)));
  columns.push_back(make_vector<T>(layout, all(2)));
  krait::write_vector(columns[0], path);
  CHECK(krait::file_contents(layout.context(), path).is_vector);
  CHECK(krait::read_vector<T>(layout, path).local_values() == columns[0].local_values());

  krait::write_vectors(columns, path);
  const std::vector<Vector<T>> read = krait::read_vectors<T>(layout, path);
  CHECK(read.size() == 2 && read[0].local_values() == columns[0].local_values() && holds(read[1], all(2)));

  krait::write_text(layout.context(), "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n", path);
  CHECK(holds(krait::read_vector<T>(layout, path), counting));
}

}  // namespace

void use_algebra(const Context& context) {
  const Layout layout(context, order);
  for_each_scalar([&]<class T>(T) {
    use_vector_memory<T>(layout);
    use_vector_indexing<T>(layout);
    use_vector_arithmetic<T>(layout);
    use_blocks<T>(layout);
    use_coo<T>(layout);
    use_csr<T>(layout);
    use_matrix_changes<T>(layout);
    use_dirichlet_conditions<T>(layout);
    use_matrix_questions<T>(layout);
    use_operators<T>(layout);
    use_products<T>(layout);
    use_null_spaces<T>(layout);
  });
}

void use_files(const Context& context, const std::string& folder) {
  const Layout layout(context, order);
  for_each_scalar([&]<class T>(T) {
    use_matrix_files<T>(layout, folder);
    use_vector_files<T>(layout, folder);
  });
  krait::check_writable(context, folder + "/never-written");
  CHECK(!std::filesystem::exists(folder + "/never-written"));
  CHECK(kind_thrown_by([&] { krait::check_writable(context, folder + "/absent/x.mtx"); }).has_value());
}

}  // namespace surface
