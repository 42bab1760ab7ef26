# What do two days of mail do to the next day's visits? The shop mails more often after a quiet day.
# The made-up truth is 20 visits for yesterday's mail, and 10 for that of the day before.
data: {path: shop/daily.csv, time: Day, lags: 3}
knowledge:
  assignments:
    - {variable: Mail, depends_on: ["Visits[-1]"]}   # on every day
queries:
  - {name: mail, do: ["Mail[-2]", "Mail[-1]"], outcome: Visits}
