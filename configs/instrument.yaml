# Does attending a workshop keep customers? They were invited at random, but chose whether to come.
# The 20,000 customers are drawn from workshop.bif, so `dopag infer` has the true answers.
data: {path: workshop.csv, count: Customers}
knowledge:
  tiers: [[Size], [Invited], [Attended], [Adopted], [Renewed]]
  assignments:
    - {variable: Invited, depends_on: []}
  not_direct_causes: [[Invited, Adopted], [Invited, Renewed]]   # an invitation does nothing by itself
  monotone: [[Invited, Attended]]                               # and keeps nobody away
queries:
  - {name: attending, do: Attended, outcome: Renewed}
