# Alerts from events that have no labels. Send them to hinge.score, as JSON or
# Arrow: each is scored, and later learned. The strange ones also go to alerts.
task: detect
decision:
  alert_rate: 0.01 # the share of a steady stream that is flagged
  reasons: 3 # the columns that made a row strange
detect:
  adapt_after: 2000 # rows; a fault that lasts longer is learned as the new normal
route:
  subject: alerts
  only: [true]
publish:
  format: json
