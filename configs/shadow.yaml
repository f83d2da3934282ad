# Tries a setting on live rows, with no risk. The shadow learns from the same rows
# as the model that serves, and `hinge status` says whether it does better than
# chance would explain. To promote it, remove `shadow: true` and restart.
pool:
  # - auto # serves hinge's own pool, in the place of one SVM with this file's settings
  - name: trial
    shadow: true
    kernel: {gamma: auto*10}
    solver: {c: 3}
