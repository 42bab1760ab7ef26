# Every night: would another way of handing out discounts beat the one we run?
#   dopag run configs/nightly.yaml --set date=2026-12-30
#   dopag run configs/nightly.yaml
#   dopag diff configs/nightly-results
parameters: {date: 2026-12-31}
data:
  path: exports/${date}.csv
  count: Customers
  levels: {Offer: [none, discount]}
knowledge:
  tiers: [[Region, Segment, Usage], [Offer], [Renewed]]
  assignments:                # the columns that the live policy looks at
    - {variable: Offer, depends_on: [Region, Segment, Usage]}
policies:
  - name: new-customers
    action: Offer
    outcome: Renewed
    utility: {yes: 1}
    rules:
      - {when: {Segment: new}, choose: {discount: 0.9, none: 0.1}}
      - {choose: none}
  - name: nobody
    action: Offer
    outcome: Renewed
    utility: {yes: 1}
    rules: [{choose: none}]
  - name: best
    action: Offer
    outcome: Renewed
    utility: {yes: 1}
    best: {context: [Segment, Usage]}
gates:
  identified: [new-customers]
  drift_within: {new-customers: 0.05}
jobs:
  - name: overall
    gates:
      lift_above: {new-customers: 0}
  - name: regions
    by: [Region]
