# docker build -t symtrail .
# docker run -p 127.0.0.1:8080:8080 -v "$PWD":/src:ro -v symtrail:/index symtrail
FROM rust:1.95-bookworm AS build
WORKDIR /build
COPY . .
RUN cargo build --profile packaged --locked

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --create-home symtrail \
 && install -d -o symtrail /index
COPY --from=build /build/target/packaged/symtrail /usr/local/bin/
USER symtrail
ENV SYMTRAIL_INDEX=/index
VOLUME /index
EXPOSE 8080
ENTRYPOINT ["symtrail"]
CMD ["serve", "/src", "--listen", "0.0.0.0:8080"]
