# Between them, these jobs reach every estimator. .ci/portable writes their data.
data: {path: log.csv, exclude: [Customer, Weight, Chance]}
knowledge:
  assignments: [{variable: Offer, depends_on: [Age, Income, Tenure, Region]}]
queries:
  - {do: Offer, outcome: Spend}
  - {do: Offer, outcome: Renewed, given: Region}
  - {do: Offer, outcome: Spend, among: {Offer: mail}}
policies:
  - {name: older, action: Offer, outcome: Spend, utility: numeric, cost: {mail: 1}, rules: [{when: {Age: {at_least: 45}}, choose: mail}, {choose: none}]}
  - {name: learned, action: Offer, outcome: Spend, utility: numeric, cost: {mail: 1}, best: {context: [Age, Income, Region], budget: 0.4}}
jobs:
  - name: adjusted
  - name: logged
    data: {exclude: [], weight: Weight, unit: Customer}
    knowledge: {assignments: [{variable: Offer, depends_on: [Age, Income, Region], probability: Chance}]}
  - name: hidden
    knowledge: {assignments: [{variable: Offer, depends_on: [Age, Income, Region], hidden_odds: 1.5}]}
  - name: searched
    knowledge: {assignments: []}
    discovery: {test: g2}
    uncertainty: {half_samples: 4}
    policies: []
  - name: instrument
    data: {exclude: [], columns: [Invited, Attended, Renewed]}
    knowledge:
      assignments: []
      diagram: [Invited --> Attended, Attended --> Renewed, Attended <-> Renewed]
      monotone: [[Invited, Attended]]
    queries: [{do: Attended, outcome: Renewed}]
    policies: []
