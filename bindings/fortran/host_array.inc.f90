  ! A view of an array of ENTRY. Addresses tell its stride, as gfortran's is_contiguous() misjudges points%x.
  type(krait_array) function host_array(array) result(view)
    ENTRY, pointer, intent(in) :: array(:)
    integer(c_int64_t) :: first
    integer(c_intptr_t) :: stride

    view = krait_array(c_null_ptr, 0, entry_type, KRAIT_HOST)
    if (.not. associated(array)) return  ! As gfortran passes [integer ::].
    view%size = size(array, kind=c_int64_t)
    first = lbound(array, 1, kind=c_int64_t)
    if (view%size > 0) view%data = c_loc(array(first))
    if (view%size > 1) then
      stride = transfer(c_loc(array(first + 1)), 0_c_intptr_t) - transfer(view%data, 0_c_intptr_t)
      if (stride /= storage_size(array) / 8) view = refused(view, not_contiguous)
    end if
  end function
