# One image holds the three services and orderctl. The container's command selects the program.
FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X github.com/jumun/jumun/internal/version.Version=$VERSION" \
    -o /out/ ./order-api ./order-internal-api ./order-event-processor ./cmd/orderctl

FROM alpine:3.23
# A new volume inherits its owner from the directory of its mount point.
RUN adduser -D -u 10001 jumun && install -d -o jumun -m 700 /secrets /data
COPY --from=build /out/ /usr/local/bin/
COPY scripts/with-secrets.sh /usr/local/bin/with-secrets
USER 10001
WORKDIR /home/jumun
CMD ["orderctl", "--help"]
