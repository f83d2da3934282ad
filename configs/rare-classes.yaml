# One class is rare: faults, fraud, outages. A plain SVM would do well by never
# predicting it. docs/fraud.md goes through an example.
pool: auto # with class weights, its members keep longer windows
solver:
  class_weights: balanced # each class weighs the same in total
decision:
  reasons: 3 # each prediction names the features that moved it most
  # That much finds most of the rare class, with many false alerts. To strike your own
  # balance, say what a miss costs beside a false alert:
  # costs: {fraud: 20}
# Name the rare class, and `score` and `probability` always speak of it:
# columns:
#   positive: fraud
