FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends nodejs npm && rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --locked --profile packaged --package sightline

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home sightline
COPY --from=build /source/target/packaged/sightline /usr/local/bin/
USER sightline
EXPOSE 4747
ENTRYPOINT ["sightline"]
CMD ["serve", "--host", "0.0.0.0", "--team", "--no-open"]
