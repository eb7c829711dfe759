# promtool test rules docs/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy service fires nothing
    interval: 1m
    input_series:
      - {series: 'up{job="onekit"}', values: 1+0x60}
      - {series: 'onekit_open_problems{kind="bad_address"}', values: 0+0x60}
      - {series: 'onekit_last_success_age_seconds{task="backup"}', values: 14000+0x60}
      - {series: 'onekit_last_success_age_seconds{task="poll"}', values: 300+0x60}
      # Strangers' posts, among good ones.
      - {series: 'onekit_webhook_bad_signatures_total{sender="shopify"}', values: 0+1x60}
      - {series: 'onekit_webhook_answers_total{sender="shopify",status="200"}', values: 0+1x60}
      - {series: 'onekit_webhook_answers_total{sender="shopify",status="503"}', values: 0+0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: a service that has gone
    interval: 1m
    input_series:
      - {series: 'up{job="onekit"}', values: 1 0+0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="OnekitDown"}', value: 1}]

  - name: each other rule fires
    interval: 1m
    input_series:
      - {series: 'up{job="onekit"}', values: 1+0x1500}
      - {series: 'onekit_open_problems{kind="duplicate_kit"}', values: 1+0x1500}
      - {series: 'onekit_open_problems{kind="vendor_down"}', values: 1+0x1500}
      - {series: 'onekit_open_problems{kind="notification_failing"}', values: 1+0x1500}
      - {series: 'onekit_webhook_answers_total{sender="joy",status="503"}', values: 0+1x1500}
      - {series: 'onekit_webhook_answers_total{sender="joy",status="200"}', values: 7+0x1500}
      - {series: 'onekit_webhook_bad_signatures_total{sender="joy"}', values: 0+1x1500}
      - {series: 'onekit_webhook_ack_seconds_bucket{sender="joy",le="2.5"}', values: 0+0x1500}
      - {series: 'onekit_webhook_ack_seconds_bucket{sender="joy",le="5"}', values: 0+1x1500}
      - {series: 'onekit_webhook_ack_seconds_bucket{sender="joy",le="+Inf"}', values: 0+1x1500}
      - {series: onekit_undispatched_deliveries_oldest_age_seconds, values: 0+60x1500}
      - {series: onekit_waiting_kits_oldest_age_seconds, values: 0+60x1500}
      - {series: onekit_swaps_due_oldest_age_seconds, values: 0+60x1500}
      - {series: onekit_paused_seconds, values: 0+60x1500}
      - {series: 'onekit_last_success_age_seconds{task="poll"}', values: 0+60x1500}
      - {series: 'onekit_last_success_age_seconds{task="backup"}', values: 0+60x1500}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 25h
        exp_samples: [{labels: '{}', value: 13}]
