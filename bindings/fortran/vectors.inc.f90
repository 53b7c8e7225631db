! The body of a module: the calls that take arrays of one SCALAR type, whose number in C is entry_type.
  use krait_assembly
  use krait_c_interface
  use krait_constants
  use krait_errors
  use krait_hints
  use krait_matrices
  use krait_solvers
  implicit none
  private
  public :: krait_host_array, krait_matrix_set_values, krait_matrix_add_values, krait_matrix_set_null_space
  public :: krait_matrix_set_near_null_space, krait_matrix_set_coordinates, krait_matrix_apply, krait_matrix_read_rhs
  public :: krait_matrix_set_field_near_null_space, krait_matrix_set_discrete_gradient
  public :: krait_matrix_write_solution, krait_solver_solve, krait_solver_solve_transpose, krait_solver_solve_adjoint

  interface krait_host_array
    module procedure host_array
  end interface
  interface krait_matrix_set_values
    module procedure set_values
  end interface
  interface krait_matrix_add_values
    module procedure add_values
  end interface
  interface krait_matrix_set_null_space
    module procedure set_null_vector, set_null_space
  end interface
  interface krait_matrix_set_near_null_space
    module procedure set_near_null_vector, set_near_null_space
  end interface
  interface krait_matrix_set_coordinates
    module procedure set_flat_coordinates, set_coordinates
  end interface
  interface krait_matrix_set_field_near_null_space
    module procedure set_field_near_null_space
  end interface
  interface krait_matrix_set_discrete_gradient
    module procedure set_flat_discrete_gradient, set_discrete_gradient
  end interface
  interface krait_matrix_apply
    module procedure apply_matrix
  end interface
  interface krait_matrix_read_rhs
    module procedure read_rhs
  end interface
  interface krait_matrix_write_solution
    module procedure write_solution
  end interface
  interface krait_solver_solve
    module procedure solve, solve_several
  end interface
  interface krait_solver_solve_transpose
    module procedure solve_transpose
  end interface
  interface krait_solver_solve_adjoint
    module procedure solve_adjoint
  end interface

contains

#define ENTRY SCALAR
#include "host_array.inc.f90"
#undef ENTRY

  function columns_of(vectors) result(columns)
    SCALAR, pointer, intent(in) :: vectors(:, :)
    type(krait_array) :: columns(size(vectors, 2))
    integer :: j
    do j = 1, size(columns)
      columns(j) = host_array(vectors(:, j))
    end do
  end function

  subroutine set_values(A, values, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_values(A, host_array(values), stat)
  end subroutine

  subroutine add_values(A, values, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(out), optional :: stat
    call krait_matrix_add_values(A, host_array(values), stat)
  end subroutine

  subroutine set_null_vector(A, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: vectors(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_null_space(A, [host_array(vectors)], stat)
  end subroutine

  subroutine set_null_space(A, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: vectors(:, :)
    integer, intent(out), optional :: stat
    call krait_matrix_set_null_space(A, columns_of(vectors), stat)
  end subroutine

  subroutine set_near_null_vector(A, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: vectors(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_near_null_space(A, [host_array(vectors)], stat)
  end subroutine

  subroutine set_near_null_space(A, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: vectors(:, :)
    integer, intent(out), optional :: stat
    call krait_matrix_set_near_null_space(A, columns_of(vectors), stat)
  end subroutine

  subroutine set_flat_coordinates(A, coordinates, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: coordinates(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_coordinates(A, host_array(coordinates), stat)
  end subroutine

  subroutine set_coordinates(A, coordinates, stat)
    type(krait_matrix), intent(inout) :: A
    SCALAR, intent(in), contiguous, target :: coordinates(:, :)
    integer, intent(out), optional :: stat
    SCALAR, pointer :: flat(:)
    type(krait_array) :: array
    type(krait_shape) :: layout
    flat(1:size(coordinates, kind=c_int64_t)) => coordinates
    array = host_array(flat)
    layout = krait_matrix_shape(A)
    if (size(coordinates, 1) /= layout%block_size) array = refused(array, misshapen_coordinates)
    call krait_matrix_set_coordinates(A, array, stat)
  end subroutine

  subroutine set_field_near_null_space(A, field, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    character(*), intent(in) :: field
    SCALAR, intent(in), contiguous, target :: vectors(:, :)
    integer, intent(out), optional :: stat
    call krait_matrix_set_field_near_null_space(A, field, columns_of(vectors), stat)
  end subroutine

  subroutine set_flat_discrete_gradient(A, G, coordinates, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_matrix), intent(in) :: G
    SCALAR, intent(in), contiguous, target :: coordinates(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_discrete_gradient(A, G, host_array(coordinates), stat)
  end subroutine

  subroutine set_discrete_gradient(A, G, coordinates, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_matrix), intent(in) :: G
    SCALAR, intent(in), contiguous, target :: coordinates(:, :)
    integer, intent(out), optional :: stat
    SCALAR, pointer :: flat(:)
    type(krait_array) :: array
    type(krait_shape) :: layout
    flat(1:size(coordinates, kind=c_int64_t)) => coordinates
    array = host_array(flat)
    layout = krait_matrix_shape(G)
    if (size(coordinates, 2) /= layout%local_columns) array = refused(array, misshapen_nodes)
    call krait_matrix_set_discrete_gradient(A, G, array, stat)
  end subroutine

  recursive subroutine apply_matrix(A, x, y, stat)
    type(krait_matrix), intent(in) :: A
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(out), contiguous, target :: y(:)
    integer, intent(out), optional :: stat
    call krait_matrix_apply(A, host_array(x), host_array(y), stat)
  end subroutine

  subroutine read_rhs(A, path, b, stat)
    type(krait_matrix), intent(in) :: A
    character(*), intent(in) :: path
    SCALAR, intent(out), contiguous, target :: b(:)
    integer, intent(out), optional :: stat
    call krait_matrix_read_rhs(A, path, host_array(b), stat)
  end subroutine

  subroutine write_solution(A, path, x, stat)
    type(krait_matrix), intent(in) :: A
    character(*), intent(in) :: path
    SCALAR, intent(in), contiguous, target :: x(:)
    integer, intent(out), optional :: stat
    call krait_matrix_write_solution(A, path, host_array(x), stat)
  end subroutine

  recursive subroutine solve(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    integer, intent(out), optional :: stat
    call krait_solver_solve(solver, host_array(b), host_array(x), stat)
  end subroutine

  recursive subroutine solve_several(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    SCALAR, intent(in), contiguous, target :: b(:, :)
    SCALAR, intent(inout), contiguous, target :: x(:, :)
    integer, intent(out), optional :: stat
    call krait_solver_solve(solver, columns_of(b), columns_of(x), stat)
  end subroutine

  recursive subroutine solve_transpose(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    integer, intent(out), optional :: stat
    call krait_solver_solve_transpose(solver, host_array(b), host_array(x), stat)
  end subroutine

  recursive subroutine solve_adjoint(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    integer, intent(out), optional :: stat
    call krait_solver_solve_adjoint(solver, host_array(b), host_array(x), stat)
  end subroutine
