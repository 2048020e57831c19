# From the project's root: docker build -f deploy/Dockerfile -t modloom .
FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
COPY . /source
RUN cargo install --locked --path /source --root /out

FROM debian:bookworm-slim
COPY --from=build /out/bin/modloom /usr/local/bin/
RUN useradd --system --uid 10001 --home-dir /srv/modloom --create-home modloom
# A volume takes its owner from the folder that it is mounted on.
RUN install --directory --owner modloom /srv/modloom/modloom-data /srv/modloom/mods
USER 10001
# server.json, mods and modloom-data are here.
WORKDIR /srv/modloom
EXPOSE 4650
ENTRYPOINT ["modloom"]
CMD ["serve"]
