# One class is rare: faults, fraud, outages. A window of the newest rows would
# hold few of them, and a plain SVM would do well by never predicting them.
window:
  type: per_class # the newest rows of each class, however old
  size: 500
solver:
  type: smo
  class_weights: balanced # each class weighs the same in total
# Name the rare class, and `score` and `probability` always speak of it:
# columns:
#   positive: fault
