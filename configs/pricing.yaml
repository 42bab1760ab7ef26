# What does the price do to sales, and which prices should the shop set?
data: {path: shop/prices.csv}
knowledge:
  # Prices followed the rival's price, the stock and the day, with some variation at random.
  assignments:
    - {variable: Price, depends_on: [RivalPrice, Stock, Day, Town]}
queries:
  - {name: demand, do: Price, outcome: Sales, varies_by: [RivalPrice, Stock, Day, Town]}
  - {name: profit, do: Price, outcome: Profit, at: {Price: [10, 11, 12]}}
policies:
  - name: clearance
    action: Price
    outcome: Profit
    utility: numeric
    rules:
      - {when: {Stock: {at_least: 300}}, shift: {times: 0.9, at_least: 8.5}}
      - {shift: {plus: 0}}
  - {name: best-price, action: Price, outcome: Profit, utility: numeric, best: {context: [Stock, Day, Town]}}
