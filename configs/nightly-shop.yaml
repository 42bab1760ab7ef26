# Every night: learn whom to send which offer, from a log with probabilities, and write tomorrow's offers.
#   dopag run configs/nightly-shop.yaml --set date=2026-12-30
#   dopag run configs/nightly-shop.yaml
#   dopag diff configs/nightly-shop-results
#   dopag apply configs/nightly-shop-results configs/shop/customers.csv --policy learned --out offers.csv
# The tables are made up, by `go run ./cmd/internal/shop configs/shop`.
parameters: {date: 2026-12-31}
data:
  path: shop/log-${date}.csv
  unit: Customer              # customers come back
  levels: {Offer: [none, mail, voucher]}
knowledge:
  tiers: [[Age, History, Plan], [Offer], [Spend]]
  assignments:                # the live policy also sees a churn score that the log lacks
    - {variable: Offer, depends_on: [Plan], probability: Probability}
policies:
  - name: small-customers
    action: Offer
    outcome: Spend
    utility: numeric
    cost: {mail: 0.5, voucher: 5}
    rules:
      - {when: {History: {below: 100}}, choose: {voucher: 0.9, none: 0.1}}
      - {choose: {none: 0.8, mail: 0.1, voucher: 0.1}}
  - name: learned
    action: Offer
    outcome: Spend
    utility: numeric
    cost: {mail: 0.5, voucher: 5}
    best: {context: [Age, History, Plan], budget: 1.5}
gates:
  identified: [learned]
  lift_above: {learned: 0}
