# The question of instrument.yaml, answered for everyone from a causal diagram: by the front door, through Adopted.
data: {path: workshop.csv, count: Customers}
knowledge:
  diagram:
    - Invited --> Attended --> Adopted --> Renewed
    - Attended <-- Size --> Renewed
    - Attended <-- (Keen) --> Renewed   # in parentheses: nobody recorded it
queries:
  - {name: attending, do: Attended, outcome: Renewed}
