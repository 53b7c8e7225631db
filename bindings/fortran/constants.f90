! The numbers of krait.h. krait.f90 says what they mean.
module krait_constants
  implicit none

  integer, parameter :: KRAIT_SUCCESS = 0
  integer, parameter :: KRAIT_INVALID_INPUT = 1
  integer, parameter :: KRAIT_OUT_OF_MEMORY = 2
  integer, parameter :: KRAIT_NOT_CONVERGED = 3
  integer, parameter :: KRAIT_SYSTEM_ERROR = 4

  integer, parameter :: KRAIT_INT32 = 1
  integer, parameter :: KRAIT_INT64 = 2
  integer, parameter :: KRAIT_FLOAT = 3
  integer, parameter :: KRAIT_DOUBLE = 4
  integer, parameter :: KRAIT_COMPLEX_FLOAT = 5
  integer, parameter :: KRAIT_COMPLEX_DOUBLE = 6

  integer, parameter :: KRAIT_HOST = 0
  integer, parameter :: KRAIT_DEVICE = 1

  integer, parameter :: KRAIT_ROW_MAJOR = 0
  integer, parameter :: KRAIT_COLUMN_MAJOR = 1

  integer, parameter :: KRAIT_ITERATING = 0
  integer, parameter :: KRAIT_CONVERGED_RTOL_NORMAL_EQUATIONS = 1
  integer, parameter :: KRAIT_CONVERGED_RTOL = 2
  integer, parameter :: KRAIT_CONVERGED_ATOL = 3
  integer, parameter :: KRAIT_CONVERGED_ITS = 4
  integer, parameter :: KRAIT_CONVERGED_HAPPY_BREAKDOWN = 7
  integer, parameter :: KRAIT_CONVERGED_USER = 8
  integer, parameter :: KRAIT_CONVERGED_ATOL_NORMAL_EQUATIONS = 9
  integer, parameter :: KRAIT_DIVERGED_NULL = -2
  integer, parameter :: KRAIT_DIVERGED_ITS = -3
  integer, parameter :: KRAIT_DIVERGED_DTOL = -4
  integer, parameter :: KRAIT_DIVERGED_BREAKDOWN = -5
  integer, parameter :: KRAIT_DIVERGED_BREAKDOWN_BICG = -6
  integer, parameter :: KRAIT_DIVERGED_NONSYMMETRIC = -7
  integer, parameter :: KRAIT_DIVERGED_INDEFINITE_PC = -8
  integer, parameter :: KRAIT_DIVERGED_NANORINF = -9
  integer, parameter :: KRAIT_DIVERGED_INDEFINITE_MAT = -10
  integer, parameter :: KRAIT_DIVERGED_PC_FAILED = -11
  integer, parameter :: KRAIT_DIVERGED_USER = -12
end module
