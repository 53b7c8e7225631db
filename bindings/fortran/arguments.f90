! Strings and optional arguments, on their way to and from C.
module krait_arguments
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: c_string, fortran_string, value_or

  interface
    integer(c_size_t) function strlen(text) bind(C, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! Without trailing blanks. An absent text is empty.
  pure function c_string(text) result(characters)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable :: characters(:)
    if (present(text)) then
      characters = transfer(trim(text) // c_null_char, [c_null_char])
    else
      characters = [c_null_char]
    end if
  end function

  function fortran_string(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: characters(:)
    integer :: i
    call c_f_pointer(address, characters, [strlen(address)])
    allocate (character(size(characters)) :: text)
    do i = 1, len(text)
      text(i:i) = characters(i)
    end do
  end function

  pure integer function value_or(given, default)
    integer, intent(in), optional :: given
    integer, intent(in) :: default
    value_or = default
    if (present(given)) value_or = given
  end function
end module
