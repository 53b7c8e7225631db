A rectangular pattern                                                   KRAIT
             2             1             1             0
pra                        2             3             3             0
(8I3)           (8I3)
  1  2  2  4
  2  1  2
