! Multigrid on the program's own grids, through the Fortran module.
program grids_test
  use, intrinsic :: iso_fortran_env
  use krait
  implicit none

  integer, parameter :: n = 63
  type(krait_context) :: context
  type(krait_matrix) :: A, P(2), R(2)
  type(krait_solver) :: solver
  type(krait_result) :: outcome
  character(:), allocatable :: view
  real(real64) :: b(n), x(n)
  integer :: i, j, level, fine, stat

  call krait_context_create(context)
  call krait_matrix_create(A, context, KRAIT_DOUBLE, n)
  call krait_matrix_set_coo_pattern(A, [(i, i=1, n), (i, i=2, n), (i, i=1, n - 1)], &
                                    [(i, i=1, n), (i, i=1, n - 1), (i, i=2, n)])
  call krait_matrix_set_values(A, real([(2, i=1, n), (-1, i=1, 2*n - 2)], real64))
  do level = 1, 2
    fine = n/level
    associate (rows => [((2*i + j, j=-1, 1), i=1, fine/2)], columns => [((i, j=-1, 1), i=1, fine/2)], &
               weights => [([0.5_real64, 1.0_real64, 0.5_real64], i=1, fine/2)])
      call krait_matrix_create(P(level), context, KRAIT_DOUBLE, fine, fine/2)
      call krait_matrix_set_coo_pattern(P(level), rows, columns)
      call krait_matrix_set_values(P(level), weights)
      call krait_matrix_create(R(level), context, KRAIT_DOUBLE, fine/2, fine)
      call krait_matrix_set_coo_pattern(R(level), columns, rows)
      call krait_matrix_set_values(R(level), weights/2)
    end associate
  end do

  call krait_matrix_set_prolongations(A, P, R(:1), stat)
  if (stat /= KRAIT_INVALID_INPUT) error stop 'a missing restriction was accepted'

  b = 0
  b([1, n]) = 1
  call krait_solver_create(solver, A, '-pc_type mg -ksp_rtol 1e-10')
  call krait_matrix_set_prolongations(A, P)
  call check_solve('-ksp_type cg')
  call krait_matrix_set_prolongations(A, P, R)
  call check_solve('-ksp_type gmres')

  call krait_solver_destroy(solver)
  do level = 1, 2
    call krait_matrix_destroy(P(level))
    call krait_matrix_destroy(R(level))
  end do
  call krait_matrix_destroy(A)
  call krait_context_destroy(context)

contains

  subroutine check_solve(method)
    character(*), intent(in) :: method
    call krait_solver_solve(solver, b, x)
    outcome = krait_solver_result(solver)
    call krait_solver_view(solver, view)
    if (maxval(abs(x - 1)) > 1e-8_real64) error stop 'x is wrong'
    if (outcome%iterations > 15) error stop 'it took too many iterations'
    if (.not. outcome%scaled_residual < 1e-9_real64) error stop 'the scaled residual is wrong'
    if (index(view, 'levels=3') == 0 .or. index(view, method) == 0) error stop view
  end subroutine

end program
