FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /hinge ./cmd/hinge
# COPY keeps the mode of what is inside a folder, but not of the folder itself.
RUN mkdir /data /skeleton && mkdir -m 1777 /skeleton/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /hinge /hinge
# The embedded broker keeps its store here.
COPY --from=build --chown=65532:65532 /data /data
# The demo, and a Parquet or Arrow file on stdin, need /tmp.
COPY --from=build /skeleton/ /
COPY cmd/internal/demo/flights.csv.gz /flights.csv.gz
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/hinge"]
CMD ["run"]
