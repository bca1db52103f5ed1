# The local stack in containers. docs/local-stack.md describes it.
name: jumun

x-addresses: &addresses
  ORDER_API_LISTEN: ":8080"
  ORDER_INTERNAL_API_LISTEN: ":8081"
  ORDER_PROCESSOR_LISTEN: ":8082"
  ORDER_SANDBOX_LISTEN: ":8083"
  ORDER_API_URL: http://order-api:8080
  ORDER_INTERNAL_API_URL: http://order-internal-api:8081
  ORDER_PROCESSOR_URL: http://order-event-processor:8082
  ORDER_SANDBOX_URL: &sandbox http://sandbox:8083
  ORDER_SANDBOX_DIR: /data
  ORDER_PAYMENTS_URL: *sandbox
  ORDER_RECEIPTS_URL: *sandbox
  ORDER_BENEFITS_URL: *sandbox
  ORDER_DELIVERY_URL: *sandbox
  ORDER_NOTIFICATIONS_URL: http://sandbox:8083/v1/notifications
  ORDER_QUEUE_URL: http://localstack:4566/queue/ap-northeast-2/000000000000/order-events
  ORDER_TOPIC_ARN: arn:aws:sns:ap-northeast-2:000000000000:order-events-external
  ORDER_IN_COMPOSE: "true"

x-shards: &shards
  # with-secrets substitutes the value of MYSQL_PASSWORD.
  ORDER_SHARDS: jumun:MYSQL_PASSWORD@tcp(mysql-0:3306)/jumun,jumun:MYSQL_PASSWORD@tcp(mysql-1:3306)/jumun

x-mongo: &mongo
  ORDER_MONGO_URI: mongodb://mongodb:8085/jumun?directConnection=true

x-aws: &aws
  AWS_ENDPOINT_URL: http://localstack:4566
  AWS_REGION: ap-northeast-2
  AWS_ACCESS_KEY_ID: test
  AWS_SECRET_ACCESS_KEY: test
  AWS_EC2_METADATA_DISABLED: "true"

x-program: &program
  # Each service tags its own image, and all share one build.
  build: .
  entrypoint: [with-secrets]

x-healthcheck: &healthcheck
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 3m

x-service: &service
  <<: *program
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    migrate: { condition: service_completed_successfully }
    localstack: { condition: service_healthy }
    sandbox: { condition: service_healthy }

x-mysql: &mysql
  image: mysql:8.4.2
  restart: unless-stopped
  stop_grace_period: 1m
  entrypoint: [sh, -c, '. /secrets/env && MYSQL_ROOT_PASSWORD=$$MYSQL_PASSWORD exec docker-entrypoint.sh "$$@"', sh]
  command:
    - mysqld
    - --innodb-flush-log-at-trx-commit=1
    - --sync-binlog=1
    - --binlog-expire-logs-seconds=86400
    - --binlog-cache-size=1M
    - --binlog-transaction-dependency-history-size=1
    - --innodb-buffer-pool-size=512M
    - --innodb-redo-log-capacity=256M
    - --innodb-log-writer-threads=OFF
    - --max-connections=1000
    - --performance-schema=OFF
    - --mysqlx=OFF
    - --skip-name-resolve
  environment:
    MYSQL_DATABASE: jumun
    MYSQL_USER: jumun
    MYSQL_ROOT_HOST: localhost
  depends_on:
    secrets: { condition: service_completed_successfully }
  # Use TCP, because the temporary server that initializes the data listens only on the Unix socket.
  healthcheck: { <<: *healthcheck, test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent] }

services:
  gateway:
    image: traefik:v3.7.1
    restart: unless-stopped
    user: "10001"
    working_dir: /deploy
    command: [traefik, --configFile=gateway/traefik.yml]
    environment:
      ORDER_API_URL: http://order-api:8080
      ORDER_INTERNAL_API_URL: http://order-internal-api:8081
      ORDER_GATEWAY_ORIGINS: ${ORDER_GATEWAY_ORIGINS:-}
      ORDER_GATEWAY_RATE_LIMIT: ${ORDER_GATEWAY_RATE_LIMIT:-}
    volumes: ["./deploy/gateway:/deploy/gateway:ro"]
    ports: ["127.0.0.1:8089:8089"]
    depends_on:
      order-api: { condition: service_healthy }
      order-internal-api: { condition: service_healthy }
    # The gateway has no health route. A 401 shows that a request reached a service.
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, "wget -qO- http://127.0.0.1:8089/v1/orders 2>&1 | grep -q 401"]

  order-api:
    <<: *service
    command: [order-api]
    environment: { <<: [*addresses, *shards, *aws] }
    volumes: ["order-api-secrets:/secrets:ro"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck: { <<: *healthcheck, test: [CMD, wget, -qO-, "http://127.0.0.1:8080/readyz"] }

  order-internal-api:
    <<: *service
    command: [order-internal-api]
    environment: { <<: [*addresses, *mongo] }
    volumes: ["order-internal-api-secrets:/secrets:ro"]
    ports: ["127.0.0.1:8081:8081"]
    healthcheck: { <<: *healthcheck, test: [CMD, wget, -qO-, "http://127.0.0.1:8081/readyz"] }

  order-event-processor:
    <<: *service
    command: [order-event-processor]
    environment: { <<: [*addresses, *shards, *mongo, *aws] }
    volumes: ["order-event-processor-secrets:/secrets:ro"]
    ports: ["127.0.0.1:8082:8082"]
    healthcheck: { <<: *healthcheck, test: [CMD, wget, -qO-, "http://127.0.0.1:8082/readyz"] }

  sandbox:
    <<: *service
    command: [orderctl, sandbox]
    ports: ["127.0.0.1:8083:8083"]
    environment: *addresses
    volumes: ["sandbox-secrets:/secrets:ro", "sandbox:/data"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck: { <<: *healthcheck, test: [CMD, wget, -qO-, "http://127.0.0.1:8083/healthz"] }

  # Runs before the services that need the secrets. Its entry point generates them once, and its command copies each
  # service's own into that service's volume. New volumes belong to root; 10001 is the image's user.
  secrets:
    <<: *program
    user: root
    command: [sh, -c, "orderctl secrets --split-into /split && chown -R 10001 /secrets /split"]
    volumes:
      - secrets:/secrets
      - order-api-secrets:/split/order-api
      - order-internal-api-secrets:/split/order-internal-api
      - order-event-processor-secrets:/split/order-event-processor
      - sandbox-secrets:/split/sandbox
      - migrate-secrets:/split/migrate
      - mysql-secrets:/split/mysql

  migrate:
    <<: *program
    command: [orderctl, migrate]
    environment: { <<: [*addresses, *shards, *mongo] }
    volumes: ["migrate-secrets:/secrets:ro"]
    depends_on:
      mysql-0: { condition: service_healthy }
      mysql-1: { condition: service_healthy }
      mongodb-init: { condition: service_completed_successfully }

  # docker compose run --rm orderctl COMMAND
  orderctl:
    <<: *program
    profiles: [tools]
    entrypoint: [with-secrets, orderctl]
    command: [--help]
    environment: { <<: [*addresses, *shards, *mongo, *aws] }
    volumes: ["secrets:/secrets:ro"]

  mysql-0:
    <<: *mysql
    volumes: ["mysql-secrets:/secrets:ro", "mysql-0:/var/lib/mysql"]
    ports: ["127.0.0.1:8090:3306"]

  mysql-1:
    <<: *mysql
    volumes: ["mysql-secrets:/secrets:ro", "mysql-1:/var/lib/mysql"]
    ports: ["127.0.0.1:8091:3306"]

  mongodb:
    image: mongo:8.0.23
    restart: unless-stopped
    command:
      - mongod
      - --port=8085
      - --quiet
      - --wiredTigerCacheSizeGB=2
      - --setParameter=diagnosticDataCollectionEnabled=false
      - --replSet=jumun
      - --oplogSize=512
      - --setParameter=minSnapshotHistoryWindowInSeconds=5
      - --setParameter=shutdownTimeoutMillisForSignaledShutdown=0
    # The image turns glibc's rseq off, and mongod 8.0 then fails to start on Linux 6.19 and later.
    environment: { GLIBC_TUNABLES: glibc.pthread.rseq=1 }
    volumes: ["mongodb:/data/db"]
    ports: ["127.0.0.1:8085:8085"]
    # mongosh would cost a second of CPU at every check.
    healthcheck: { <<: *healthcheck, test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8085"] }

  # Initiates the replica set once, also on the data of a standalone server, and waits for the primary. The member's
  # address is valid on the host too, where drivers discover it. Other containers use directConnection=true.
  mongodb-init:
    image: mongo:8.0.23
    entrypoint: [mongosh, --quiet, "mongodb://mongodb:8085/?directConnection=true", --eval]
    command:
      - |
        try {
          rs.initiate({ _id: "jumun", members: [{ _id: 0, host: "127.0.0.1:8085" }] });
        } catch (error) {
          if (error.codeName !== "AlreadyInitialized") throw error;
        }
        for (let attempt = 0; !db.hello().isWritablePrimary; attempt++) {
          if (attempt === 900) throw new Error("mongodb did not become primary within 3 minutes");
          sleep(200);
        }
    depends_on:
      mongodb: { condition: service_healthy }

  localstack:
    image: localstack/localstack:4.14.0
    restart: unless-stopped
    env_file: localstack/localstack.env
    environment:
      LOCALSTACK_HOST: localstack:4566
    volumes: ["./localstack/create_queues.py:/etc/localstack/init/ready.d/create_queues.py:ro"]
    ports: ["127.0.0.1:8084:4566"]
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, "curl -fs http://127.0.0.1:4566/_localstack/init/ready | grep -q SUCCESSFUL"]

volumes:
  secrets:
  order-api-secrets:
  order-internal-api-secrets:
  order-event-processor-secrets:
  sandbox-secrets:
  migrate-secrets:
  mysql-secrets:
  sandbox:
  mysql-0:
  mysql-1:
  mongodb:
