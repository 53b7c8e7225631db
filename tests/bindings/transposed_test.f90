! Transposed and adjoint solves, and a submatrix, through the Fortran module and so through the C interface.
program transposed_test
  use, intrinsic :: iso_fortran_env
  use krait
  implicit none

  type(krait_context) :: context
  type(krait_matrix) :: A, part
  type(krait_solver) :: solver
  real(real64) :: dense(3, 3) = reshape([4, 1, 0, 2, 5, 1, 0, 3, 6], [3, 3]), x(3), y(2)
  integer :: i, j, stat

  call krait_context_create(context)
  call krait_matrix_create(A, context, KRAIT_DOUBLE, 3)
  call krait_matrix_set_coo_pattern(A, [((i, i=1, 3), j=1, 3)], [((j, i=1, 3), j=1, 3)])
  call krait_matrix_set_values(A, reshape(dense, [9]))
  call krait_solver_create(solver, A, '-ksp_rtol 1e-12')
  call krait_solver_solve_transpose(solver, sum(dense, dim=1), x)
  if (maxval(abs(x - 1)) > 1e-10_real64) error stop 'the transposed solve is wrong'
  call krait_solver_solve_adjoint(solver, 2*sum(dense, dim=1), x)
  if (maxval(abs(x - 2)) > 1e-10_real64) error stop 'the adjoint solve is wrong'

  call krait_matrix_submatrix(A, [0], [1], part, stat=stat)
  if (stat /= KRAIT_INVALID_INPUT) error stop 'row 0 was accepted'
  call krait_matrix_submatrix(A, [3, 1], [2], part)
  call krait_matrix_apply(part, [1.0_real64], y)
  if (maxval(abs(y - dense([3, 1], 2))) > 0) error stop 'the submatrix is wrong'

  call krait_matrix_destroy(part)
  call krait_solver_destroy(solver)
  call krait_matrix_destroy(A)
  call krait_context_destroy(context)
end program
