! A discrete gradient and a field's own hints, through the Fortran module. The mesh is one triangle.
program hints_test
  use, intrinsic :: iso_fortran_env
  use krait
  implicit none

  type(krait_context) :: context
  type(krait_matrix) :: A, G, P
  real(real64) :: corners(2, 3) = reshape([0, 0, 1, 0, 0, 1], [2, 3]), b(3) = [2, 2, 0], x(3)
  integer :: i, j, stat

  call krait_context_create(context)
  call krait_matrix_create(A, context, KRAIT_DOUBLE, 3)
  call krait_matrix_set_coo_pattern(A, [((i, j=1, 3), i=1, 3)], [((j, j=1, 3), i=1, 3)])
  call krait_matrix_set_values(A, real([2, 1, -1, 1, 2, -1, -1, -1, 2], real64))
  call krait_matrix_create(G, context, KRAIT_DOUBLE, 3)
  call krait_matrix_set_coo_pattern(G, [1, 1, 2, 2, 3, 3], [1, 2, 2, 3, 1, 3])
  call krait_matrix_set_values(G, real([-1, 1, -1, 1, -1, 1], real64))
  call krait_matrix_set_discrete_gradient(A, G, transpose(corners), stat)
  if (stat /= KRAIT_INVALID_INPUT) error stop 'coordinates of the wrong shape were accepted'
  call krait_matrix_set_discrete_gradient(A, G, corners)
  call check_solve('', 'type: ams')

  call krait_matrix_create(P, context, KRAIT_DOUBLE, 1)
  call krait_matrix_set_coo_pattern(P, [1], [1])
  call krait_matrix_set_values(P, [1.0_real64])
  call krait_matrix_set_fields(A, [krait_field('u', [1, 2]), krait_field('p', [3])])
  call krait_matrix_set_field_near_null_space(A, 'u', reshape([1.0_real64, -1.0_real64], [2, 1]))
  call krait_matrix_set_field_matrix(A, 'p', P)
  call check_solve('-pc_type fieldsplit -pc_fieldsplit_type schur', 'preconditioned from user')

  call krait_matrix_destroy(P)
  call krait_matrix_destroy(G)
  call krait_matrix_destroy(A)
  call krait_context_destroy(context)

contains

  subroutine check_solve(options, expected)
    character(*), intent(in) :: options, expected
    type(krait_solver) :: solver
    character(:), allocatable :: view
    call krait_solver_create(solver, A, '-ksp_rtol 1e-12 '//options)
    call krait_solver_solve(solver, b, x)
    call krait_solver_view(solver, view)
    if (maxval(abs(x - 1)) > 1e-10_real64) error stop 'the solution is wrong'
    if (index(view, expected) == 0) error stop 'the hint was not used'
    call krait_solver_destroy(solver)
  end subroutine
end program
