# Untried: no container engine has built this. From the repository's root:
#   docker build -f deploy/Dockerfile -t drayage .
FROM node:26 AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json tsconfig.build.json ./
RUN npm ci --ignore-scripts
COPY src src
COPY scripts scripts
RUN npm run build && npm prune --omit=dev --ignore-scripts

# Temporal's native core needs glibc, so not Alpine.
FROM node:26-slim
# The same core verifies TLS against the system's authorities, which the slim image lacks.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
USER node
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["worker"]
