# Prometheus alert rules for onekit. They expect the scrape job to be named onekit.
# docs/metrics.md explains the metrics.
groups:
  - name: onekit
    rules:
      - alert: OnekitDown
        expr: up{job="onekit"} == 0 or absent(up{job="onekit"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: onekit can't be scraped, so it may be missing webhooks.
      - alert: OnekitDuplicateKit
        expr: onekit_open_problems{kind="duplicate_kit"} > 0
        labels: {severity: critical}
        annotations:
          summary: A second kit may have shipped. Run `onekit problems`.
      - alert: OnekitCannotStore
        expr: increase(onekit_webhook_answers_total{status="503"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Webhooks from {{ $labels.sender }} are answered 503. Check the disk.
      - alert: OnekitSlowAcknowledgements
        expr: histogram_quantile(0.99, rate(onekit_webhook_ack_seconds_bucket[10m])) > 2.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Answers to {{ $labels.sender }} are near the 5 s that it waits.
      - alert: OnekitBadSignatures
        expr: >-
          increase(onekit_webhook_bad_signatures_total[30m]) > 5
          unless ignoring (status) increase(onekit_webhook_answers_total{status="200"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Every webhook from {{ $labels.sender }} is refused. Check its signing secret.
      - alert: OnekitDispatchBehind
        expr: onekit_undispatched_deliveries_oldest_age_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: A delivery has waited 10 minutes. Run `onekit deliveries --state pending`.
      - alert: OnekitKitsWaiting
        expr: onekit_waiting_kits_oldest_age_seconds > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A paid kit has waited over an hour. Run `onekit status`.
      - alert: OnekitSwapsBehind
        expr: onekit_swaps_due_oldest_age_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: A swap has been due for an hour, so a renewal may ship the wrong panel.
      - alert: OnekitVendorDown
        expr: onekit_open_problems{kind="vendor_down"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A vendor has been failing for 15 minutes. Run `onekit doctor`.
      - alert: OnekitNotificationsFailing
        expr: onekit_open_problems{kind="notification_failing"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Notifications are not getting through. Run `onekit notifications --unsent`.
      - alert: OnekitProblemUnattended
        expr: onekit_open_problems > 0
        for: 24h
        labels: {severity: warning}
        annotations:
          summary: Problems of kind {{ $labels.kind }} have been open for a day.
      - alert: OnekitPaused
        expr: onekit_paused_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: onekit has been paused for an hour. Run `onekit resume` when it is safe.
      - alert: OnekitJobStale
        expr: onekit_last_success_age_seconds{task!="backup"} > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.task }} job has not succeeded for an hour.
      - alert: OnekitBackupStale
        expr: onekit_last_success_age_seconds{task="backup"} > 9 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No backup has succeeded for 9 hours.
