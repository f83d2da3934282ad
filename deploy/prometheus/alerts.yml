# A stage is the workers of one job, in one namespace if they have that label.
groups:
  - name: hinge-workers
    rules:
      - alert: HingeNoWorkers
        # With several stages, repeat this rule for each one's job.
        expr: absent(hinge_ready{job=~"hinge.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No hinge worker is being scraped.
          remedy: Start the workers, or mend the scrape config. Input waits in its stream until that is full.

      - alert: HingeWorkerDown
        expr: up{job=~"hinge.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.instance }} does not answer."
          remedy: Read its log, whose last line says why it ended. If it runs, check that http.listen is not on loopback.

      - alert: HingeWorkerRestarting
        expr: changes(process_start_time_seconds{job=~"hinge.*"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.instance }} keeps restarting."
          remedy: If it was killed for memory, raise the container's limit or lower limits.state_bytes. Otherwise read the log of its last run.

      - alert: HingeWorkerNotReady
        expr: hinge_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Worker {{ $labels.instance }} is stalled, or cannot use the broker."
          remedy: Its /readyz and its log give the cause and what to do. If every worker is affected, look at the broker first.

      - alert: HingeNoTrainer
        expr: sum by (namespace, job) (hinge_trainer_active) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No worker of {{ $labels.job }} trains, so its model is not updated."
          remedy: Run `hinge status`. At least one ready worker must have train among its roles.

  - name: hinge-input
    rules:
      - alert: HingeInputLost
        # A gap is often found at start, before a first scrape that it could be an increase on.
        expr: |
          sum by (namespace, job) (
            increase(hinge_rejects_total{code="gap"}[15m]) > 0
            or
            hinge_rejects_total{code="gap"} > 0 and ignoring (code) time() - process_start_time_seconds < 15 * 60
          )
        labels: {severity: critical}
        annotations:
          summary: "The input stream of {{ $labels.job }} dropped messages before they were read."
          remedy: "`hinge tail rejected --all` gives their sequences. Send those rows again, and raise streams.inputs or streams.max_age."

      - alert: HingeRejectingInput
        expr: sum by (namespace, job, code) (rate(hinge_rejects_total{code!="gap"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps rejecting input as {{ $labels.code }}."
          remedy: "`hinge tail rejected --all` gives each reason. Mend the producer, or raise the limit that the reason names."

      - alert: HingeRowsNotScored
        expr: |
          sum by (namespace, job) (rate(hinge_rows_scored_total{status="bad_row"}[5m]))
            / sum by (namespace, job) (rate(hinge_rows_scored_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the rows sent to {{ $labels.job }} get no prediction."
          remedy: "`hinge status` says what is wrong with them. Send the columns that the model was trained on."

      - alert: HingeScoreBacklog
        expr: max by (namespace, job) (hinge_score_lag_messages) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} messages wait for the scorers of {{ $labels.job }}."
          remedy: Add workers, or send more rows in each message. If `hinge status` shows no model, send labelled rows first.

      - alert: HingeTrainBacklog
        expr: max by (namespace, job) (hinge_train_lag_messages) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} messages wait for the trainer of {{ $labels.job }}."
          remedy: Raise retrain.rows, shrink the window, or give each worker more cores. More workers do not help, as only one trains.

  - name: hinge-model
    rules:
      - alert: HingeFailing
        # Stalls have alerts of their own, which wait out a short outage.
        expr: max by (namespace, job, code) (hinge_finding{level="failing", code!~"not_ready|no_scorer"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "The predictions of {{ $labels.job }} are wrong or missing: {{ $labels.code }}."
          remedy: "`hinge status` says what happened, and names any version to roll back to."

      - alert: HingeNeedsALook
        expr: max by (namespace, job, code) (hinge_finding{code=~"accuracy_fell|recall_fell|labels_revised|drift|no_scorer|vote_decides"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The verdict of {{ $labels.job }} has the finding {{ $labels.code }}."
          remedy: "`hinge status` says what to check. `hinge acknowledge` clears an incident that is over."

      - alert: HingeNoModel
        expr: max by (namespace, job) (hinge_window_rows) > 0 unless on (namespace, job) hinge_model_version
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has labelled rows but no model, so nothing is scored."
          remedy: "`hinge status` says what the trainer waits for. Send rows of a second class, or lower retrain.min_rows."

      - alert: HingeModelStale
        # An old model is no fault while it is pinned, or while nothing is learned.
        expr: |
          max by (namespace, job) (hinge_model_age_seconds unless hinge_model_pinned == 1) > 15 * 60
            and sum by (namespace, job) (rate(hinge_rows_learned_total[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is learning rows, but serves a model that is {{ $value | humanizeDuration }} old."
          remedy: "`hinge status` says why there is no new model. If labels are few, lower retrain.rows."

      - alert: HingeModelNotConverged
        expr: min by (namespace, job) (hinge_model_converged unless hinge_model_pinned == 1) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The model of {{ $labels.job }} is not the optimum of its window."
          remedy: Follow the solver's advice in `hinge status`. Usually that means a lower solver.c or a higher retrain.budget.

      - alert: HingeModelNoBetterThanChance
        # Kappa, unlike accuracy, means the same when one class is rare.
        expr: max by (namespace, job) (hinge_kappa unless hinge_model_pinned == 1) < 0.05
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The recent predictions of {{ $labels.job }} are hardly better than chance."
          remedy: Check the labels and features that arrive, and run `hinge tune` on recent rows. Meanwhile `hinge model pin` can serve an earlier model.
