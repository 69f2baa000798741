# Untried: no container engine has run this. A development Temporal and two workers that use your AWS credentials.
#   docker compose -f deploy/compose.yaml up --build
services:
  temporal:
    image: temporalio/temporal
    command: server start-dev --ip 0.0.0.0 --db-filename /home/temporal/temporal.db
    ports: ['127.0.0.1:7233:7233', '127.0.0.1:8233:8233']
    volumes: ['temporal:/home/temporal']
    healthcheck:
      test: [CMD, temporal, operator, cluster, health]
      interval: 2s
      retries: 30
  worker:
    build: { context: .., dockerfile: deploy/Dockerfile }
    deploy: { replicas: 2 }
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      - TEMPORAL_ADDRESS=temporal:7233
      - AWS_REGION
      - AWS_ACCESS_KEY_ID
      - AWS_SECRET_ACCESS_KEY
      - AWS_SESSION_TOKEN
volumes:
  temporal:
