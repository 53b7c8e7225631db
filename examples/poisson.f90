! -k (u_xx + u_yy) = f on the unit square, with u = 0 on its edge, for two k. Each rank assembles its own rows.
!
!   mpirun -n 4 krait-example-poisson-fortran -ksp_monitor
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use krait
  implicit none
  integer, parameter :: n = 40  ! Inner grid points along a side.
  real(real64), parameter :: h = 1.0_real64 / (n + 1)
  type(krait_context) :: context
  type(krait_matrix) :: A
  type(krait_solver) :: solver
  type(krait_result) :: outcome
  integer, allocatable :: rows(:, :), columns(:, :)
  real(real64), allocatable :: weights(:, :), f(:), u(:), solution(:)
  real(real64) :: x, y, error
  integer :: first_row, local_rows, point, row, i, j, k

  call MPI_Init()
  call krait_context_create(context, communicator=MPI_COMM_WORLD%MPI_VAL)
  call krait_context_split(context, n * n, first_row, local_rows)

  allocate (rows(5, local_rows), columns(5, local_rows), weights(5, local_rows))
  allocate (f(local_rows), u(local_rows), solution(local_rows))
  do point = 1, local_rows
    row = first_row + point - 1
    i = mod(row - 1, n) + 1
    j = (row - 1) / n + 1
    rows(:, point) = row
    ! Krait ignores column 0, which stands for a neighbour on the edge.
    columns(:, point) = merge([row, row - 1, row + 1, row - n, row + n], 0, [.true., i > 1, i < n, j > 1, j < n])
    weights(:, point) = [4, -1, -1, -1, -1] / h**2

    ! The five-point stencil is exact for this u, so the only error is the solver's.
    x = i * h
    y = j * h
    u(point) = x * (1 - x) * y * (1 - y)
    f(point) = 2 * (x * (1 - x) + y * (1 - y))
  end do

  ! With no stat argument, a call that fails ends the job. With no method named, Krait chooses one.
  call krait_matrix_create(A, context, KRAIT_DOUBLE, local_rows)
  call krait_matrix_set_coo_pattern(A, [rows], [columns])
  call krait_solver_create(solver, A, defaults='-ksp_rtol 1e-10')
  error = 0
  do k = 1, 2
    call krait_matrix_set_values(A, k * [weights])
    call krait_solver_solve(solver, f, solution)
    outcome = krait_solver_result(solver)
    if (krait_context_rank(context) == 0) print '(a, i0, a, i0, a)', 'k = ', k, ': ', outcome%iterations, ' iterations'
    error = max(error, maxval(abs(solution - u / k)))
  end do

  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  if (krait_context_rank(context) == 0) print '(a, es9.2)', 'largest error', error

  call krait_solver_destroy(solver)
  call krait_matrix_destroy(A)
  call krait_context_destroy(context)
  call MPI_Finalize()
  if (.not. error < 1e-8_real64) error stop 'the error is too large'
end program
