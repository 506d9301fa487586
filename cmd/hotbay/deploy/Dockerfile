# The server with the sample game. docs/install.md says how to run it, and how to run another game.
#
#   in a checkout:            docker build -t hotbay -f cmd/hotbay/deploy/Dockerfile .
#   in an unpacked archive:   docker build -t hotbay -f deploy/Dockerfile .
#
# CONTEXT names the stage that supplies /release. BuildKit skips the other.
ARG CONTEXT=checkout

FROM golang:1.26 AS checkout
WORKDIR /src
COPY . .
RUN make dist TARGETS="linux/$(go env GOARCH)" \
	&& mkdir /release && tar -xzf dist/*.tar.gz -C /release --strip-components=1

FROM scratch AS archive
COPY . /release

FROM ${CONTEXT} AS release

# The server is static. It takes from its base a /tmp, for process modules' sockets, and certificates to trust.
FROM alpine:3
RUN mkdir -m 700 /data && chown 65532:65532 /data
COPY --from=release /release/hotbay /usr/local/bin/
COPY --from=release /release/LICENSE /release/THIRD-PARTY.txt /usr/share/doc/hotbay/
COPY --from=release /release/game /game

USER 65532:65532
WORKDIR /game
ENV HOTBAY_DATA=/data
VOLUME /data
EXPOSE 7700/tcp 7700/udp
HEALTHCHECK --start-period=5m CMD ["hotbay", "status"]
# Arguments of docker run are further flags.
ENTRYPOINT ["hotbay", "serve", "/game", "--http", ":7700", "--kcp", ":7700"]
