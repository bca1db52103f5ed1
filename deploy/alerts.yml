# Prometheus alert rules for one deployment. docs/monitoring.md explains them, and alerts_test.yml tests them.
groups:
  - name: jumun
    rules:
      - alert: JumunShardDown
        expr: min by (shard) (jumun_shard_up) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Shard {{ $labels.shard }} is down for at least one process."
          runbook: docs/operations.md#a-shard-is-down

      - alert: JumunShardNotDurable
        expr: min by (shard) (jumun_shard_durable) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Shard {{ $labels.shard }} acknowledges commits before they are synced to disk."
          runbook: docs/deploying.md#mysql

      - alert: JumunNoProcessor
        expr: absent(jumun_queue_up)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "No order-event-processor exports metrics, so events may not be processed."
          runbook: docs/operations.md#events-are-owed-for-long

      - alert: JumunQueueDown
        expr: max(jumun_queue_up) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "No processor can reach SQS."
          runbook: docs/operations.md#sqs-is-down-or-lost-its-messages

      - alert: JumunRepublisherStalled
        expr: time() - max by (shard) (jumun_republisher_last_success_timestamp_seconds) > 60
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "No processor is re-publishing on shard {{ $labels.shard }}: lost and failed events are not retried."
          runbook: docs/operations.md#the-re-publisher-is-stalled

      - alert: JumunNoAPI
        expr: |
          absent(jumun_build_info{program="order-api"}) or absent(jumun_build_info{program="order-internal-api"})
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "No {{ $labels.program }} process exports metrics."
          runbook: docs/operations.md#requests-get-503-or-are-slow

      - alert: JumunBacklogUnknown
        expr: sum(increase(jumun_backlog_scrape_errors_total[3m])) > 0
        for: 3m
        labels: { severity: page }
        annotations:
          summary: "The backlog cannot be read, so the alerts on owed and parked events cannot fire."
          runbook: docs/operations.md#the-backlog-is-unknown

      - alert: JumunDeadLetters
        expr: max(jumun_dead_letters) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "The dead-letter queue holds messages."
          runbook: docs/operations.md#there-are-dead-letters

      - alert: JumunDeadLettersUnknown
        expr: absent(jumun_dead_letters) and on () max(jumun_queue_up) == 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "SQS is up, but no processor can count the dead letters."
          runbook: docs/operations.md#there-are-dead-letters

      - alert: JumunTaskFailing
        expr: |
          sum by (task) (increase(jumun_task_failures_total{task!~"receiving|counting dead letters"}[3m])) > 0
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "The background task '{{ $labels.task }}' keeps failing."
          runbook: docs/operations.md#a-background-task-fails

      - alert: JumunPanics
        expr: sum by (job) (increase(jumun_panics_total[15m])) > 0
        for: 0m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.job }} has recovered from a panic."
          runbook: docs/operations.md#a-service-logs-a-panic

      - alert: JumunEventsOverdue
        expr: max by (handler) (jumun_oldest_owed_seconds) > 120
        for: 3m
        labels: { severity: page }
        annotations:
          summary: "The handler {{ $labels.handler }} has had an owed event for several minutes."
          runbook: docs/operations.md#events-are-owed-for-long

      - alert: JumunEventsParked
        expr: max by (handler) (jumun_parked_events) > 0
        for: 1m
        labels: { severity: ticket }
        annotations:
          summary: "Events of the handler {{ $labels.handler }} are parked and need an operator."
          runbook: docs/operations.md#an-event-is-parked

      - alert: JumunReadModelIncomplete
        expr: min(jumun_read_model_complete) == 0 or absent(jumun_read_model_complete)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "MongoDB has lost data or cannot be read, so order-internal-api returns 503."
          runbook: docs/operations.md#mongodb-lost-data

      - alert: JumunShardLostData
        expr: max by (shard) (jumun_shard_lost_data) == 1
        labels: { severity: page }
        annotations:
          summary: "Shard {{ $labels.shard }} has lost commits, and MongoDB may hold their only copy."
          runbook: docs/operations.md#a-shard-lost-data

      - alert: JumunReadModelLagging
        expr: |
          histogram_quantile(0.99, sum by (le) (rate(jumun_handler_lag_seconds_bucket{handler="readmodel"}[5m]))) > 2.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "The p99 lag of the read model is above 2.5 seconds."
          runbook: docs/operations.md#events-are-owed-for-long

      - alert: JumunProviderFailing
        expr: |
          sum by (provider) (rate(jumun_provider_calls_total{outcome=~"outage|skipped|unsettled"}[5m]))
            / sum by (provider) (rate(jumun_provider_calls_total[5m])) > 0.2
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Over 20% of the requests to {{ $labels.provider }} have no final result."
          runbook: docs/operations.md#a-provider-is-down

      - alert: JumunRequestsFailing
        expr: |
          sum by (job) (rate(jumun_http_request_seconds_count{route=~"/v1/.+", status=~"5.."}[5m]))
            / sum by (job) (rate(jumun_http_request_seconds_count{route=~"/v1/.+"}[5m])) > 0.01
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.job }} fails or sheds over 1% of its requests."
          runbook: docs/operations.md#requests-get-503-or-are-slow

      - alert: JumunOrderingSlow
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(jumun_http_request_seconds_bucket{method="POST", route="/v1/orders"}[5m]))) > 0.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "The p99 latency of order creation is above 500 ms."
          runbook: docs/operations.md#requests-get-503-or-are-slow

      - alert: JumunNumbersAhead
        expr: max by (shard) (jumun_number_lead_seconds) > 30
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "A quick restore of shard {{ $labels.shard }} could repeat order numbers."
          runbook: docs/operations.md#a-shard-lost-data
