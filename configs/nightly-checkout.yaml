# Every night: is the new checkout page surely better, and surely not much worse in any way that we watch?
#   dopag run configs/nightly-checkout.yaml --set date=2026-12-20     # too early: exit status 3
#   dopag run configs/nightly-checkout.yaml
# The table is made up, by `go run ./cmd/internal/shop configs/shop`.
parameters: {date: 2026-12-31}
data:
  path: shop/checkout.csv
  where: {Day: {at_most: "${date}"}}
  levels: {Page: [old, new]}          # the first level is the control
knowledge:
  tiers: [[History], [Page]]          # what came first narrows the intervals
  assignments:
    - {variable: Page, depends_on: [], shares: {old: 0.5, new: 0.5}}
queries:
  - {name: bought, do: Page, outcome: Bought}
  - {name: spend, do: Page, outcome: Spend, cap: {quantile: 0.99}}
  - {name: clicks, do: Page, outcome: Clicks, per: Views}
  - {name: seconds, do: Page, outcome: Seconds}
gates:
  effect_above: {bought: 0, clicks: -0.02}
  effect_below: {seconds: 0.1}
