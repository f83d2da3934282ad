# Each row holds one list of numbers from an encoder, such as a sentence or an
# image embedding. Its dimensions already share a scale.
columns:
  features: [embedding]
scaler:
  type: none
kernel:
  type: linear # scoring costs one dot product for each pair of classes
solver:
  type: smo
  c: 1
window:
  type: count
  size: 5000
