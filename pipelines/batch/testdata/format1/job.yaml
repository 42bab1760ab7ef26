format: 1
parameters: {date: 2026-12-31}
data:
  path: log-${date}.csv
  exclude: [Id]
  count: n
  bins: {Age: [30, 50]}
  levels: {Offer: [none, discount]}
  recode: {Segment: {NEW: new}}
  missing: drop
  missing_markers: ["*"]
by: [Region]
discovery: {test: g2, alpha: 0.02, colliders: majority, max_depth: 3}
knowledge:
  tiers: [[Segment, Age], [Offer], [Renewed, Complained]]
  assignments: [{variable: Offer, depends_on: [Segment]}]
  not_causes: [[Age, Segment]]
queries:
  - {name: offer, do: [Offer], outcome: [Renewed], given: [Segment]}
  - {do: Complained, outcome: Renewed}
policies:
  - name: discount-new
    action: Offer
    outcome: Renewed
    utility: {yes: 1}
    rules:
      - {when: {Segment: new}, choose: {discount: 0.8, none: 0.2}}
      - {choose: none}
  - {name: learned, action: Offer, outcome: Renewed, utility: {yes: 1}, best: {context: [Segment]}}
uncertainty: {resamples: 50, level: 0.9, half_samples: 10}
gates:
  identified: [offer]
  lift_above: {discount-new: 0}
  drift_within: {offer: 0.05}
output: {parquet: true}
seed: 7
