# Every night: learn whom to send which offer from all the logs in a bucket, and write tomorrow's offers.
# Copy configs/shop/log-*.csv to s3://BUCKET/logs/ and customers.csv to s3://BUCKET/, as docs/buckets.md shows. Then:
#   dopag run configs/bucket/nightly.yaml --set bucket=BUCKET --out results
#   dopag apply results s3://BUCKET/customers.csv --out offers.csv
data:
  path: s3://${bucket}/logs   # a folder is one table; a night without a new log is skipped
  unit: Customer
  levels: {Offer: [none, mail, voucher]}
knowledge:
  assignments:
    - {variable: Offer, depends_on: [Plan], probability: Probability}
policies:
  - name: learned
    action: Offer
    outcome: Spend
    utility: numeric
    cost: {mail: 0.5, voucher: 5}
    best: {context: [Age, History, Plan], budget: 1.5}
gates:
  lift_above: {learned: 0}
