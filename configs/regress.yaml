# Predicts a number, with an interval. Send each row to hinge.score with an id,
# and when its outcome is known, send the id and the number to hinge.labels.
task: regress
pool: auto
columns:
  id: id
  label: label
labels:
  wait: 24h # a row whose label takes longer is dropped, and counted as expired
