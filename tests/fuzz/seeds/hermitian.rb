Complex values in a group                                               KRAIT
             4             1             1             2
cha                        2             2             3             0
(3I4)           (3I4)           (4(1X,ES9.2E2))
   1   3   4
   1   2   2
  4.00E+00  0.00E+00  1.00E+00 -2.00E+00
  5.00E+00  0.00E+00
