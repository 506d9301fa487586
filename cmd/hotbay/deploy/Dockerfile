# The server with the sample game, from source. docs/install.md says how to run it, and how to run another game.
#
#   docker build -t hotbay -f cmd/hotbay/deploy/Dockerfile .
#
# In the archives' copy of this file, make dist replaces the first stage by one that needs no Go.
FROM golang:1.26 AS release
WORKDIR /src
COPY . .
RUN make dist TARGETS="linux/$(go env GOARCH)" \
	&& mkdir /release && tar -xzf dist/*.tar.gz -C /release --strip-components=1

FROM alpine:3
# The server is static. It takes from its base a /tmp, for process modules' sockets, and certificates to trust.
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
