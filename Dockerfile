FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY *.go openapi.yaml ./
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o ldsperf ./cmd/server

# Binaries need llvm-objdump, and LLVM 22 is the first that knows every supported GPU.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends llvm-22 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/ldsperf /ldsperf
USER 65532:65532
ENV LDSPERF_ADDR=:8080 LDSPERF_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["/ldsperf"]
