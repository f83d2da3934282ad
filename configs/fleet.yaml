# A model for each machine. Each sends JSON or Arrow on subjects of its own, such
# as plant.pump-7.train. Start as many workers as you like: they share the keys.
subjects:
  train: plant.*.train
  score: plant.*.score
columns:
  from_subject: {machine: 2}
  key: machine
window:
  size: 200 # for each machine
keys:
  min_rows: 50 # a shared model answers for a machine until it has so many
  idle: 30d # a machine with no labelled row for so long is dropped
