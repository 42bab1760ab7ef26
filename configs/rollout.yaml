# What did unstaffed tills do to sales? Twenty of 40 stores got them, the busier ones first.
# The made-up truth is 2 in the first week and 1 more in each week after, which averages 4.45.
data: {path: shop/stores.csv, unit: Store, time: Week}
knowledge:
  parallel_trends: [Tills]   # without them, those stores would have moved as the others did
queries:
  - {name: tills, do: Tills, outcome: Sales, among: {Tills: unstaffed}}
