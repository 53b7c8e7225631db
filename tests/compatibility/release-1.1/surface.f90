! What release 1.1 added to the Fortran module. Each rank owns a triangle of its own: three edges and three nodes.
program surface
  use, intrinsic :: iso_fortran_env
  use krait
  implicit none

  type(krait_context) :: context
  type(krait_matrix) :: A, G, S, P(1), R(1)
  real(real64) :: entries(9) = [2, 1, -1, 1, 2, -1, -1, -1, 2], corners(2, 3) = reshape([0, 0, 1, 0, 0, 1], [2, 3])
  integer :: rank, first, stat

  call krait_context_create(context)
  rank = krait_context_rank(context)
  first = 3*rank
  call krait_matrix_create(A, context, KRAIT_DOUBLE, 3, block_size=3)
  call krait_matrix_set_bsr(A, [1, 2], [rank + 1], entries, KRAIT_ROW_MAJOR)
  call krait_matrix_set_bsr(A=A, offsets=[1, 2], columns=[rank + 1], values=entries, order=KRAIT_COLUMN_MAJOR, stat=stat)

  call krait_matrix_create(G, context, KRAIT_DOUBLE, 3)
  call krait_matrix_set_csr(G, [1, 3, 5, 7], first + [1, 2, 2, 3, 1, 3], real([-1, 1, -1, 1, -1, 1], real64))
  call krait_matrix_set_discrete_gradient(A=A, G=G, coordinates=corners)
  call check_solves('-pc_type ams')

  call krait_matrix_submatrix(A=A, rows=[first + 3], columns=[first + 3], part=S, block_size=1, stat=stat)
  call krait_matrix_set_fields(A, [krait_field('u', first + [1, 2]), krait_field('p', [first + 3])])
  call krait_matrix_set_field_matrix(A=A, field='p', P=S)
  call krait_matrix_set_field_near_null_space(A=A, field='u', vectors=reshape([1.0_real64, -1.0_real64], [2, 1]))
  call check_solves('-pc_type fieldsplit -pc_fieldsplit_type schur')

  call krait_matrix_submatrix(A, int(first + [1, 2, 3], int64), [int(first + 3, int64)], P(1))
  call krait_matrix_set_prolongations(A=A, prolongations=P)
  call check_solves('-pc_type mg')
  call krait_matrix_submatrix(A, [int(first + 3, int64)], int(first + [1, 2, 3], int64), R(1))
  call krait_matrix_set_prolongations(A=A, prolongations=P, restrictions=R)
  call check_solves('-pc_type mg')
  call krait_matrix_destroy(R(1))

  call krait_matrix_destroy(P(1))
  call krait_matrix_destroy(S)
  call krait_matrix_destroy(G)
  call krait_matrix_destroy(A)
  call krait_context_destroy(context)

contains

  subroutine check_solves(options)
    character(*), intent(in) :: options
    type(krait_solver) :: solver
    type(krait_result) :: outcome
    real(real64) :: b(3) = [2, 2, 0], x(3), y(3)
    call krait_solver_create(solver, A, options)
    call krait_solver_solve_transpose(solver=solver, b=b, x=x)
    call krait_solver_solve_adjoint(solver=solver, b=b, x=y, stat=stat)
    outcome = krait_solver_result(solver)
    if (maxval(abs([x, y] - 1)) > 1e-3_real64 .or. outcome%scaled_residual > 1e-4_real64) error stop 'a solution is wrong'
    call krait_solver_destroy(solver)
  end subroutine
end program
