module products
contains
  subroutine k_product(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(inout) :: c(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        do k = 1, size(a, 2)
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine
end module

program main
  use products
  real(8) :: a(70, 70), c(70, 70) = 0
  a = reshape([(1d0 / i, i = 1, 4900)], shape(a))
  call k_product(a, a(:, 70:1:-1), c)
  print '(z16)', sum(c)
end program
