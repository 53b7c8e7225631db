Fields that touch, and a right-hand side                                KRAIT
             6             1             1             2             2
RUA                        3             3             5             0
(4I2)           (5I1)           (1P,3D10.3)         (2F5.2)
F                          1             0
 1 3 4 6
13213
 4.000D+00-1.000D+00 2.500-100
-2.000D+00 5.000D+00
 1.00-2.00
  350
