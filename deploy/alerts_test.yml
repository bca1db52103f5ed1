# Each alert must fire in its failure state, and must not fire in a similar healthy state.
# Run: promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'jumun_shard_up{shard="0",instance="a"}', values: 1x30 }
      - { series: 'jumun_shard_up{shard="1",instance="a"}', values: 1x30 }
      - { series: 'jumun_shard_up{shard="1",instance="b"}', values: 1 0 1x8 0x20 }
    alert_rule_test:
      - { alertname: JumunShardDown, eval_time: 2m }
      - alertname: JumunShardDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, shard: "1" }
            exp_annotations:
              summary: "Shard 1 is down for at least one process."
              runbook: docs/operations.md#a-shard-is-down

  - interval: 1m
    input_series:
      - { series: 'jumun_shard_durable{shard="0",instance="a"}', values: 1x30 }
      - { series: 'jumun_shard_durable{shard="1",instance="a"}', values: 1 0 1x8 0x20 }
    alert_rule_test:
      - { alertname: JumunShardNotDurable, eval_time: 2m }
      - alertname: JumunShardNotDurable
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, shard: "1" }
            exp_annotations:
              summary: "Shard 1 acknowledges commits before they are synced to disk."
              runbook: docs/deploying.md#mysql

  - interval: 1m
    input_series:
      - { series: 'jumun_queue_up{instance="a"}', values: 1x2 stale }
      - { series: 'jumun_queue_up{instance="b"}', values: 1x10 stale }
    alert_rule_test:
      - { alertname: JumunNoProcessor, eval_time: 9m }
      - alertname: JumunNoProcessor
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: "No order-event-processor exports metrics, so events may not be processed."
              runbook: docs/operations.md#events-are-owed-for-long

  - interval: 1m
    input_series:
      - { series: 'jumun_queue_up{instance="a"}', values: 0x30 }
      - { series: 'jumun_queue_up{instance="b"}', values: 1x10 0x20 }
    alert_rule_test:
      - { alertname: JumunQueueDown, eval_time: 9m }
      - alertname: JumunQueueDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: "No processor can reach SQS."
              runbook: docs/operations.md#sqs-is-down-or-lost-its-messages

  - interval: 1m
    input_series:
      - { series: 'jumun_republisher_last_success_timestamp_seconds{shard="0",instance="a"}', values: 0+60x30 }
      - { series: 'jumun_republisher_last_success_timestamp_seconds{shard="1",instance="a"}', values: 0x30 }
      - { series: 'jumun_republisher_last_success_timestamp_seconds{shard="1",instance="b"}', values: 0+60x10 600x20 }
    alert_rule_test:
      - { alertname: JumunRepublisherStalled, eval_time: 9m }
      - alertname: JumunRepublisherStalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, shard: "1" }
            exp_annotations:
              summary: "No processor is re-publishing on shard 1: lost and failed events are not retried."
              runbook: docs/operations.md#the-re-publisher-is-stalled

  - interval: 1m
    input_series:
      - { series: 'jumun_oldest_owed_seconds{handler="topic"}', values: 10x30 }
      - { series: 'jumun_oldest_owed_seconds{handler="notifications"}', values: 0x5 0+60x25 }
    alert_rule_test:
      - { alertname: JumunEventsOverdue, eval_time: 9m }
      - alertname: JumunEventsOverdue
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, handler: "notifications" }
            exp_annotations:
              summary: "The handler notifications has had an owed event for several minutes."
              runbook: docs/operations.md#events-are-owed-for-long

  - interval: 1m
    input_series:
      - { series: 'jumun_parked_events{handler="topic"}', values: 0x30 }
      - { series: 'jumun_parked_events{handler="payments"}', values: 0x10 1x20 }
    alert_rule_test:
      - { alertname: JumunEventsParked, eval_time: 9m }
      - alertname: JumunEventsParked
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: ticket, handler: "payments" }
            exp_annotations:
              summary: "Events of the handler payments are parked and need an operator."
              runbook: docs/operations.md#an-event-is-parked

  - interval: 1m
    input_series:
      - { series: 'jumun_handler_lag_seconds_bucket{handler="readmodel",le="1"}', values: 0+100x15 1500x25 }
      - { series: 'jumun_handler_lag_seconds_bucket{handler="readmodel",le="10"}', values: 0+100x40 }
      - { series: 'jumun_handler_lag_seconds_bucket{handler="readmodel",le="+Inf"}', values: 0+100x40 }
    alert_rule_test:
      - { alertname: JumunReadModelLagging, eval_time: 15m }
      - alertname: JumunReadModelLagging
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: "The p99 lag of the read model is above 2.5 seconds."
              runbook: docs/operations.md#events-are-owed-for-long

  - interval: 1m
    input_series:
      - { series: 'jumun_provider_calls_total{provider="benefits",outcome="refused"}', values: 0+100x40 }
      - { series: 'jumun_provider_calls_total{provider="payments",outcome="ok"}', values: 0+100x40 }
      - { series: 'jumun_provider_calls_total{provider="payments",outcome="outage"}', values: 0+1x15 100+100x25 }
    alert_rule_test:
      - { alertname: JumunProviderFailing, eval_time: 15m }
      - alertname: JumunProviderFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, provider: "payments" }
            exp_annotations:
              summary: "Over 20% of the requests to payments have no final result."
              runbook: docs/operations.md#a-provider-is-down

  - interval: 1m
    input_series:
      - series: 'jumun_http_request_seconds_count{job="order-api",route="/v1/orders",status="422"}'
        values: 0+100x40
      - { series: 'jumun_http_request_seconds_count{job="order-api",route="/readyz",status="503"}', values: 0+100x40 }
      - series: 'jumun_http_request_seconds_count{job="order-api",route="/v1/orders",status="503"}'
        values: 0x15 10+10x25
    alert_rule_test:
      - { alertname: JumunRequestsFailing, eval_time: 15m }
      - alertname: JumunRequestsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: page, job: "order-api" }
            exp_annotations:
              summary: "order-api fails or sheds over 1% of its requests."
              runbook: docs/operations.md#requests-get-503-or-are-slow

  - interval: 1m
    input_series:
      - { series: 'jumun_read_model_complete{instance="a"}', values: 1x20 }
      - { series: 'jumun_read_model_complete{instance="b"}', values: 1x5 0x5 1x9 }
      - { series: 'jumun_shard_lost_data{shard="0"}', values: 0x20 }
      - { series: 'jumun_shard_lost_data{shard="1"}', values: 0x5 1x15 }
    alert_rule_test:
      - { alertname: JumunReadModelIncomplete, eval_time: 5m }
      - alertname: JumunReadModelIncomplete
        eval_time: 9m
        exp_alerts: &read_model_incomplete
          - exp_labels: { severity: page }
            exp_annotations:
              summary: "MongoDB has lost data or cannot be read, so order-internal-api returns 503."
              runbook: docs/operations.md#mongodb-lost-data
      - { alertname: JumunReadModelIncomplete, eval_time: 15m }
      - { alertname: JumunReadModelIncomplete, eval_time: 30m, exp_alerts: *read_model_incomplete }
      - { alertname: JumunShardLostData, eval_time: 5m }
      - alertname: JumunShardLostData
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: page, shard: "1" }
            exp_annotations:
              summary: "Shard 1 has lost commits, and MongoDB may hold their only copy."
              runbook: docs/operations.md#a-shard-lost-data

  - interval: 1m
    input_series:
      - series: 'jumun_http_request_seconds_bucket{method="POST",route="/v1/orders",le="0.1"}'
        values: 0+100x15 1500x25
      - { series: 'jumun_http_request_seconds_bucket{method="POST",route="/v1/orders",le="1"}', values: 0+100x40 }
      - { series: 'jumun_http_request_seconds_bucket{method="POST",route="/v1/orders",le="+Inf"}', values: 0+100x40 }
    alert_rule_test:
      - { alertname: JumunOrderingSlow, eval_time: 15m }
      - alertname: JumunOrderingSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: "The p99 latency of order creation is above 500 ms."
              runbook: docs/operations.md#requests-get-503-or-are-slow

  - interval: 1m
    input_series:
      - { series: 'jumun_build_info{program="order-api",instance="a"}', values: 1x2 stale }
      - { series: 'jumun_build_info{program="order-api",instance="b"}', values: 1x10 stale }
      - { series: 'jumun_build_info{program="order-internal-api"}', values: 1x30 }
    alert_rule_test:
      - { alertname: JumunNoAPI, eval_time: 9m }
      - alertname: JumunNoAPI
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, program: order-api }
            exp_annotations:
              summary: "No order-api process exports metrics."
              runbook: docs/operations.md#requests-get-503-or-are-slow

  - interval: 1m
    input_series:
      - { series: 'jumun_backlog_scrape_errors_total', values: 0 0 1x8 2+1x20 }
    alert_rule_test:
      - { alertname: JumunBacklogUnknown, eval_time: 5m }
      - alertname: JumunBacklogUnknown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: "The backlog cannot be read, so the alerts on owed and parked events cannot fire."
              runbook: docs/operations.md#the-backlog-is-unknown

  - interval: 1m
    input_series:
      - { series: 'jumun_dead_letters', values: 0x10 1x20 }
    alert_rule_test:
      - { alertname: JumunDeadLetters, eval_time: 9m }
      - alertname: JumunDeadLetters
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: "The dead-letter queue holds messages."
              runbook: docs/operations.md#there-are-dead-letters

  - interval: 1m
    input_series:
      - { series: 'jumun_dead_letters', values: 0x2 stale }
      - { series: 'jumun_queue_up', values: 0x15 1x20 }
    alert_rule_test:
      - { alertname: JumunDeadLettersUnknown, eval_time: 15m }
      - alertname: JumunDeadLettersUnknown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: "SQS is up, but no processor can count the dead letters."
              runbook: docs/operations.md#there-are-dead-letters

  - interval: 1m
    input_series:
      - { series: 'jumun_task_failures_total{task="receiving"}', values: 0+60x30 }
      - { series: 'jumun_task_failures_total{task="running timers"}', values: 0 5x10 6+60x20 }
    alert_rule_test:
      - { alertname: JumunTaskFailing, eval_time: 11m }
      - alertname: JumunTaskFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: page, task: running timers }
            exp_annotations:
              summary: "The background task 'running timers' keeps failing."
              runbook: docs/operations.md#a-background-task-fails

  - interval: 1m
    input_series:
      - { series: 'jumun_panics_total{job="order-api"}', values: 0x10 1x20 }
    alert_rule_test:
      - { alertname: JumunPanics, eval_time: 9m }
      - alertname: JumunPanics
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: ticket, job: order-api }
            exp_annotations:
              summary: "order-api has recovered from a panic."
              runbook: docs/operations.md#a-service-logs-a-panic

  - interval: 1m
    input_series:
      - { series: 'jumun_number_lead_seconds{shard="1"}', values: 0.2x10 45x10 }
    alert_rule_test:
      - { alertname: JumunNumbersAhead, eval_time: 10m }
      - alertname: JumunNumbersAhead
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: ticket, shard: "1" }
            exp_annotations:
              summary: "A quick restore of shard 1 could repeat order numbers."
              runbook: docs/operations.md#a-shard-lost-data
