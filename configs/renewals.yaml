# Do discounts keep customers? In the raw data they seem to drive them away.
# The 40,000 customers are drawn from renewals.bif, so `dopag infer` has the true answers.
data:
  path: renewals.csv
  count: Customers
  levels: {Offer: [none, discount]}   # the first level is the reference
queries:
  - {name: offer, do: Offer, outcome: Renewed, given: Segment}
  - {name: usage, do: Usage, outcome: Renewed}
