# promtool test rules alerts_test.yml
# Each case lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [alerts.yml]

tests:
  - name: a healthy stage through a failover and a burst
    interval: 1m
    input_series:
      - {series: 'up{job="hinge", instance="a"}', values: 1x10 0 1x80}
      - {series: 'up{job="other", instance="x"}', values: 0x90}
      - {series: 'process_start_time_seconds{job="hinge", instance="a"}', values: 0x10 660x80}
      - {series: 'hinge_ready{job="hinge", instance="a"}', values: 1x10 0 1x80}
      - {series: 'hinge_trainer_active{job="hinge", instance="a"}', values: 1x10 0x80}
      - {series: 'hinge_trainer_active{job="hinge", instance="b"}', values: 0x11 1x80}
      - {series: 'hinge_rejects_total{job="hinge", instance="a", code="gap"}', values: 0x90}
      - {series: 'hinge_rejects_total{job="hinge", instance="a", code="bad_label"}', values: 1x20 50x70}
      - {series: 'hinge_rows_scored_total{job="hinge", instance="a", status="ok"}', values: 0+99x90}
      - {series: 'hinge_rows_scored_total{job="hinge", instance="a", status="bad_row"}', values: 0+1x90}
      - {series: 'hinge_rows_learned_total{job="hinge", instance="b"}', values: 0+100x90}
      - {series: 'hinge_score_lag_messages{job="hinge", instance="a"}', values: 5x10 9000x5 5x75}
      - {series: 'hinge_train_lag_messages{job="hinge", instance="b"}', values: 5x10 9000x5 5x75}
      - {series: 'hinge_window_rows{job="hinge", instance="b"}', values: 1000x90}
      - {series: 'hinge_model_version{job="hinge", instance="a"}', values: 1+1x90}
      - {series: 'hinge_model_pinned{job="hinge", instance="a"}', values: 0x90}
      - {series: 'hinge_model_age_seconds{job="hinge", instance="a"}', values: 2x90}
      - {series: 'hinge_model_converged{job="hinge", instance="a"}', values: 1x10 0x5 1x75}
      - {series: 'hinge_kappa{job="hinge", instance="a"}', values: 0x10 0.7x80}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[90m])
        eval_time: 90m

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: &firing count by (alertname, job, instance, code) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="HingeNoWorkers"}', value: 1}

  - name: workers in trouble
    interval: 1m
    input_series:
      - {series: 'up{job="hinge", instance="a"}', values: 0x10}
      - {series: 'hinge_ready{job="hinge", instance="b"}', values: 0x10}
      - {series: 'process_start_time_seconds{job="hinge", instance="c"}', values: 0+60x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="HingeWorkerDown", job="hinge", instance="a"}', value: 1}
          - {labels: '{alertname="HingeWorkerNotReady", job="hinge", instance="b"}', value: 1}
          - {labels: '{alertname="HingeWorkerRestarting", job="hinge", instance="c"}', value: 1}

  - name: another stage's trainer hides no missing one
    interval: 1m
    input_series:
      - &ready {series: 'hinge_ready{job="hinge", instance="a"}', values: 1x90}
      - {series: 'hinge_trainer_active{namespace="live", job="hinge", instance="a"}', values: 0x10}
      - {series: 'hinge_trainer_active{namespace="live", job="hinge-orders", instance="b"}', values: 1x10}
      - {series: 'hinge_trainer_active{namespace="trial", job="hinge", instance="c"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="HingeNoTrainer", job="hinge"}', value: 1}

  - name: a gap while running, and one before the first scrape
    interval: 1m
    input_series:
      - *ready
      - {series: 'process_start_time_seconds{job="hinge", instance="a"}', values: 0x60}
      - {series: 'hinge_rejects_total{job="hinge", instance="a", code="gap"}', values: 0x20 1x40}
      - {series: 'process_start_time_seconds{job="hinge-new", instance="b"}', values: _x20 1190x40}
      - {series: 'hinge_rejects_total{job="hinge-new", instance="b", code="gap"}', values: _x20 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="HingeInputLost", job="hinge"}', value: 1}
          - {labels: '{alertname="HingeInputLost", job="hinge-new"}', value: 1}
      - expr: *firing
        eval_time: 40m

  - name: bad input and backlogs
    interval: 1m
    input_series:
      - *ready
      - {series: 'hinge_rejects_total{job="hinge", instance="a", code="not_arrow"}', values: 1+1x30}
      - {series: 'hinge_rows_scored_total{job="hinge", instance="a", status="ok"}', values: 0+90x30}
      - {series: 'hinge_rows_scored_total{job="hinge", instance="a", status="bad_row"}', values: 0+10x30}
      - {series: 'hinge_score_lag_messages{job="hinge", instance="a"}', values: 0+500x30}
      - {series: 'hinge_train_lag_messages{job="hinge", instance="a"}', values: 0+500x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="HingeRejectingInput", job="hinge", code="not_arrow"}', value: 1}
          - {labels: '{alertname="HingeRowsNotScored", job="hinge"}', value: 1}
          - {labels: '{alertname="HingeScoreBacklog", job="hinge"}', value: 1}
          - {labels: '{alertname="HingeTrainBacklog", job="hinge"}', value: 1}

  - name: rows but no model, beside a stage that has had no rows
    interval: 1m
    input_series:
      - *ready
      - {series: 'hinge_window_rows{job="hinge", instance="a"}', values: 40x20}
      - {series: 'hinge_window_rows{job="hinge-idle", instance="b"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="HingeNoModel", job="hinge"}', value: 1}

  - name: a poor model until it is pinned, beside an idle stage's old one
    interval: 1m
    input_series:
      - *ready
      - {series: 'hinge_model_pinned{job="hinge", instance="a"}', values: 0x70 1x20}
      - {series: 'hinge_model_age_seconds{job="hinge", instance="a"}', values: 0+60x90}
      - {series: 'hinge_rows_learned_total{job="hinge", instance="a"}', values: 0+100x90}
      - {series: 'hinge_model_converged{job="hinge", instance="a"}', values: 0x90}
      - {series: 'hinge_kappa{job="hinge", instance="a"}', values: 0.01x90}
      - {series: 'hinge_model_age_seconds{job="hinge-idle", instance="b"}', values: 0+60x90}
      - {series: 'hinge_rows_learned_total{job="hinge-idle", instance="b"}', values: 100x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="HingeModelStale", job="hinge"}', value: 1}
          - {labels: '{alertname="HingeModelNotConverged", job="hinge"}', value: 1}
          - {labels: '{alertname="HingeModelNoBetterThanChance", job="hinge"}', value: 1}
      - expr: *firing
        eval_time: 75m
    alert_rule_test:
      - alertname: HingeModelStale
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: hinge, severity: warning}
            exp_annotations:
              summary: hinge is learning rows, but serves a model that is 1h 5m 0s old.
              remedy: "`hinge status` says why there is no new model. If labels are few, lower retrain.rows."

  - name: a short fall, whose incident stays
    interval: 1m
    input_series:
      - *ready
      - {series: 'hinge_finding{job="hinge", instance="a", code="accuracy_fell", level="failing"}', values: 1 1 stale}
      - {series: 'hinge_finding{job="hinge", instance="a", code="accuracy_fell", level="warning"}', values: _ _ 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="HingeFailing", job="hinge", code="accuracy_fell"}', value: 1}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="HingeNeedsALook", job="hinge", code="accuracy_fell"}', value: 1}
