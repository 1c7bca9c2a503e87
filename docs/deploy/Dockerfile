# From the root of the repository: docker build -f docs/deploy/Dockerfile -t muster .
# Debian and not Alpine: the native modules come built for glibc.
FROM node:24-bookworm-slim AS package
WORKDIR /source
COPY . .
RUN npm ci && npm pack --ignore-scripts

FROM node:24-bookworm-slim
RUN --mount=from=package,source=/source,target=/source \
    npm install --global /source/muster-registry-*.tgz \
    && npm cache clean --force \
    && install -d -o 1000 -g 1000 -m 700 /var/lib/muster /var/lib/muster-backups
USER 1000:1000
ENV MUSTER_HOST=0.0.0.0 MUSTER_PORT=8848 MUSTER_DATA_DIR=/var/lib/muster
VOLUME /var/lib/muster
EXPOSE 8848 9848 9849
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.MUSTER_PORT}/nacos/v1/console/health/readiness`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["muster"]
CMD ["serve"]
