! Makes the calls on Fortran arrays, for each type, from the *.inc.f90 files. Each passes its arrays on as krait_arrays.
!
! class(*) arguments would need no preprocessor, but they put off a wrong type until run time, and gfortran passes
! points%x to them with the wrong stride.

module krait_int32_indices
  use, intrinsic :: iso_fortran_env, only: index_kind => int32
  use krait_constants, only: entry_type => KRAIT_INT32
#include "indices.inc.f90"
end module

module krait_int64_indices
  use, intrinsic :: iso_fortran_env, only: index_kind => int64
  use krait_constants, only: entry_type => KRAIT_INT64
#include "indices.inc.f90"
end module

#define SCALAR real(c_float)
#define VECTORS_MODULE krait_float_vectors
#define OPERATOR_TYPE krait_float_operator
module krait_float_vectors
  use krait_constants, only: entry_type => KRAIT_FLOAT
#include "vectors.inc.f90"
end module
module krait_float_operators
  use krait_constants, only: entry_type => KRAIT_FLOAT
#include "operators.inc.f90"
end module
module krait_float_int32_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int32
#include "entries.inc.f90"
end module
module krait_float_int64_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int64
#include "entries.inc.f90"
end module
#undef SCALAR
#undef VECTORS_MODULE
#undef OPERATOR_TYPE

#define SCALAR real(c_double)
#define VECTORS_MODULE krait_double_vectors
#define OPERATOR_TYPE krait_double_operator
module krait_double_vectors
  use krait_constants, only: entry_type => KRAIT_DOUBLE
#include "vectors.inc.f90"
end module
module krait_double_operators
  use krait_constants, only: entry_type => KRAIT_DOUBLE
#include "operators.inc.f90"
end module
module krait_double_int32_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int32
#include "entries.inc.f90"
end module
module krait_double_int64_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int64
#include "entries.inc.f90"
end module
#undef SCALAR
#undef VECTORS_MODULE
#undef OPERATOR_TYPE

#define SCALAR complex(c_float_complex)
#define VECTORS_MODULE krait_complex_float_vectors
#define OPERATOR_TYPE krait_complex_float_operator
module krait_complex_float_vectors
  use krait_constants, only: entry_type => KRAIT_COMPLEX_FLOAT
#include "vectors.inc.f90"
end module
module krait_complex_float_operators
  use krait_constants, only: entry_type => KRAIT_COMPLEX_FLOAT
#include "operators.inc.f90"
end module
module krait_complex_float_int32_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int32
#include "entries.inc.f90"
end module
module krait_complex_float_int64_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int64
#include "entries.inc.f90"
end module
#undef SCALAR
#undef VECTORS_MODULE
#undef OPERATOR_TYPE

#define SCALAR complex(c_double_complex)
#define VECTORS_MODULE krait_complex_double_vectors
#define OPERATOR_TYPE krait_complex_double_operator
module krait_complex_double_vectors
  use krait_constants, only: entry_type => KRAIT_COMPLEX_DOUBLE
#include "vectors.inc.f90"
end module
module krait_complex_double_operators
  use krait_constants, only: entry_type => KRAIT_COMPLEX_DOUBLE
#include "operators.inc.f90"
end module
module krait_complex_double_int32_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int32
#include "entries.inc.f90"
end module
module krait_complex_double_int64_entries
  use, intrinsic :: iso_fortran_env, only: index_kind => int64
#include "entries.inc.f90"
end module
#undef SCALAR
#undef VECTORS_MODULE
#undef OPERATOR_TYPE
