# docker build -f infra/Dockerfile -t barge .
ARG NODE_IMAGE=node:26-slim

FROM ${NODE_IMAGE} AS packages
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --ignore-scripts

FROM packages AS build
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

# For the Tiltfile, which syncs the source, builds, and then writes to `built`.
FROM build AS dev
RUN mkdir built && chown 1000:1000 . && chown -R 1000:1000 built dist services shared
USER 1000:1000
ENTRYPOINT ["node", "--watch-path=built", "dist/barge.js"]

# For compose's `oracle` profile: the suites, with the servers that they start.
FROM build AS test
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates mariadb-server nats-server openssl postgresql \
  && node infra/servers.ts --provide
ENTRYPOINT ["npx", "vitest", "run"]

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=packages /app/package.json ./
COPY --from=packages /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/barge.js /usr/local/bin/barge
ENV NODE_ENV=production
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["barge"]
CMD ["--help"]
