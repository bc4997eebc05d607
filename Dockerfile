# A Core-only Jarvis. See docs/deploying.md.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN scripts/package --core /packages

FROM debian:bookworm-slim
RUN --mount=from=build,source=/packages,target=/packages \
    apt-get update \
    && apt-get install --yes --no-install-recommends curl /packages/*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 7412 --create-home --home-dir /data jarvis \
    && install --directory --owner jarvis /models
USER jarvis
ENV JARVIS_HOME=/data/home \
    JARVIS_KEY_FILE=/data/credentials.key \
    JARVIS_MODELS=/models \
    JARVIS__GATEWAY__LISTEN=0.0.0.0:7412 \
    JARVIS__LINK__LISTEN=0.0.0.0:7413 \
    JARVIS__LOG__FORMAT=json
VOLUME /data /models
EXPOSE 7412 7413
# The first start fetches the models.
HEALTHCHECK --start-period=30m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7412/readyz"]
ENTRYPOINT ["jarvis"]
CMD ["core"]
