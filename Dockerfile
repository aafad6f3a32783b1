FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --profile dist --locked --package countersign \
    && cp target/dist/countersign /countersign

FROM debian:bookworm-slim
# Certificates are for judges, webhooks and TLS to the store or the broker. curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home countersign \
    && install --directory --owner countersign /data
COPY --from=build /countersign /usr/local/bin/countersign
USER 10001
WORKDIR /data
VOLUME /data
# The server refuses this address unless COUNTERSIGN_ADMIN_KEY is set.
ENV COUNTERSIGN_LISTEN=0.0.0.0:5000 \
    COUNTERSIGN_STORE=/data/countersign.db
EXPOSE 5000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:5000/health"]
ENTRYPOINT ["countersign"]
CMD ["serve"]
