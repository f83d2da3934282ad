# Rows are scored now and labelled later: a payment and its chargeback, a flight
# and its arrival. Send each row to hinge.score with an id, and when its outcome
# is known, send the id and the label to hinge.labels.
columns:
  id: id
  label: label
labels:
  wait: 24h # a row whose label takes longer is dropped, and counted as expired
limits:
  waiting_rows: 1000000 # at least the rows that arrive in labels.wait
